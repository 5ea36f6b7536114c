// SPDX-License-Identifier: GPL-2.0-only
/*
 * The code that accelq writes runs only when something needs it, and never under vendor_only. The
 * mock plays a DPU on which only the compiler's code works.
 */
#include <fcntl.h>
#include <signal.h>
#include <sys/time.h>
#include <zlib.h>

#include "libsched/command.h"
#include "selftests/harness/rig/machine_fixtures.h"

#define REMEDY "vendor_only=1"
#define PARAMETER "/sys/module/accelq/parameters/vendor_only"
#define LAYERED_PATH "/tmp/layered.xmodel"

static int kernel_log;

static bool shell(const char *command)
{
	pid_t pid = fork();

	if (!pid) {
		execlp("sh", "sh", "-c", command, NULL);
		_exit(127);
	}
	return machine_child_succeeds(pid);
}

static bool reload(const char *parameter)
{
	char command[64];

	if (!EVENTUALLY(!machine_read("/sys/module/accelq/refcnt", "")) || !shell("rmmod accelq"))
		return false;
	snprintf(command, sizeof(command), "modprobe accelq %s", parameter);
	return shell(command);
}

static void trust(const uint32_t *words, size_t n_words)
{
	board_set(rig->board, MOCK_CTL_TRUST,
		  crc32_z(0, (const Bytef *)words, n_words * sizeof(*words)));
}

/* NET_B gets code for each layer. What the mock trusts comes from the files, not from a load. */
static void trust_the_compiler(void)
{
	rig_generate(
		&rig->nets[NET_B],
		(struct netgen_config){ .duration_us = 120, .channels = 8, .layer_code = true });
	for (int net = 0; net < NETS; net++) {
		struct model_file *file;

		raw_must(accelq_private_file_open(rig->nets[net].path, &file));
		trust(file->dpus->code.words, file->dpus->code.n_words);
		for (size_t i = 0; i < file->dpus->n_layers; i++)
			trust(file->dpus->layers[i].words, file->dpus->layers[i].n_words);
		accelq_private_file_free(file);
	}
}

FIXTURE(fresh)
{
	char unused; /* the state is in the rig */
};

FIXTURE_SETUP(fresh)
{
	const char *why = machine_open(ACCELQ_DOOR_IOCTL);

	if (why)
		SKIP(return, "%s", why);
	trust_the_compiler();
	kernel_log = raw_must(open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC));
	lseek(kernel_log, 0, SEEK_END);
}

FIXTURE_TEARDOWN_PARENT(fresh)
{
	char value[4] = "";

	if (!access(PARAMETER, F_OK))
		rig_read_line(PARAMETER, value, sizeof(value));
	if (*value == 'Y' && board_open())
		EXPECT_TRUE(reload(""));
	EXPECT_TRUE(machine_close());
}

/* Probes the device again on a DPU that treats all other code than the compiler's as @flaw says. */
static void boot(enum mock_foreign flaw, const char *parameter)
{
	board_set(rig->board, MOCK_CTL_FOREIGN, flaw);
	rig->first_start = board_starts(rig->board);
	if (*parameter ? !reload(parameter) : machine_unbind() || machine_bind())
		rig_die("the device did not come back");
}

static void give_up_quickly(void)
{
	machine_set("timeout_ms", 50);
	machine_set("outage_ms", 50);
}

static uint64_t starts(void)
{
	return board_starts(rig->board) - rig->first_start;
}

/* Takes the new lines of the kernel's log, and tells whether one has @text. */
static bool logged(const char *text)
{
	char line[1024];
	bool found = false;
	ssize_t size;

	while ((size = read(kernel_log, line, sizeof(line) - 1)) > 0) {
		line[size] = '\0';
		found |= !!strstr(line, text);
	}
	return found;
}

static bool runs(struct job *job)
{
	job_submit(job);
	return job_succeeds(job);
}

static uint32_t info_flags(struct raw_file *file)
{
	struct accelq_info_args info;

	raw_must(raw_ioctl(file, ACCELQ_IOCTL_INFO, &info));
	return info.flags;
}

static bool preempting_is_refused(int error, const char *text)
{
	struct queue *queue = client_queue_begin(client_spawn(NULL), URGENT, 0);
	int status = queue_opened(queue);

	return refused_with(status, error, queue->error, text) &&
	       refused_with(status, error, queue->error, REMEDY);
}

TEST_F(fresh, device_appears_and_runs_models_though_our_code_would_hang)
{
	const struct identity alice = { .uid = ALICE };

	boot(MOCK_FOREIGN_HANGS, "");
	ASSERT_EQ(0, starts());
	EXPECT_TRUE(runs(lone_job(NET_A, NORMAL, 0)));
	EXPECT_TRUE(runs(lone_job(NET_A, URGENT - 1, 0)));
	EXPECT_EQ(-EPERM, queue_opened(client_queue_begin(client_spawn(&alice), URGENT, 0)));
	EXPECT_EQ(2, starts());
}

TEST_F(fresh, first_preempting_queue_tests_one_core_once)
{
	const struct start_record *record;
	unsigned int tested = 0;
	uint64_t count;

	boot(MOCK_FOREIGN_RUNS, "");
	client_queue(client_spawn(NULL), URGENT, 1);
	count = read_record(rig->first_start, &record);
	for (uint64_t i = 0; i < count; i++)
		tested |= 1U << record[i].core;
	EXPECT_EQ(1U, tested);

	client_queue(client_spawn(NULL), CRITICAL, 0);
	EXPECT_EQ(count, starts());
	EXPECT_TRUE(info_flags(raw_open()) & ACCELQ_INFO_STUBS);
}

TEST_F(fresh, test_fails_if_the_dpu_writes_nothing)
{
	boot(MOCK_FOREIGN_IS_MUTE, "");
	EXPECT_TRUE(preempting_is_refused(EIO, "wrong data or none"));
	EXPECT_TRUE(logged(REMEDY));
	EXPECT_TRUE(runs(lone_job(NET_A, NORMAL, 0)));

	board_set(rig->board, MOCK_CTL_FOREIGN, MOCK_FOREIGN_RUNS);
	EXPECT_TRUE(runs(lone_job(NET_A, URGENT, 0)));
}

TEST_F(fresh, test_that_hangs_costs_at_most_one_core)
{
	boot(MOCK_FOREIGN_HANGS, "");
	give_up_quickly();
	for (int i = 0; i < 2; i++)
		EXPECT_TRUE(preempting_is_refused(ETIMEDOUT, "core 0 hung"));
	EXPECT_TRUE(logged(REMEDY));
	if (rig->cores > 1)
		EXPECT_TRUE(runs(lone_job(NET_A, NORMAL, ONLY_CORE)));
}

/* If the queue opened, no job would be cut for it once the cores are back. */
TEST_F(fresh, preempting_queue_does_not_open_untested)
{
	if (board_get(rig->board, MOCK_CTL_CAN_RESET))
		SKIP(return, "the cores can be reset");
	boot(MOCK_FOREIGN_RUNS, "");
	give_up_quickly();
	for (unsigned int core = 0; core < rig->cores; core++) {
		board_inject_hang(rig->board, core, 0);
		job_submit(lone_job(NET_A, NORMAL, 1U << core));
	}
	EXPECT_EQ(-ENODEV, queue_opened(client_queue_begin(client_spawn(NULL), URGENT, 0)));
}

static void ignore(__attribute__((unused)) int signal)
{
}

TEST_F(fresh, signal_ends_the_wait_for_the_test)
{
	struct itimerval often = { .it_interval.tv_usec = 20000, .it_value.tv_usec = 20000 };
	struct raw_file *file;

	boot(MOCK_FOREIGN_RUNS, "");
	file = raw_open();
	machine_hold();
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = ignore }, NULL);
	setitimer(ITIMER_REAL, &often, NULL);
	EXPECT_EQ(-EINTR, RAW_CREATE(file, QUEUE, queue, .priority = URGENT));
	setitimer(ITIMER_REAL, &(struct itimerval){}, NULL);
	machine_release();
	EXPECT_GT(RAW_CREATE(file, QUEUE, queue, .priority = URGENT), 0);
}

TEST_F(fresh, programs_that_were_promised_stubs_stay_right_if_the_banks_are_lost)
{
	struct raw_file *early;
	struct job *job;
	uint64_t before;

	board_set(rig->board, MOCK_CTL_LOSE_BANKS, 1);
	boot(MOCK_FOREIGN_RUNS, "");
	early = raw_open();
	ASSERT_TRUE(info_flags(early) & ACCELQ_INFO_STUBS);
	job = lone_job(NET_A, NORMAL, 0);

	client_queue(client_spawn(NULL), URGENT, 0);
	EXPECT_TRUE(logged("loses the contents of its banks"));
	before = starts();
	EXPECT_TRUE(runs(job));
	EXPECT_EQ(before + 1, starts());

	EXPECT_GT(hand_load(early, hand_copier(HAND_INPUT)), 0);
	EXPECT_TRUE(
		raw_refused(hand_load(raw_open(), hand_copier(HAND_INPUT)), EOPNOTSUPP, "stub"));
}

static bool library_names_the_switch_after_a_hang(void)
{
	struct accelq_model_options options = { .max_call_us = 25 };
	const struct netgen_model *net = rig->nets[NET_A].model;
	struct accelq_device *device;
	struct accelq_model *model;
	struct accelq_job *job;
	int status;

	raw_must(accelq_open(NULL, &device));
	raw_must(accelq_model_load_memory(device, net->xmodel, net->xmodel_size, &options, &model));
	raw_must(accelq_job_create(model, NULL, &job));
	status = accelq_job_run(job);
	return refused_with(status, ETIMEDOUT, accelq_error(), REMEDY);
}

TEST_F(fresh, hang_in_a_call_names_the_switch)
{
	raw_queue(raw_open(), URGENT, 0);
	give_up_quickly();
	board_set(rig->board, MOCK_CTL_FOREIGN, MOCK_FOREIGN_HANGS);
	EXPECT_TRUE(library_names_the_switch_after_a_hang());
	EXPECT_TRUE(logged(REMEDY));
}

TEST_F(fresh, hang_in_a_clearing_names_the_switch)
{
	struct hand_program *program = hand_copier(HAND_INPUT);

	boot(MOCK_FOREIGN_HANGS, "");
	give_up_quickly();
	program->user = ALICE;
	EXPECT_EQ(-ETIMEDOUT, raw_run(hand_job(program, NORMAL)));
	EXPECT_TRUE(logged("clearing of the banks, which is accelq's own code"));
}

TEST_F(fresh, log_does_not_blame_our_code_for_the_compilers)
{
	give_up_quickly();
	board_inject_hang(rig->board, MOCK_ANY_CORE, 0);
	EXPECT_EQ(-ETIMEDOUT, raw_run(hand_job(hand_copier(HAND_INPUT), NORMAL)));
	EXPECT_FALSE(logged(REMEDY));
}

TEST_F(fresh, switch_preempts_at_layers_and_runs_the_rest_whole)
{
	const struct identity alice = { .uid = ALICE }, bob = { .uid = BOB, .sys_nice = true };
	struct job *layered, *urgent, *plain;

	boot(MOCK_FOREIGN_HANGS, REMEDY);
	/* Every model and every layer is longer than this. */
	machine_set("call_limit_us", 10);
	layered = queue_job(client_queue(client_spawn(&alice), NORMAL, ONLY_CORE), NET_B);
	plain = queue_job(client_queue(client_spawn(&alice), NORMAL, ONLY_CORE), NET_C);
	urgent = queue_job(client_queue(client_spawn(&bob), URGENT, ONLY_CORE), NET_A);
	ASSERT_GT(job_calls(layered), 2);
	ASSERT_EQ(1, job_calls(plain));
	EXPECT_TRUE(runs(plain));

	machine_hold();
	ASSERT_TRUE(submit_and_step_to(CORE, layered, 1));
	job_submit(urgent);
	ASSERT_TRUE(step(CORE, layered, CALL(1)));
	ASSERT_TRUE(finish_whole(CORE, urgent));
	ASSERT_TRUE(finish_calls(CORE, layered, 2, 1));
}

TEST_F(fresh, switch_ignores_the_calls_of_a_program_that_does_not_know_it)
{
	struct accelq_load_args *args;
	struct raw_job *job;

	boot(MOCK_FOREIGN_RUNS, REMEDY);
	EXPECT_EQ(ACCELQ_INFO_VENDOR_ONLY,
		  info_flags(raw_open()) & (ACCELQ_INFO_VENDOR_ONLY | ACCELQ_INFO_STUBS));
	raw_queue(raw_open(), URGENT, 0);
	job = hand_job(hand_copier(HAND_INPUT), NORMAL);
	ASSERT_EQ(0, raw_submit(job));
	EXPECT_TRUE(hand_copied(job));
	EXPECT_EQ(1, starts());

	/* Reading these spans would fail. */
	args = hand_describe(hand_copier(HAND_INPUT));
	args->num_spans = 1;
	EXPECT_GT(raw_ioctl(job->file, ACCELQ_IOCTL_LOAD, args), 0);
}

TEST_F(fresh, command_shows_and_respects_the_switch)
{
	const struct netgen_model *net = rig->nets[NET_B].model;
	FILE *file = fopen(LAYERED_PATH, "we");

	ASSERT_NE(NULL, file);
	ASSERT_EQ(1, fwrite(net->xmodel, net->xmodel_size, 1, file));
	fclose(file);
	EXPECT_TRUE(shell("accelq info --json | grep -q '\"vendor_only\": false'"));

	boot(MOCK_FOREIGN_HANGS, REMEDY);
	EXPECT_TRUE(shell("accelq info | grep -q vendor_only"));
	EXPECT_TRUE(shell("accelq check " LAYERED_PATH " >/tmp/checked"));
	EXPECT_TRUE(shell("grep -q 'ok .* layers' /tmp/checked"));

	/* A DPU that writes nothing gives the same outputs every time. */
	board_set(rig->board, MOCK_CTL_COMPUTE, 0);
	EXPECT_TRUE(shell("accelq check " LAYERED_PATH " | grep -q 'FAIL .* not written'"));
}

TEST_HARNESS_MAIN
