// SPDX-License-Identifier: GPL-2.0-only
/* A client goes away, in each way and at each stage of its job, and no wait can keep it. */
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/time.h>

#include "selftests/harness/rig/machine_fixtures.h"

enum stage {
	WAITING,
	RUNNING,
	PREEMPTED,
	STARVED,
	STAGES
};

enum way {
	BY_SIGKILL,
	BY_CLOSE,
	BY_EXEC,
	BY_TEARDOWN, /* of the ring; on the ioctl door, by destroying every handle */
};

struct leaver {
	bool submitted, told, left;
};

static bool is_set(const bool *flag)
{
	return __atomic_load_n(flag, __ATOMIC_ACQUIRE);
}

static void set(bool *flag)
{
	__atomic_store_n(flag, true, __ATOMIC_RELEASE);
}

static void tear_down(struct raw_job *job, enum stage stage, struct leaver *leaver)
{
	if (job->file->has_ring) {
		raw_close_ring(job->file);
	} else {
		for (uint32_t handle = 1; handle <= job->desc.binding; handle++)
			raw_must(RAW_IOCTL(job->file, DESTROY, handle, .handle = handle));
	}
	set(&leaver->left);
	/* A cancellation that comes in the last call spoils no result. */
	if (!EVENTUALLY(raw_ended(job)) ||
	    raw_result(job)->status != (stage == RUNNING ? 0 : -ECANCELED))
		rig_die("the job's status is %d", raw_result(job)->status);
}

__attribute__((noreturn)) static void leave(enum way way, enum stage stage, struct leaver *leaver)
{
	struct raw_job *job = hand_job(hand_copier(HAND_INPUT), stage == STARVED ? 0 : NORMAL);

	raw_must(raw_submit(job));
	set(&leaver->submitted);
	if (way == BY_SIGKILL)
		rig_die("the wait ended with %d", raw_wait(job));
	if (!EVENTUALLY(is_set(&leaver->told)))
		rig_die("the test has gone");

	if (way == BY_EXEC)
		execlp("true", "true", NULL);
	else if (way == BY_CLOSE)
		raw_close_all();
	else
		tear_down(job, stage, leaver);
	set(&leaver->left);
	_exit(way == BY_EXEC);
}

/* Takes core 0 with @other or leaves it to the child, and brings the child's job to @stage. */
static pid_t reach(enum way way, enum stage stage, struct leaver *leaver, struct raw_job *other)
{
	pid_t pid;

	machine_hold();
	if (stage == WAITING || stage == STARVED)
		raw_must(raw_submit(other));
	pid = machine_fork();
	if (!pid)
		leave(way, stage, leaver);
	if (!EVENTUALLY(is_set(&leaver->submitted)))
		rig_die("the child submitted nothing");

	if (stage == RUNNING || stage == PREEMPTED)
		raw_must(raw_submit(other));
	/* The first call and the save stub; or, for the starved job, a turn that passes it by. */
	if (stage == PREEMPTED || stage == STARVED)
		raw_must(board_step(rig->board, 0, NULL));
	if (stage == PREEMPTED)
		raw_must(board_step(rig->board, 0, NULL) ?: board_wait_busy(rig->board, 0, NULL));
	return pid;
}

static bool has_gone(pid_t pid, enum way way)
{
	int status = -1;

	return (EVENTUALLY(machine_exited(pid, &status)) &&
		status == (way == BY_SIGKILL ? SIGKILL : 0)) ||
	       rig_fail("the child is stuck, or its status is %#x", status);
}

/* With io_uring, exit and exec wait for the start that is under way, so this cannot. */
static void let_it_try(pid_t pid, struct leaver *leaver)
{
	uint64_t deadline = monotonic_ns() + 100000000;
	siginfo_t info = {};

	while (!is_set(&leaver->left) && !info.si_pid && machine_nap(deadline))
		waitid(P_PID, pid, &info, WEXITED | WNOHANG | WNOWAIT);
}

static void leave_at(struct __test_metadata *_metadata, enum way way, enum stage stage)
{
	struct raw_job *urgent = hand_job(hand_copier(HAND_INPUT), URGENT);
	struct raw_job *equal = hand_job(hand_copier(HAND_INPUT), NORMAL);
	struct raw_job *other = stage == PREEMPTED ? urgent : equal;
	struct leaver *leaver = rig_alloc(sizeof(*leaver));
	long used = machine_cma_used();
	pid_t pid = reach(way, stage, leaver, other);
	uint64_t starts;

	/* A running job is in its last call, which writes the output. */
	if (stage == RUNNING)
		ASSERT_EQ(0, board_step(rig->board, 0, NULL));
	ASSERT_EQ(0, board_wait_busy(rig->board, 0, NULL));
	set(&leaver->told);
	if (way == BY_SIGKILL)
		kill(pid, SIGKILL);

	if (stage == RUNNING) {
		let_it_try(pid, leaver);
		machine_set_traps();
		machine_release();
		EXPECT_TRUE(has_gone(pid, way));
		EXPECT_TRUE(hand_copied(other));
		EXPECT_TRUE(machine_traps_intact());
		return;
	}

	/* The core is still held: the child and its memory go without its help. */
	EXPECT_TRUE(has_gone(pid, way));
	EXPECT_TRUE(EVENTUALLY(machine_cma_used() <= used));
	starts = board_starts(rig->board);
	machine_release();
	EXPECT_TRUE(hand_copied(other));
	EXPECT_EQ(starts + (stage == WAITING), board_starts(rig->board));
}

static void leave_at_every_stage(struct __test_metadata *_metadata, enum way way)
{
	for (enum stage stage = 0; stage < STAGES; stage++) {
		leave_at(_metadata, way, stage);
		raw_close_all();
		ASSERT_TRUE(EVENTUALLY(machine_cma_used() <= 0))
		TH_LOG("memory was not freed after stage %d", stage);
	}
}

TEST_F_TIMEOUT(doors, sigkill, LONG_TEST_S)
{
	leave_at_every_stage(_metadata, BY_SIGKILL);
}

TEST_F_TIMEOUT(doors, close, LONG_TEST_S)
{
	leave_at_every_stage(_metadata, BY_CLOSE);
}

TEST_F_TIMEOUT(doors, exec, LONG_TEST_S)
{
	leave_at_every_stage(_metadata, BY_EXEC);
}

TEST_F_TIMEOUT(doors, ring_teardown, LONG_TEST_S)
{
	leave_at_every_stage(_metadata, BY_TEARDOWN);
}

/* Exit and exec wait for that thread, which waits for its requests. */
TEST_F_TIMEOUT(doors, with_a_polling_thread, LONG_TEST_S)
{
	if (variant->door != ACCELQ_DOOR_URING)
		SKIP(return, "only a ring has one");
	raw_ring_flags = IORING_SETUP_SQPOLL;
	leave_at(_metadata, BY_EXEC, STARVED);
	leave_at(_metadata, BY_SIGKILL, STARVED);
}

static void *submit_and_exit(void *job)
{
	raw_must(raw_submit(job));
	return NULL;
}

TEST_F(doors, a_job_outlives_the_thread_that_submitted_it)
{
	struct raw_job *first = hand_job(hand_copier(HAND_INPUT), NORMAL);
	struct raw_job *job = hand_job(hand_copier(HAND_INPUT), NORMAL);
	pthread_t thread;

	machine_hold();
	ASSERT_EQ(0, raw_submit(first));
	ASSERT_EQ(0, pthread_create(&thread, NULL, submit_and_exit, job));
	ASSERT_EQ(0, pthread_join(thread, NULL));
	/* Time for several of the driver's searches for abandoned jobs. */
	usleep(400000);
	machine_release();
	EXPECT_TRUE(hand_copied(job));
}

static void ignore(__attribute__((unused)) int signal)
{
}

/* Repeats, so that a signal which comes before the wait does no harm. */
static void keep_interrupting(suseconds_t every_us)
{
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = ignore }, NULL);
	setitimer(ITIMER_REAL, &(struct itimerval){ { 0, every_us }, { 0, every_us } }, NULL);
}

TEST_F(doors, every_wait_is_interruptible)
{
	struct raw_job *job = hand_job(hand_copier(HAND_INPUT), NORMAL);
	struct raw_job *next = hand_job(hand_copier(HAND_INPUT), NORMAL);
	struct raw_file *file = job->file;
	struct accelq_device *device;
	struct accelq_model *model;
	struct accelq_job *net;

	ASSERT_EQ(0, accelq_open(&(struct accelq_device_options){ .door = rig->door }, &device));
	ASSERT_EQ(0, accelq_model_load(device, rig->nets[NET_SHORT].path, NULL, &model));
	ASSERT_EQ(0, accelq_job_create(model, NULL, &net));
	machine_hold();
	ASSERT_EQ(0, raw_submit(job) ?: accelq_job_submit(net));

	keep_interrupting(20000);
	EXPECT_EQ(-EINTR, raw_wait(job));
	EXPECT_EQ(-EINTR, RAW_IOCTL(file, WAIT, wait, .binding = job->desc.binding,
				    .deadline_ns = ACCELQ_WAIT_FOREVER));
	EXPECT_EQ(-1, poll(&(struct pollfd){ .fd = file->fd, .events = POLLIN }, 1, -1));
	EXPECT_EQ(-EINTR, RAW_CREATE(file, QUEUE, queue, .priority = URGENT));
	EXPECT_EQ(1, RAW_IOCTL(next->file, SUBMIT, submit, (uintptr_t)&next->desc,
			       sizeof(next->desc), 1, ACCELQ_SUBMIT_WAIT));
	EXPECT_EQ(-EINTR, accelq_job_wait(net, ACCELQ_FOREVER));
	EXPECT_EQ(-EINTR, accelq_job_wait(net, RIG_WAIT_NS));
	keep_interrupting(0);

	machine_release();
	EXPECT_TRUE(hand_copied(job));
	EXPECT_EQ(0, accelq_job_wait(net, RIG_WAIT_NS));
	accelq_job_free(net);
	accelq_model_free(model);
	accelq_close(device);
}

TEST_HARNESS_MAIN
