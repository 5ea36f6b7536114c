// SPDX-License-Identifier: GPL-2.0-only
/*
 * An unprivileged client that tries to get more than its share. These tests measure time, so they
 * need selftests/vm/run --timed.
 */
#include <sched.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "selftests/harness/rig/machine_fixtures.h"

#define HOG_PAUSES 6
#define RUN_NS 400000000
#define SLOTS 8
#define LARGE_BYTES 110000000

static int open_queue(struct raw_file *file, uint32_t priority)
{
	return RAW_CREATE(file, QUEUE, queue, .priority = priority);
}

TEST_F(once, no_priority_above_the_default)
{
	pid_t pid = machine_fork();

	if (!pid) {
		struct raw_file *file = raw_open();
		bool ok = !setresuid(ALICE, ALICE, ALICE) && open_queue(file, NORMAL) > 0 &&
			  open_queue(file, 256 + NORMAL) == -EINVAL;

		/* A user namespace gives every capability, but only over what lies inside it. */
		for (int inside = 0; ok && inside < 2; inside++) {
			ok = (!inside || !unshare(CLONE_NEWUSER)) &&
			     raw_refused(open_queue(file, NORMAL + 1), EPERM, "CAP_SYS_NICE") &&
			     raw_refused(open_queue(file, CRITICAL), EPERM, "CAP_SYS_NICE");
		}
		_exit(!ok);
	}
	EXPECT_TRUE(machine_child_succeeds(pid));
}

static struct hand_program *hog_program(unsigned int pauses)
{
	struct hand_program *program = hand_idler(pauses);

	program->user = ALICE;
	return program;
}

__attribute__((noreturn)) static void keep_in_flight(struct raw_job **jobs, int count)
{
	for (int i = 0; i < count; i++)
		raw_must(raw_submit(jobs[i]));
	for (int i = 0;; i = (i + 1) % count)
		raw_must(raw_wait(jobs[i]) ?: raw_submit(jobs[i]));
}

static void many_files_and_queues(void)
{
	struct raw_job *jobs[SLOTS];

	for (int i = 0; i < SLOTS; i++)
		jobs[i] = hand_job(hog_program(HOG_PAUSES), NORMAL);
	keep_in_flight(jobs, SLOTS);
}

static void long_jobs(void)
{
	struct raw_job *jobs[] = { hand_job(hog_program(30), NORMAL),
				   hand_job(hog_program(30), NORMAL) };

	keep_in_flight(jobs, ARRAY_SIZE(jobs));
}

static void run_one_job(void)
{
	raw_must(raw_run(hand_job(hog_program(HOG_PAUSES), NORMAL)));
	raw_close_all();
}

/* Two processes, so that one has a job waiting whenever the other's ends. */
static void reopen_per_job(void)
{
	machine_fork();
	for (;;)
		run_one_job();
}

static void fork_per_job(void)
{
	machine_fork();
	for (;;) {
		pid_t pid = machine_fork();

		if (!pid) {
			run_one_job();
			_exit(0);
		}
		machine_child_succeeds(pid);
	}
}

/* Each queue is the first of a new process, and stays open after that has gone. */
static void fork_per_queue(void)
{
	struct raw_file *file = raw_open();
	uint32_t program = raw_must(hand_load(file, hog_program(30)));
	uint32_t *queue = rig_alloc(sizeof(*queue));
	struct raw_job *before = NULL, *job;

	for (;; before = job) {
		pid_t pid = fork();

		if (!pid) {
			*queue = raw_queue(file, NORMAL, 1);
			_exit(0);
		}
		waitpid(pid, NULL, 0);
		job = hand_bind(file, program, *queue, HAND_BYTES);
		raw_must(raw_submit(job));
		if (before)
			raw_must(raw_wait(before));
	}
}

/* The percentage of core 0 that an honest process gets, once the hog is under way. */
static unsigned int share_beside(void (*hog)(void))
{
	uint64_t first = board_starts(rig->board), since, used = 0, share;
	struct raw_job *jobs[SLOTS];

	for (int i = 0; i < SLOTS; i++)
		jobs[i] = hand_job(hand_idler(1), NORMAL);
	board_set(rig->board, MOCK_CTL_COMPUTE, 0);
	if (!machine_fork())
		hog();
	/* The share in question is the DPU's. Without the one CPU, our queue would run dry. */
	raw_must(sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ .sched_priority = 1 }));
	raw_must(board_wait_start(rig->board, first + 3, NULL));

	since = monotonic_ns();
	for (int i = 0; i < SLOTS; i++)
		raw_must(raw_submit(jobs[i]));
	for (int i = 0; monotonic_ns() - since < RUN_NS; usleep(200)) {
		if (!raw_ended(jobs[i]))
			continue;
		used += raw_result(jobs[i])->run_ns;
		raw_must(raw_wait(jobs[i]) ?: raw_submit(jobs[i]));
		i = (i + 1) % SLOTS;
	}
	share = 100 * used / (monotonic_ns() - since);
	printf("# the honest process got %u%%\n", (unsigned int)share);
	return share;
}

/* An even share is a half beside one process, and a third beside two. */
TEST_F(once, many_files_and_queues_starve_no_one)
{
	EXPECT_GE(share_beside(many_files_and_queues), 40);
}

TEST_F(once, long_jobs_starve_no_one)
{
	EXPECT_GE(share_beside(long_jobs), 40);
}

TEST_F(once, reopening_for_each_job_starves_no_one)
{
	EXPECT_GE(share_beside(reopen_per_job), 25);
}

TEST_F(once, forking_for_each_job_starves_no_one)
{
	EXPECT_GE(share_beside(fork_per_job), 25);
}

TEST_F(once, forking_for_each_queue_starves_no_one)
{
	EXPECT_GE(share_beside(fork_per_queue), 25);
}

/* Calls of @saves SAVEs, each of single bytes that lie @stride apart. */
static struct hand_program *scatterer(unsigned int saves, unsigned int stride)
{
	struct hand_program *program = hog_program(20);
	struct stream *s = program->starts;

	s[HAND_FIRST].words = 0;
	for (unsigned int i = 0; i < saves; i++)
		hand_add(&s[HAND_FIRST],
			 INSN(SAVE, .length = DPU_MAX_PIXELS, .jump_write = stride));
	stream_end(&s[HAND_FIRST]);
	s[HAND_SECOND] = s[HAND_FIRST];
	program->sizes[HAND_SCRATCH] = DPU_MAX_PIXELS * stride;
	return program;
}

static struct hand_program *longest_scatterer(unsigned int stride)
{
	struct raw_file *file = raw_open();
	unsigned int saves = 0;

	for (unsigned int more = 1024; more; more /= 2) {
		if (hand_load(file, scatterer(saves + more, stride)) > 0)
			saves += more;
	}
	return scatterer(saves, stride);
}

/* The mock runs up to 5% late, and a start with its interrupt costs some tens of microseconds. */
TEST_F(doors, scattered_transfers_keep_an_urgent_job_no_longer_than_the_limit)
{
	struct raw_job *urgent = hand_job(hand_copier(HAND_INPUT), URGENT);
	uint64_t limit_ns = rig->info.call_limit_us * 1000ULL, longest = 0;

	board_set(rig->board, MOCK_CTL_COMPUTE, 0);
	for (unsigned int stride = 2; stride <= 2048; stride *= 32) {
		struct raw_job *hog = hand_job(longest_scatterer(stride), NORMAL);

		ASSERT_EQ(0, raw_submit(hog));
		while (!raw_ended(hog)) {
			const struct accelq_result *result = raw_result(urgent);

			/* Past the clearing, into the start of the hog's next call. */
			usleep(300);
			ASSERT_EQ(0, raw_run(urgent));
			if (result->start_ns - result->submit_ns > longest)
				longest = result->start_ns - result->submit_ns;
		}
	}
	printf("# the longest wait was %u us\n", (unsigned int)(longest / 1000));
	EXPECT_GT(longest, limit_ns / 2);
	EXPECT_LT(longest, limit_ns + limit_ns / 20 + 50000);
}

/* Loads and frees a program with a large model's weights, and maps a buffer of that size. */
static void use_large_blocks(void)
{
	struct accelq_load_args *args = hand_describe(hand_copier(HAND_CONST));
	struct accelq_region_desc *weights = &args->regions[HAND_CONST];
	struct raw_file *file = raw_open();

	weights->size = LARGE_BYTES;
	weights->data =
		(uintptr_t)mmap(NULL, LARGE_BYTES, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	raw_must(RAW_IOCTL(file, DESTROY, handle,
			   .handle = raw_must(raw_ioctl(file, ACCELQ_IOCTL_LOAD, args))));
	raw_buffer(file, LARGE_BYTES);
	raw_close_all();
}

TEST_F_TIMEOUT(once, large_blocks_keep_no_urgent_task_off_the_cpu, LONG_TEST_S)
{
	struct raw_job *urgent = hand_job(hand_copier(HAND_INPUT), CRITICAL);
	pid_t pid = machine_fork();
	uint64_t longest = 0;
	int status;

	if (!pid) {
		use_large_blocks();
		_exit(0);
	}
	board_set(rig->board, MOCK_CTL_COMPUTE, 0);
	raw_must(sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ .sched_priority = 1 }));
	while (!machine_exited(pid, &status)) {
		uint64_t due = monotonic_ns() + 200000;

		usleep(200);
		ASSERT_EQ(0, raw_run(urgent));
		longest = MAX(longest, monotonic_ns() - due);
	}
	EXPECT_EQ(0, status);
	printf("# the slowest job took %u us\n", (unsigned int)(longest / 1000));
	EXPECT_LT(longest, 1000000);
}

#define READERS 384
#define WRITERS 128

/* A copier between two buffers, in which it begins at these offsets. */
static struct accelq_job_desc bind_copier(const struct raw_job *model, uint32_t program,
					  struct accelq_range_desc from,
					  struct accelq_range_desc to)
{
	from.size = HAND_BYTES;
	to.size = HAND_BYTES;
	return (struct accelq_job_desc){
		.queue = model->desc.queue,
		.tag = 1,
		.binding =
			raw_must(RAW_CREATE(model->file, BIND, bind, .program = program,
					    .ranges = { [HAND_INPUT] = from, [HAND_OUTPUT] = to })),
	};
}

/* The longest time that core 0 stood still between two starts, from start number @first on. */
static uint64_t longest_gap_ns(uint64_t first)
{
	struct start_record pair[2];
	uint64_t longest = 0;

	while (board_record(rig->board, first++, pair, 2) == 2)
		longest = MAX(longest, pair[1].start_ns - pair[0].end_ns);
	return longest;
}

/*
 * One writer of a frame fails before hundreds of readers and writers, which each begin at another
 * byte. The last reader gets all of its bytes from the last writer, so it alone is not harmed.
 */
TEST_F_TIMEOUT(once, overlapping_ranges_keep_no_interrupt_waiting, LONG_TEST_S)
{
	static struct accelq_job_desc jobs[1 + READERS + WRITERS + 1];
	const size_t last = ARRAY_SIZE(jobs) - 1;
	struct raw_file *file = raw_open();
	uint32_t program = raw_must(hand_load(file, hand_copier(HAND_INPUT)));
	struct raw_job *model = hand_bind(file, program, raw_queue(file, NORMAL, 1), HAND_BYTES);
	struct accelq_range_desc frame = { .buffer = raw_buffer(file, 2 * HAND_BYTES)->handle };
	struct accelq_range_desc in = { .buffer = model->input->handle };
	struct accelq_range_desc out = { .buffer = model->output->handle };
	struct raw_job *bystander = hand_job(hand_idler(2000), URGENT);
	uint64_t first, gap;

	for (size_t i = 0; i <= last; i++) {
		bool reads = i && (i <= READERS || i == last);

		frame.offset = i == last ? WRITERS : i > READERS ? i - READERS : i;
		jobs[i] = bind_copier(model, program, reads ? frame : in, reads ? out : frame);
	}
	jobs[0].flags = ACCELQ_JOB_HELD;

	/* With this queue open, the bystander runs in calls. */
	raw_queue(file, CRITICAL, 1);
	board_set(rig->board, MOCK_CTL_COMPUTE, 0);
	first = board_starts(rig->board);
	ASSERT_EQ(0, raw_submit(bystander));
	ASSERT_EQ((int)last + 1, RAW_IOCTL(file, SUBMIT, submit, .jobs = (uintptr_t)jobs,
					   .job_size = sizeof(jobs[0]), .count = last + 1));
	ASSERT_EQ(0, RAW_IOCTL(file, CANCEL, handle, .handle = jobs[0].binding));
	ASSERT_EQ(0, RAW_IOCTL(file, WAIT, wait, .binding = jobs[READERS].binding,
			       .deadline_ns = ACCELQ_WAIT_FOREVER));
	EXPECT_FALSE(raw_ended(bystander));
	gap = longest_gap_ns(first);
	printf("# the longest gap between two starts was %u us\n", (unsigned int)(gap / 1000));
	EXPECT_LT(gap, 100000);

	ASSERT_EQ(0, RAW_IOCTL(bystander->file, CANCEL, handle, .handle = bystander->desc.binding));
	for (size_t i = 1; i <= last; i++) {
		ASSERT_EQ(0, RAW_IOCTL(file, WAIT, wait, .binding = jobs[i].binding,
				       .deadline_ns = ACCELQ_WAIT_FOREVER));
		ASSERT_EQ(i <= READERS ? -EPIPE : 0, file->results[jobs[i].binding].status);
	}
}

TEST_HARNESS_MAIN
