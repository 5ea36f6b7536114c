// SPDX-License-Identifier: GPL-2.0-only
/* Each stated limit refuses by name before it costs anything, and real workloads fit below. */
#include <fcntl.h>
#include <sys/stat.h>

#include "selftests/harness/rig/machine_fixtures.h"

#define CGROUPS "/sys/fs/cgroup"
#define CGROUP CGROUPS "/accelq-test"
#define LARGE_NETS 3
#define LARGE_PARAMS 30000000

static int load_model(const char *path)
{
	struct accelq_model *model = NULL;
	struct accelq_device *device;
	int status;

	raw_must(accelq_open(NULL, &device));
	status = accelq_model_load(device, path, NULL, &model);
	accelq_model_free(model);
	accelq_close(device);
	return status;
}

/* The file has no pages, so reading it would show. */
TEST_F(once, model_file_size)
{
	int fd = memfd_create("huge", MFD_CLOEXEC);
	struct stat after;
	char path[32];

	ASSERT_EQ(0, ftruncate(fd, 1024 * MIB + 1));
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	EXPECT_TRUE(refused_with(load_model(path), EFBIG, accelq_error(), "the limit is 1 GiB"));
	ASSERT_EQ(0, fstat(fd, &after));
	EXPECT_EQ(0, after.st_blocks);
}

/* Field 10 is the root of a graph and the children of a subgraph, and protobuf merges roots. */
TEST_F(once, model_nesting)
{
	const struct rig_net *net = &rig->nets[NET_SHORT];
	int fd = memfd_create("deep", MFD_CLOEXEC);
	char path[32];

	ASSERT_GT(write(fd, net->model->xmodel, net->model->xmodel_size), 0);
	for (int depth = 60; depth--;)
		ASSERT_EQ(2, write(fd, (uint8_t[]){ 10 << 3 | 2, 2 * depth }, 2));
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	EXPECT_TRUE(refused_with(load_model(path), EFBIG, accelq_error(), "more than 16 deep"));
}

/* The code is bad too, so these refusals come before the verifier has read any of it. */
TEST_F(once, code_size_and_number_of_calls)
{
	struct hand_program *program = hand_idler(2);
	struct raw_file *file = raw_open();
	struct accelq_load_args *args;

	program->starts[HAND_WHOLE].code[0] = UINT32_MAX;
	args = hand_describe(program);
	args->whole.size = ACCELQ_MAX_CODE_SIZE;
	EXPECT_TRUE(raw_refused(raw_ioctl(file, ACCELQ_IOCTL_LOAD, args), E2BIG,
				"of code, but the limit is 128 MiB"));
	program->more_calls = ACCELQ_MAX_CALLS - 2;
	EXPECT_TRUE(raw_refused(hand_load(file, program), E2BIG, "but the limit is 128 MiB"));
	program->more_calls++;
	EXPECT_TRUE(raw_refused(hand_load(file, program), E2BIG,
				"65537 calls, but the limit is 65536"));
}

/* Each of these LOADs lasts four pauses. */
static struct hand_program *long_stream(unsigned int ms)
{
	struct hand_program *program = hand_idler(2);
	struct stream *whole = &program->starts[HAND_WHOLE];

	whole->words = 0;
	for (unsigned int us = 0; us < ms * 1000; us += 4 * HAND_PAUSE_US)
		hand_add(whole, INSN(LOAD, .broadcast = 7, .length = DPU_MAX_PIXELS,
				     .channel = 1024 * HAND_LINE));
	stream_end(whole);
	return program;
}

TEST_F(once, total_time_of_either_form)
{
	static const char limit[] = "but the limit is 10000 ms";
	struct raw_file *file = raw_open();
	struct hand_program *program;

	EXPECT_GT(hand_load(file, long_stream(ACCELQ_MAX_PROGRAM_MS - 50)), 0);
	EXPECT_TRUE(raw_refused(hand_load(file, long_stream(ACCELQ_MAX_PROGRAM_MS + 50)), E2BIG,
				limit));

	program = hand_idler(2);
	program->starts[HAND_SECOND] = program->starts[HAND_WHOLE];
	program->more_calls = ACCELQ_MAX_PROGRAM_MS * 1000 / (2 * HAND_PAUSE_US) + 10;
	EXPECT_TRUE(raw_refused(hand_load(file, program), E2BIG, limit));
}

static int bind_again(const struct raw_job *job, uint32_t program)
{
	return RAW_CREATE(
		job->file, BIND, bind, .program = program,
		.ranges = { [HAND_INPUT] = { job->input->handle, .size = HAND_BYTES },
			    [HAND_OUTPUT] = { job->output->handle, .size = HAND_BYTES } });
}

/* A binding carries one job, so this limits jobs too. */
TEST_F_TIMEOUT(once, objects_and_jobs_of_a_file, LONG_TEST_S)
{
	struct raw_file *file = raw_open();
	uint32_t program = raw_must(hand_load(file, hand_copier(HAND_INPUT)));
	struct raw_job *job = hand_bind(file, program, raw_queue(file, NORMAL, 1), HAND_BYTES);
	struct raw_job again;
	int status, last = 0;

	while ((status = bind_again(job, program)) > 0)
		last = status;
	EXPECT_TRUE(raw_refused(status, ENOSPC, "reached the limit of 16383 objects"));
	EXPECT_EQ(ACCELQ_MAX_HANDLES - 1, last);

	machine_hold();
	ASSERT_EQ(0, raw_submit(job));
	again = *job;
	EXPECT_EQ(-EBUSY, raw_submit(&again));
	machine_release();
	EXPECT_TRUE(hand_copied(job));
	EXPECT_GT(hand_load(raw_open(), hand_copier(HAND_INPUT)), 0);
	ASSERT_EQ(0, RAW_IOCTL(file, DESTROY, handle, .handle = last));
	EXPECT_EQ(last, bind_again(job, program));
}

/* The queue, the program and their workspace take an object each. */
TEST_F_TIMEOUT(once, jobs_of_the_library, LONG_TEST_S)
{
	struct accelq_device *device;
	struct accelq_model *model;
	struct accelq_job *job, *last = NULL;
	struct rig_net net;
	int status, jobs = 0;

	rig_generate(&net, (struct netgen_config){ .duration_us = 1, .channels = 4 });
	ASSERT_EQ(0, accelq_open(NULL, &device));
	ASSERT_EQ(0, accelq_model_load(device, net.path, NULL, &model));
	for (; !(status = accelq_job_create(model, NULL, &job)); jobs++)
		last = job;
	EXPECT_EQ(5460, jobs);
	EXPECT_TRUE(refused_with(status, ENOSPC, accelq_error(), "each of its buffers"));

	fill_tensors(last, net.model->subgraphs);
	EXPECT_EQ(0, accelq_job_run(last));
	EXPECT_TRUE(outputs_match(last, net.model->subgraphs));
}

static uint64_t default_limit(void)
{
	return machine_read(RIG_SYSFS "/user_memory_mb", "") * MIB;
}

TEST_F(once, memory_of_a_user)
{
	static const char limit[] = "exceed the limit of 4 MiB per user (user_memory_mb in sysfs)";
	struct raw_file *file = raw_open(), *other = raw_open();
	struct hand_program *program = hand_copier(HAND_INPUT);
	uint32_t queue = raw_queue(other, NORMAL, 1);
	int fd, bobs, loaded;

	EXPECT_TRUE(raw_refused(machine_alloc_as(ALICE, file, default_limit() + 1), EDQUOT,
				"MiB per user"));
	machine_set("user_memory_mb", 4);
	loaded = raw_must(hand_load(other, program));
	fd = raw_must(machine_alloc_as(ALICE, file, 4 * MIB));

	/* Buffers, programs and workspaces all count, in any file. */
	EXPECT_TRUE(raw_refused(machine_alloc_as(ALICE, other, 1), EDQUOT, limit));
	program->user = ALICE;
	EXPECT_TRUE(raw_refused(hand_load(other, program), EDQUOT, limit));
	ASSERT_EQ(0, seteuid(ALICE));
	EXPECT_TRUE(
		raw_refused(RAW_CREATE(other, RESERVE, reserve, .queue = queue, .program = loaded),
			    EDQUOT, limit));
	ASSERT_EQ(0, seteuid(0));

	bobs = machine_alloc_as(BOB, file, 4 * MIB);
	EXPECT_GE(bobs, 0);
	close(bobs);
	close(fd);
	EXPECT_GT(hand_load(other, program), 0);
}

TEST_F(once, shares_of_a_user)
{
	struct raw_file *file = raw_open();
	pid_t pid;

	for (unsigned int priority = 0; priority < ACCELQ_MAX_USER_SHARES; priority++)
		raw_queue(file, priority, 0);
	pid = machine_fork();
	if (!pid)
		_exit(!raw_refused(RAW_CREATE(raw_open(), QUEUE, queue, .priority = 0), EDQUOT,
				   "already has 256 processes"));
	EXPECT_TRUE(machine_child_succeeds(pid));
}

TEST_F(once, out_of_cma_gives_the_size_and_the_hint)
{
	EXPECT_TRUE(raw_refused(machine_alloc_as(ALICE, raw_open(), 300 * MIB), ENOMEM,
				"out of contiguous memory for 314572800 bytes"));
	EXPECT_NE(NULL, strstr(raw_reason, "cma="));
	EXPECT_TRUE(
		raw_refused(machine_alloc_as(ALICE, raw_open(), default_limit()), ENOMEM, "cma="));
}

static long charged(void)
{
	return machine_read(CGROUP "/memory.current", "") -
	       machine_read(CGROUP "/memory.stat", "anon ");
}

/* The cgroup counts in batches of 256 KiB a CPU. */
TEST_F_TIMEOUT(once, bookkeeping_is_charged_to_the_cgroup, LONG_TEST_S)
{
	struct hand_program *program = hand_copier(HAND_INPUT);
	struct raw_file *file = raw_open();
	uint32_t loaded = raw_must(hand_load(file, program));
	struct raw_job *job = hand_bind(file, loaded, raw_queue(file, NORMAL, 1), HAND_BYTES);
	const long objects = 12000;
	long before;

	ASSERT_EQ(0, machine_write(CGROUPS "/cgroup.subtree_control", "+memory"));
	ASSERT_EQ(0, mkdir(CGROUP, 0700));
	ASSERT_EQ(0, machine_write(CGROUP "/cgroup.procs", "0"));

	before = charged();
	for (long i = 0; i < objects; i++)
		raw_must(bind_again(job, loaded));
	EXPECT_GT(charged() - before, objects * 256);

	ASSERT_EQ(0, machine_write(CGROUPS "/cgroup.procs", "0"));
	EXPECT_EQ(0, rmdir(CGROUP));
}

static void run_large_net(const struct rig_net *net, unsigned int *loaded)
{
	struct accelq_device *device;
	struct accelq_model *model;
	struct accelq_job *job;

	if (accelq_open(NULL, &device) || accelq_model_load(device, net->path, NULL, &model) ||
	    accelq_job_create(model, NULL, &job))
		rig_die("%s", accelq_error());
	__atomic_add_fetch(loaded, 1, __ATOMIC_SEQ_CST);
	while (__atomic_load_n(loaded, __ATOMIC_SEQ_CST) <= LARGE_NETS)
		usleep(20000);
	fill_tensors(job, net->model->subgraphs);
	_exit(accelq_job_run(job) || !outputs_match(job, net->model->subgraphs));
}

TEST_F_TIMEOUT(once, three_large_networks_fit_in_256_mb, LONG_TEST_S)
{
	unsigned int *loaded = rig_alloc(sizeof(*loaded));
	struct raw_file *file = raw_open();
	struct rig_net nets[LARGE_NETS];
	pid_t pids[LARGE_NETS];

	ASSERT_EQ(256 * 1024, machine_read("/proc/meminfo", "CmaTotal:"));
	for (unsigned int i = 0; i < LARGE_NETS; i++) {
		rig_generate(&nets[i], (struct netgen_config){ .seed = i, .params = LARGE_PARAMS });
		pids[i] = machine_fork();
		if (!pids[i])
			run_large_net(&nets[i], loaded);
		while (__atomic_load_n(loaded, __ATOMIC_SEQ_CST) == i) {
			ASSERT_FALSE(machine_exited(pids[i], NULL));
			usleep(20000);
		}
	}
	EXPECT_GT(machine_cma_used(), LARGE_NETS * LARGE_PARAMS);

	/* With the rest taken, the library's caller learns what to do about a fourth. */
	machine_fill_cma(ALICE, file);
	EXPECT_TRUE(refused_with(load_model(nets->path), ENOMEM, accelq_error(), "raise cma="));

	__atomic_add_fetch(loaded, 1, __ATOMIC_SEQ_CST);
	for (unsigned int i = 0; i < LARGE_NETS; i++)
		EXPECT_TRUE(machine_child_succeeds(pids[i]));
}

/* Each reader takes a different range of one buffer, and the writer's range overlaps them all. */
TEST_F(once, overlaps_are_limited)
{
	struct raw_file *file = raw_open();
	struct raw_buffer *frame = raw_buffer(file, 2 * HAND_BYTES);
	struct raw_buffer *other = raw_buffer(file, HAND_BYTES);
	struct accelq_bind_args reader = {
		.reason = (uintptr_t)raw_reason,
		.program = raw_must(hand_load(file, hand_copier(HAND_INPUT))),
		.ranges = { [HAND_INPUT] = { frame->handle, .size = HAND_BYTES },
			    [HAND_OUTPUT] = { other->handle, .size = HAND_BYTES } },
	};
	struct accelq_bind_args writer = reader;
	uint32_t last = 0;

	writer.ranges[HAND_INPUT].buffer = other->handle;
	writer.ranges[HAND_OUTPUT].buffer = frame->handle;
	for (int i = 0; i <= ACCELQ_MAX_OVERLAPS; i++) {
		reader.ranges[HAND_INPUT].offset = i;
		last = raw_must(raw_ioctl(file, ACCELQ_IOCTL_BIND, &reader));
	}
	EXPECT_TRUE(raw_refused(raw_ioctl(file, ACCELQ_IOCTL_BIND, &writer), E2BIG, "overlap"));
	ASSERT_EQ(0, RAW_IOCTL(file, DESTROY, handle, .handle = last));
	EXPECT_LT(0, raw_ioctl(file, ACCELQ_IOCTL_BIND, &writer));
	EXPECT_TRUE(raw_refused(raw_ioctl(file, ACCELQ_IOCTL_BIND, &reader), E2BIG, "overlap"));
}

TEST_HARNESS_MAIN
