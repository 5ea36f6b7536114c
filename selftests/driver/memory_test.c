// SPDX-License-Identifier: GPL-2.0-only
/*
 * Memory lies where the DPU reaches it, and some is always left for those who may preempt. These
 * tests hold for every variant of the device tree, and for any size of CMA.
 */
#include <fcntl.h>
#include <linux/udmabuf.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/utsname.h>

#include "selftests/harness/rig/machine_fixtures.h"

#define PAGE 4096
#define HIGH_RAM 0x800000000
#define TREE "/sys/firmware/devicetree/base"
#define CAROL 1002
/* Ordinary memory has no blocks of this size. */
#define CMA_ONLY (5 * MIB)

static bool has_pool(void)
{
	return !access(RIG_SYSFS "/device/of_node/memory-region", F_OK);
}

static bool has_dma_ranges(void)
{
	return !access(TREE "/dpu-bus/dma-ranges", F_OK);
}

static long ram_mib(void)
{
	return machine_read("/proc/meminfo", "MemTotal:") / 1024;
}

/* Runs a network whose tensors have one page each, as the output of a classifier has. */
static bool small_network_runs(struct start_record *start, unsigned int *output)
{
	struct raw_file *file = raw_open();
	struct rig_net made;
	struct raw_job *job;
	struct raw_net net;

	rig_generate(&made, (struct netgen_config){ .duration_us = 1, .channels = 4 });
	net = raw_load_net(file, made.model);
	if (net.output.size > PAGE)
		rig_die("the output takes %zu bytes", net.output.size);
	job = raw_bind_net(file, &net, raw_queue(file, NORMAL, 1));
	*output = net.output.index;
	return !raw_run(job) && raw_output_matches(job, &net) &&
	       board_record(rig->board, board_starts(rig->board) - 1, start, 1) == 1;
}

TEST_F(once, one_page_output)
{
	struct start_record start;
	unsigned int output;

	ASSERT_TRUE(small_network_runs(&start, &output));
	if (has_dma_ranges() && !has_pool())
		EXPECT_GE(start.base[output], HIGH_RAM);
}

/* Linux takes the pages of a file from high memory while that has any. */
static int high_buffer(void)
{
	struct udmabuf_create create = { memfd_create("frame", MFD_ALLOW_SEALING), .size = PAGE };

	raw_must(ftruncate(create.memfd, PAGE) ?: fcntl(create.memfd, F_ADD_SEALS, F_SEAL_SHRINK));
	return raw_must(ioctl(open("/dev/udmabuf", O_RDWR | O_CLOEXEC), UDMABUF_CREATE, &create));
}

TEST_F(once, import_from_high_memory)
{
	int status;

	if (access("/dev/udmabuf", F_OK) || has_pool() || ram_mib() < 3072)
		SKIP(return, "needs udmabuf, all of high memory, and a tree without a pool");
	status = RAW_CREATE(raw_open(), ATTACH, attach, .fd = high_buffer());
	EXPECT_TRUE(has_dma_ranges() ? status > 0 :
				       raw_refused(status, ERANGE, "out of the device's reach"));
}

/* The program and the workspace each take a block that only CMA or the reserve can give. */
static int load_large(struct raw_file *file)
{
	static uint8_t weights[CMA_ONLY];
	struct hand_program *program = hand_copier(HAND_INPUT);
	struct stream *whole = &program->starts[HAND_WHOLE];
	struct accelq_load_args *args;

	whole->words = 0;
	hand_move(whole, DPU_LOAD, HAND_SCRATCH, CMA_ONLY - HAND_BYTES, 1);
	hand_move(whole, DPU_LOAD, HAND_INPUT, 0, 0);
	hand_move(whole, DPU_SAVE, HAND_OUTPUT, 0, 0);
	stream_end(whole);
	program->sizes[HAND_SCRATCH] = CMA_ONLY;
	program->sizes[HAND_CONST] = CMA_ONLY;
	args = hand_describe(program);
	args->regions[HAND_CONST].data = (uintptr_t)weights;
	return raw_ioctl(file, ACCELQ_IOCTL_LOAD, args);
}

static void gang_up(void)
{
	struct raw_file *file = raw_open();

	raw_must(machine_alloc_as(BOB, file, 16 * MIB));
	machine_fill_cma(ALICE, file);
	if (!raw_refused(machine_alloc_as(CAROL, file, CMA_ONLY), ENOMEM, "out of contiguous"))
		rig_die("CMA is not full");
}

static bool reserve_gives_zeroes(void)
{
	for (int round = 0; round < 2; round++) {
		struct raw_file *file = raw_open();
		struct raw_buffer *buffer = raw_buffer(file, CMA_ONLY);

		if (!raw_filled(buffer, 0))
			return rig_fail("a buffer holds its last owner's data");
		memset(buffer->data, 0xff, buffer->size);
		raw_close_all();
	}
	return true;
}

/* Filling CMA takes the host a while, so this one test checks all that must hold afterwards. */
TEST_F_TIMEOUT(once, others_have_filled_cma, LONG_TEST_S)
{
	struct start_record start;
	struct raw_file *file;
	struct raw_job *job;
	unsigned int output;

	gang_up();
	EXPECT_TRUE(small_network_runs(&start, &output));
	EXPECT_TRUE(reserve_gives_zeroes());

	file = raw_open();
	job = hand_bind(file, raw_must(load_large(file)), raw_queue(file, CRITICAL, 1), HAND_BYTES);
	ASSERT_EQ(0, raw_submit(job));
	EXPECT_TRUE(hand_copied(job));
}

/* A user's urgent processes have the right to preempt, and its batch processes do not. */
TEST_F(once, batch_work_leaves_the_users_urgent_work_its_limit)
{
	struct raw_file *file = raw_open();

	machine_set("user_memory_mb", 1);
	ASSERT_GE(machine_alloc_as(ALICE, file, MIB), 0);
	EXPECT_EQ(-EDQUOT, machine_alloc_as(ALICE, file, 1));
	ASSERT_EQ(0, setrlimit(RLIMIT_RTPRIO, &(struct rlimit){ 1, 1 }));
	EXPECT_GE(machine_alloc_as(ALICE, file, MIB), 0);
	EXPECT_EQ(-EDQUOT, machine_alloc_as(ALICE, file, 1));
}

/* A large block is put together from pieces, which the holes before it must not attract. */
TEST_F_TIMEOUT(once, large_block_among_holes, LONG_TEST_S)
{
	const size_t size = 6 * MIB + 5 * PAGE, last = size - HAND_BYTES;
	struct hand_program *program = hand_copier(HAND_INPUT);
	struct raw_file *file = raw_open();
	struct raw_buffer *large;
	struct raw_job *job;
	int fds[8];

	for (size_t i = 0; i < ARRAY_SIZE(fds); i++)
		fds[i] = raw_must(machine_alloc_as(ALICE, file, i % 2 ? MIB : (i / 2 + 3) * MIB));
	for (size_t i = 0; i < ARRAY_SIZE(fds); i += 2)
		close(fds[i]);

	program->starts[HAND_WHOLE].words = 0;
	hand_move(&program->starts[HAND_WHOLE], DPU_LOAD, HAND_INPUT, 0, 0);
	hand_move(&program->starts[HAND_WHOLE], DPU_SAVE, HAND_OUTPUT, last, 0);
	stream_end(&program->starts[HAND_WHOLE]);
	program->sizes[HAND_OUTPUT] = size;
	job = hand_job(program, NORMAL);
	large = job->output;
	EXPECT_TRUE(raw_filled(large, 0));
	ASSERT_EQ(0, raw_run(job));
	EXPECT_EQ(0, memcmp(large->data + last, job->input->data, HAND_BYTES));
	EXPECT_LT(machine_cma_used(), 4 * MIB + size + MIB);
}

/* The request is smaller than CMA, but not than what the reserve and another user leave of it. */
TEST_F(once, hopeless_request_takes_nothing_from_others)
{
	uint64_t size = machine_read("/proc/meminfo", "CmaTotal:") * 1024 - CMA_ONLY;
	struct raw_file *file = raw_open();
	struct utsname kernel;
	long taken;

	if (!uname(&kernel) && !strncmp(kernel.release, "5.10.", 5))
		SKIP(return, "this kernel neither tells the size of CMA nor counts its use");
	raw_must(machine_alloc_as(BOB, file, CMA_ONLY));
	taken = machine_read("/proc/vmstat", "cma_alloc_success");
	EXPECT_TRUE(raw_refused(machine_alloc_as(ALICE, file, size), ENOMEM, "out of contiguous"));
	EXPECT_EQ(taken, machine_read("/proc/vmstat", "cma_alloc_success"));
}

/* Small buffers come from ordinary memory, of which other drivers need the low part too. */
TEST_F_TIMEOUT(once, ordinary_users_leave_half_of_the_ram_in_reach, LONG_TEST_S)
{
	struct raw_file *file = raw_open();
	int status = 0;

	if (ram_mib() > 512)
		SKIP(return, "needs --append mem=512M, to spare the host");
	for (uid_t user = ALICE; status >= 0; user++)
		status = machine_alloc_as(user, file, MIB);
	EXPECT_TRUE(raw_refused(status, EDQUOT, "who have neither CAP_SYS_NICE"));
	EXPECT_GE(machine_alloc_as(0, file, MIB), 0);
}

TEST_HARNESS_MAIN
