// SPDX-License-Identifier: GPL-2.0-only
/* driver/policy/policy.c against its reference and its invariants, which policy_world.c applies. */
#include <errno.h>

#include "selftests/harness/lib/random.h"
#include "selftests/driver/unit/policy_world.h"

/* The kernel's headers have their own. */
#undef ARRAY_SIZE
#include <kselftest_harness.h>

#define TIMEOUT 600
#define SEQUENCES 1000000
#define MS ACCELQ_MS

static struct world w;
static uint64_t seed;

static unsigned int below(unsigned int n)
{
	return random_below(&seed, n);
}

static unsigned int all_cores(void)
{
	return (1u << w.ref.num_cores) - 1;
}

/* Most times are alike, so that shares tie. Some are long enough to starve a job. */
static u64 random_time(void)
{
	unsigned int kind = below(16);

	if (kind < 11)
		return 1 + below(3);
	return kind < 13 ? (1 + below(4)) * 100 * ACCELQ_US : (1 + below(6)) * 10 * MS;
}

static void open_queue(unsigned int q, unsigned int priority)
{
	unsigned int cores = below(2) ? all_cores() : 1 + below(all_cores());
	struct accelq_reservation res = {};

	if (w.clocked && !below(3)) {
		res.call_ns = below(2);
		res.period_ns = (1 + below(3)) * 10 * MS;
		res.deadline_ns = res.period_ns / (1 + below(2));
		res.budget_ns = 1 + below(4) * 200 * ACCELQ_US;
		res.switch_ns = below(2);
		res.stub_ns = below(2);
		cores &= -cores;
	}
	world_open(&w, q, below(REF_SHARES), priority, below(REF_USERS), cores,
		   res.period_ns ? &res : NULL);
}

static void open_or_close(unsigned int q)
{
	static const u8 priorities[] = { 0, 128, 128, 128, 253, 254, 254, 255 };
	const struct ref_queue *queue = &w.ref.queues[q];

	if (!queue->share) {
		open_queue(q, priorities[below(ARRAY_SIZE(priorities))]);
		return;
	}
	if (queue->open)
		world_close(&w, q);
	world_release(&w, q);
}

static void add_job(unsigned int j, unsigned int q)
{
	struct accelq_call *calls = w.jobs[j].calls;
	unsigned int num_calls;

	if (w.jobs[j].live || !w.ref.queues[q].open)
		return;
	/* Urgent jobs are fewer and shorter, or the others would seldom begin. */
	if (ref_rank(&w.ref.queues[q]) && below(2))
		return;
	num_calls = ref_rank(&w.ref.queues[q]) && below(2) ? 1 : 2 + below(WORLD_CALLS - 1);

	/* At a cut nothing is live, or only what can be loaded again, or what must be saved too. */
	memset(calls, 0, sizeof(w.jobs[j].calls));
	for (unsigned int k = 1; k < num_calls; k++) {
		unsigned int live = below(4);

		calls[k].restore.size = live > 0;
		calls[k - 1].save.size = live > 1;
	}
	for (unsigned int k = 0; k < num_calls; k++)
		calls[k].run = w.start;
	if (w.clocked && num_calls > 2) {
		w.jobs[j].span = (struct accelq_span){ .run = w.start, .num_calls = 2 };
		calls[below(num_calls - 1)].span = &w.jobs[j].span;
	}
	world_add(&w, j, q, num_calls, below(REF_USERS), below(3));
}

static void random_event(void)
{
	unsigned int choice = below(32), c = below(w.ref.num_cores), j = below(REF_JOBS);
	unsigned int q = below(REF_QUEUES);
	bool busy;

	world_pass(&w, random_time());
	busy = w.cores[c].step != ACCELQ_STEP_IDLE;
	if (choice < 2)
		open_or_close(q);
	else if (choice < 5 && w.ref.jobs[j].queue)
		world_cancel(&w, j, below(2) ? -ECANCELED : -ENODEV);
	else if (choice == 5 && busy)
		world_abort(&w, c, !below(8));
	else if (choice == 6 && busy)
		world_unclaim(&w, c);
	else if (choice < 10 && w.clocked && w.ref.queues[q].open && ref_rank(&w.ref.queues[q]))
		accelq_policy_announce(&w.policy, &w.queues[q], all_cores(),
				       w.ref.time_ns + random_time(), below(2));
	else if (choice < 12 && w.clocked && w.jobs[j].live)
		world_inherit(&w, j, below(2) ? 200 : 254 + below(2));
	else if (choice < 20 && busy)
		world_finish(&w, c);
	else
		add_job(j, q);
}

/* Returns whether every job has ended, but for those that have no core left. */
static bool drain(void)
{
	unsigned int online = 0;

	for (unsigned int c = 0; c < w.ref.num_cores && !w.broken;) {
		online |= !w.cores[c].offline << c;
		if (w.cores[c].step == ACCELQ_STEP_IDLE && !w.policy.cores[c].wake_ns) {
			c++;
			continue;
		}
		world_pass(&w, random_time());
		if (w.cores[c].step != ACCELQ_STEP_IDLE)
			world_finish(&w, c);
		c = 0;
	}
	for (unsigned int j = 0; j < REF_JOBS; j++)
		if (w.jobs[j].live && w.jobs[j].policy.queue->cores & online)
			return false;
	return true;
}

/* Processes that always have work, on a device that keeps time */

#define PROCESSES 3
#define DEPTH (REF_JOBS / PROCESSES)

struct race {
	u64 now, ends[ACCELQ_MAX_CORES];
	u64 job_ns[PROCESSES], used[PROCESSES];
	unsigned int queues[PROCESSES]; /* 0 while it sleeps, or 1 or 2 */
	bool reopens[PROCESSES]; /* has one job at a time, each from a new process */
};

static void race_init(struct race *race, unsigned int num_cores)
{
	*race = (struct race){ 0 };
	world_init(&w, num_cores, false);
	for (unsigned int q = 0; q < 2 * PROCESSES; q++)
		world_open(&w, q, q / 2, ACCELQ_PRIO_DEFAULT, ACCELQ_USER_ROOT, all_cores(), NULL);
	for (unsigned int p = 0; p < PROCESSES; p++) {
		race->job_ns[p] = (1 + below(20)) * MS / 4;
		race->queues[p] = 1 + below(2);
	}
}

static void reopen(unsigned int p)
{
	for (unsigned int q = 2 * p; q < 2 * p + 2; q++) {
		world_close(&w, q);
		world_release(&w, q);
	}
	for (unsigned int q = 2 * p; q < 2 * p + 2; q++)
		world_open(&w, q, p, ACCELQ_PRIO_DEFAULT, ACCELQ_USER_ROOT, all_cores(), NULL);
}

static void top_up(const struct race *race)
{
	for (unsigned int j = 0; j < REF_JOBS; j++) {
		unsigned int p = j / DEPTH;

		if (w.jobs[j].live || !race->queues[p] || (race->reopens[p] && j % DEPTH))
			continue;
		if (race->reopens[p])
			reopen(p);
		world_add(&w, j, 2 * p + j % race->queues[p], 1, ACCELQ_USER_ROOT, 0);
	}
}

static unsigned int process_on(unsigned int c)
{
	return w.policy.cores[c].job->queue->share - w.shares;
}

/* Leaves in race->used what each process got during @ns. */
static void run_for(struct race *race, u64 ns)
{
	memset(race->used, 0, sizeof(race->used));
	for (u64 until = race->now + ns; race->now < until && !w.broken;) {
		unsigned int first = 0, p;

		top_up(race);
		for (unsigned int c = 0; c < w.ref.num_cores; c++) {
			race->ends[c] = race->ends[c] ?: race->now + race->job_ns[process_on(c)];
			first = race->ends[c] < race->ends[first] ? c : first;
		}
		p = process_on(first);
		world_pass(&w, race->ends[first] - race->now);
		race->now = race->ends[first];
		race->ends[first] = 0;
		race->used[p] += race->job_ns[p];
		world_finish(&w, first);
	}
}

/* No process is further from its third than a few of the longest jobs. */
static bool even(const struct race *race)
{
	s64 third = (race->used[0] + race->used[1] + race->used[2]) / PROCESSES;

	for (unsigned int p = 0; p < PROCESSES; p++)
		if (llabs((s64)race->used[p] - third) > (s64)(10 * MS * w.ref.num_cores))
			return false;
	return true;
}

FIXTURE(policy)
{
	struct race race;
};

FIXTURE_SETUP(policy)
{
	(void)_metadata;
	(void)self;
}

FIXTURE_TEARDOWN(policy)
{
	(void)self;
	EXPECT_FALSE(w.broken)
	TH_LOG("broken rule: %s", w.broken);
}

/* Returns whether every rule held, and every job ended. */
static bool run_sequences(unsigned int count, bool clocked)
{
	unsigned long events = 0;

	for (unsigned int n = 0; n < count; n++) {
		unsigned int length = n % 256 ? 32 : 2000;

		seed = n;
		world_init(&w, 1 + below(ACCELQ_MAX_CORES), clocked);
		for (unsigned int q = below(REF_QUEUES - 1); q < REF_QUEUES; q++)
			open_or_close(q);
		for (; length && !w.broken; length--, events++)
			random_event();
		if (!drain() || w.broken) {
			printf("# sequence %u: %s\n", n, w.broken ?: "a job never ends");
			return false;
		}
	}
	printf("# %lu events, %lu jobs, %lu preemptions, %lu holds, %lu steps on the floor\n",
	       events, w.ended, w.preemptions, w.holds, w.floors);
	return true;
}

TEST_F_TIMEOUT(policy, matches_the_reference_on_a_million_sequences, TIMEOUT)
{
	(void)self;
	ASSERT_TRUE(run_sequences(SEQUENCES, false));
	for (unsigned int step = 0; step < ARRAY_SIZE(w.steps); step++)
		EXPECT_GT(w.steps[step], SEQUENCES / 20ul);
	EXPECT_GT(w.floors, SEQUENCES / 20ul);
	EXPECT_GT(w.holds, SEQUENCES / 2000ul);
}

TEST_F_TIMEOUT(policy, keeps_jobs_intact_among_reservations_holds_and_spans, TIMEOUT)
{
	(void)self;
	ASSERT_TRUE(run_sequences(SEQUENCES / 4, true));
	EXPECT_GT(w.holds, SEQUENCES / 100ul);
	EXPECT_GT(w.spans, SEQUENCES / 100ul);
}

TEST_F_TIMEOUT(policy, equals_get_equal_time_whatever_their_jobs_and_queues, TIMEOUT)
{
	struct race *race = &self->race;

	for (unsigned int n = 0; n < 60; n++) {
		race_init(race, 1 + n % 3);
		run_for(race, 2000 * MS);
		ASSERT_TRUE(even(race));
	}
}

TEST_F_TIMEOUT(policy, idle_time_earns_no_credit, TIMEOUT)
{
	struct race *race = &self->race;

	for (unsigned int n = 0; n < 60; n++) {
		race_init(race, 1 + n % 3);
		race->queues[0] = 0;
		run_for(race, 1000 * MS);
		race->queues[0] = 1;
		run_for(race, 500 * MS);
		ASSERT_TRUE(even(race));
	}
}

TEST_F_TIMEOUT(policy, a_new_process_for_each_job_gains_nothing, TIMEOUT)
{
	struct race *race = &self->race;

	for (unsigned int n = 0; n < 20; n++) {
		race_init(race, 1);
		race->reopens[0] = true;
		race->job_ns[0] = 20 * MS;
		run_for(race, 2000 * MS);
		ASSERT_LE(race->used[0], race->used[1] + 2 * race->job_ns[0]);
	}
}

TEST_HARNESS_MAIN
