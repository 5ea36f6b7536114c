// SPDX-License-Identifier: GPL-2.0-only
/* What the policy promises about time: deadlines, short waits, the floor and fair shares. */
#include "selftests/driver/unit/timeline.h"
#include "selftests/harness/lib/random.h"

/* The kernel's headers have their own. */
#undef ARRAY_SIZE
#include <kselftest_harness.h>

#define TIMEOUT 900
#define SECOND (1000 * ACCELQ_MS)
#define MAX_STREAMS 8

static struct timeline t;

static unsigned int between(unsigned int least, unsigned int most)
{
	return least + random_below(&t.seed, most - least + 1);
}

static bool is_admitted(const struct client_plan *plans, unsigned int count)
{
	struct accelq_stream streams[TIMELINE_CLIENTS];
	struct accelq_stream_set set = timeline_set(plans, count, streams);

	return accelq_set_fits(&set);
}

/* This is a stream that keeps its word. Many come together, just after a long call has begun. */
static struct client_plan random_stream(unsigned int users)
{
	struct client_plan plan = { .priority = between(0, 1) ? 128 : between(253, 255),
				    .user = between(1, users),
				    .num_calls = 1,
				    .call_us = between(50, between(0, 7) ? 400 : 1500),
				    .stub_us = between(0, 1) * between(30, 150),
				    .least = between(0, 3) ? 100 : 30,
				    .phase_us = between(0, 2) ? 301 : between(0, 5000),
				    .period_us = between(3000, 20000),
				    .jitter_us = between(0, 2) ? 0 : between(0, 3000),
				    .depth = 2 };

	plan.reserved.period_us = plan.period_us;
	plan.reserved.deadline_us = between(0, 1) ? plan.period_us : between(2500, plan.period_us);
	plan.reserved.budget_us = plan.call_us;
	return plan;
}

/* Makes a set that is only just admitted, and returns how many streams it has. */
static unsigned int random_set(struct client_plan *plans)
{
	unsigned int count = 0, users = between(1, 3);

	for (unsigned int tries = between(2, MAX_STREAMS); tries; tries--) {
		plans[count] = random_stream(users);
		count += is_admitted(plans, count + 1);
	}
	for (unsigned int refusals = 0; count && refusals < 4;) {
		struct client_plan *plan = &plans[between(0, count - 1)], before = *plan;

		plan->num_calls += between(1, 4);
		plan->reserved.budget_us = plan->num_calls * plan->call_us;
		if (plan->num_calls > TIMELINE_CALLS || !is_admitted(plans, count)) {
			*plan = before;
			refusals++;
		}
	}
	return count;
}

/* Has a stream submit longer jobs than it said, or more of them, or pause within a period. */
static void break_word(struct client_plan *plan)
{
	plan->num_calls = between(0, 1) ? between(1, plan->num_calls) : between(1, TIMELINE_CALLS);
	plan->period_us = between(0, 1) * between(100, plan->period_us);
	plan->jitter_us = between(0, 1) * between(0, plan->reserved.period_us);
	plan->depth = between(1, TIMELINE_DEPTH);
	plan->notice_us = between(0, 1) * between(1, 1000);
	if (plan->period_us && between(0, 1)) {
		plan->num_calls = between(1, plan->reserved.budget_us / plan->call_us);
		plan->stages = between(2, 4);
		plan->gap_us = between(1, plan->reserved.deadline_us);
		plan->depth = 1;
	}
}

/* Has a stream keep to its clock, except that some of its jobs come late. */
static void stumble(struct client_plan *plan)
{
	plan->jitter_us = 0;
	plan->late_us = between(1, plan->period_us - 1);
	plan->late_every = between(3, 5);
}

static bool set_misses_nothing(unsigned int seed, unsigned long *jobs, u64 *closest)
{
	struct client_plan plans[TIMELINE_CLIENTS];
	unsigned int count, honest;

	t.seed = seed;
	count = random_set(plans);
	honest = between(0, 1) ? count : between(0, count);
	for (unsigned int i = honest; i < count; i++)
		(between(0, 2) ? break_word : stumble)(&plans[i]);

	/* These are a client with the longest calls allowed, and sometimes a runaway at 255. */
	plans[count++] = (struct client_plan){ .priority = between(0, 1) ? 0 : 254,
					       .user = 7,
					       .num_calls = between(1, 6),
					       .call_us = TIMELINE_LIMIT_US - 200,
					       .stub_us = 200,
					       .depth = 2 };
	if (between(0, 1))
		plans[count++] = (struct client_plan){ .priority = 255,
						       .user = 8,
						       .num_calls = between(1, 20),
						       .call_us = between(100, 1800),
						       .stub_us = 200,
						       .phase_us = between(0, 500),
						       .notice_us = between(0, 1) * 400 };
	timeline_run(&t, plans, count, 60 * ACCELQ_MS);

	for (const struct client *client = t.clients; client < t.clients + honest; client++) {
		u64 deadline_ns = client->reservation.deadline_ns;

		*jobs += client->ended;
		if (client->worst_response_ns > deadline_ns || client->overruns) {
			printf("# set %u: stream %td took %llu of %llu ns, with %u overruns\n",
			       seed, client - t.clients,
			       (unsigned long long)client->worst_response_ns,
			       (unsigned long long)deadline_ns, client->overruns);
			return false;
		}
		*closest = min(*closest, deadline_ns - client->worst_response_ns);
	}
	return true;
}

/* Some job must come close to its deadline, or the sets would show nothing. */
static bool sets_miss_nothing(unsigned int count)
{
	unsigned long jobs = 0;
	u64 closest = UINT64_MAX;

	for (unsigned int seed = 0; seed < count; seed++)
		if (!set_misses_nothing(seed, &jobs, &closest))
			return false;

	printf("# %lu jobs, of which the closest ended %llu us early\n", jobs,
	       (unsigned long long)closest / ACCELQ_US);
	return jobs > count && closest < 50 * ACCELQ_US;
}

FIXTURE(clock)
{
	char unused;
};

FIXTURE_SETUP(clock)
{
	(void)_metadata;
	(void)self;
	t.seed = 1;
}

FIXTURE_TEARDOWN(clock)
{
	(void)_metadata;
	(void)self;
}

TEST_F_TIMEOUT(clock, admitted_sets_miss_nothing, TIMEOUT)
{
	(void)self;
	EXPECT_TRUE(sets_miss_nothing(50000));
}

TEST_F_TIMEOUT(clock, a_million_admitted_sets_miss_nothing, TIMEOUT)
{
	(void)self;
	EXPECT_TRUE(sets_miss_nothing(1000000));
}

#define RUN(ns, ...)                                                 \
	do {                                                         \
		const struct client_plan plans_[] = { __VA_ARGS__ }; \
		timeline_run(&t, plans_, ARRAY_SIZE(plans_), (ns));  \
	} while (0)

/* A job of 19 ms, of which the client always has two in flight. */
#define FLOOD(prio, who)                                                                           \
	{                                                                                          \
		.priority = (prio), .user = (who), .num_calls = 76, .call_us = 250, .stub_us = 50, \
		.depth = 2                                                                         \
	}
#define FRAME .num_calls = 16, .call_us = 250, .stub_us = 50

/* Returns a client's part of the last ten seconds, in thousandths. */
static unsigned int permille(unsigned int client)
{
	return t.clients[client].progress_ns / (10 * ACCELQ_MS);
}

TEST(a_steady_reserved_frame_does_not_wait_even_for_another_user)
{
	/* The camera is a little slower than its reservation says. */
	RUN(10 * SECOND, FLOOD(128, 1),
	    { .priority = 128,
	      .user = 2,
	      FRAME,
	      .period_us = 33367,
	      .reserved = { 33333, 33333, 4500 } });
	EXPECT_EQ(0ULL, t.clients[1].worst_wait_ns);
	EXPECT_GT(permille(0), 840U);
}

TEST(a_stream_recovers_from_one_late_frame)
{
	for (unsigned int late_us = 1000; late_us < 25000; late_us += 3000) {
		RUN(10 * SECOND, FLOOD(255, 1),
		    { .priority = 128,
		      .user = 1,
		      FRAME,
		      .period_us = 33333,
		      .late_us = late_us,
		      .depth = 2,
		      .reserved = { 33333, 33333, 4500 } },
		    { .priority = 128,
		      .user = 1,
		      .num_calls = 2,
		      .call_us = 250,
		      .period_us = 10000,
		      .reserved = { 10000, 4000, 600 } });
		EXPECT_LE(t.clients[1].overruns, 2U);
		EXPECT_LT(t.clients[1].worst_wait_ns, 1500 * ACCELQ_US);
	}
}

TEST(an_announced_job_does_not_wait)
{
	RUN(10 * SECOND, FLOOD(128, 1),
	    { .priority = 255,
	      .user = 2,
	      FRAME,
	      .period_us = 10000,
	      .jitter_us = 20000,
	      .notice_us = 1000 });
	EXPECT_EQ(0ULL, t.clients[1].worst_wait_ns);
}

TEST(a_frame_that_jitters_waits_for_one_call)
{
	RUN(10 * SECOND, FLOOD(128, 1),
	    { .priority = 128,
	      .user = 1,
	      FRAME,
	      .period_us = 33333,
	      .jitter_us = 2000,
	      .reserved = { 33333, 33333, 4500 } });
	EXPECT_LE(t.clients[1].worst_wait_ns, 300 * ACCELQ_US);
}

TEST(a_later_stage_runs_before_all_priorities_however_long_the_cpu_took)
{
	for (unsigned int gap_us = 100; gap_us < 20000; gap_us *= 3) {
		RUN(10 * SECOND, FLOOD(255, 1),
		    { .user = 1,
		      FRAME,
		      .period_us = 33333,
		      .stages = 2,
		      .gap_us = gap_us,
		      .reserved = { 33333, 33333, 9000 } });
		EXPECT_EQ(0U, t.clients[1].overruns);
		EXPECT_LE(t.clients[1].worst_wait_ns, 300 * ACCELQ_US);
	}
}

/* The gaps between the two streams' frames are too short for one of these calls. */
TEST(making_way_starves_no_job_with_long_calls)
{
	RUN(10 * SECOND,
	    { .priority = 128, .user = 1, .num_calls = 4, .call_us = 1900, .depth = 2 },
	    { .user = 1,
	      .num_calls = 1,
	      .call_us = 500,
	      .period_us = 4000,
	      .reserved = { 4000, 4000, 500 } },
	    { .user = 1,
	      .num_calls = 1,
	      .call_us = 500,
	      .period_us = 4000,
	      .phase_us = 2000,
	      .reserved = { 4000, 4000, 500 } });
	EXPECT_GE(permille(0), 30U);
}

TEST(an_overrun_gets_no_more_than_its_budget_beside_higher_priorities)
{
	RUN(10 * SECOND, FLOOD(255, 1),
	    { .priority = 128, .user = 1, FRAME, .depth = 2, .reserved = { 10000, 10000, 1000 } });
	EXPECT_LE(permille(1), 101U);
	EXPECT_GE(permille(1), 70U);
}

TEST(an_overrun_by_one_long_call_is_repaid)
{
	RUN(10 * SECOND, FLOOD(255, 1),
	    { .user = 1, .num_calls = 1, .call_us = 1900, .reserved = { 10000, 10000, 200 } });
	EXPECT_LE(permille(1), 21U);
}

/* Each job costs two clearings, so the budget is enough for four. Catching up adds a 32nd. */
TEST(many_short_jobs_pay_for_their_switches)
{
	RUN(10 * SECOND, FLOOD(255, 1),
	    { .user = 2,
	      .num_calls = 1,
	      .call_us = 50,
	      .phase_us = 100,
	      .reserved = { 10000, 10000, 2000 } },
	    { .user = 3,
	      .num_calls = 1,
	      .call_us = 50,
	      .period_us = 100000,
	      .reserved = { 100000, 100000, 50 } });
	EXPECT_LE(t.clients[1].ended, 4 * (1001U + 1000 / 32));
}

/* The flood's starts take anything from a twentieth of their bounds, so predictions mislead. */
TEST(no_deadline_rests_on_a_prediction)
{
	RUN(10 * SECOND,
	    { .priority = 128, .user = 1, .num_calls = 76, .call_us = 250, .least = 5, .depth = 2 },
	    { .user = 1, FRAME, .period_us = 20000, .reserved = { 20000, 6300, 4000 } });
	EXPECT_LE(t.clients[1].worst_response_ns, 6300 * ACCELQ_US);
}

TEST(starved_work_gets_the_floor)
{
	static const unsigned int runaways[] = { 128, 254, 255 };

	for (unsigned int i = 0; i < ARRAY_SIZE(runaways); i++) {
		RUN(10 * SECOND, FLOOD(runaways[i], 1), FLOOD(0, 2));
		EXPECT_GE(permille(1), 40U);
		EXPECT_LE(permille(1), 55U);

		/* A process that waits for each short job is not there when its last one ends. */
		RUN(10 * SECOND, { .priority = runaways[i], .user = 1, FRAME, .depth = 2 },
		    { .user = 1, .num_calls = 1, .call_us = 400, .phase_us = 20 });
		EXPECT_GE(permille(1), 40U);

		/* One job of this process between two of the runaway's would be far too little. */
		RUN(10 * SECOND, { .priority = runaways[i], .user = 1, FRAME, .depth = 2 },
		    { .user = 1, .num_calls = 1, .call_us = 50, .phase_us = 5 });
		EXPECT_GE(permille(1), 40U);
		EXPECT_GE(permille(0), 940U);
	}
}

TEST(starved_priorities_share_the_floor)
{
	RUN(10 * SECOND, FLOOD(255, 1), FLOOD(254, 1), FLOOD(128, 1), FLOOD(0, 1));
	for (unsigned int i = 1; i < 4; i++)
		EXPECT_GE(permille(i), 8U);
	EXPECT_GE(permille(0), 940U);
}

/* The gaps are too short to clear the banks and restore a job. */
TEST(the_floor_makes_progress_between_short_gaps)
{
	RUN(10 * SECOND,
	    { .priority = 255, .user = 1, .num_calls = 1, .call_us = 200, .phase_us = 290 },
	    { .priority = 128, .user = 2, FRAME, .depth = 2 });
	EXPECT_GE(permille(1), 35U);
}

TEST(an_urgent_client_that_leaves_idle_time_never_notices_the_floor)
{
	RUN(10 * SECOND, FLOOD(128, 1), FLOOD(0, 1),
	    { .priority = 255, .user = 1, FRAME, .period_us = 5000, .jitter_us = 5000 });
	EXPECT_GE(permille(1), 20U);
	EXPECT_LE(t.clients[2].worst_wait_ns, 300 * ACCELQ_US);
}

TEST(users_share_evenly_however_many_processes_they_have)
{
	RUN(10 * SECOND, FLOOD(128, 1), FLOOD(128, 2), FLOOD(128, 2), FLOOD(128, 2));
	EXPECT_GE(permille(0), 490U);
	for (unsigned int i = 1; i < 4; i++)
		EXPECT_GE(permille(i), 160U);
}

TEST(a_loop_of_short_jobs_gets_its_share_beside_long_ones)
{
	for (unsigned int user = 1; user <= 2; user++) {
		RUN(10 * SECOND, FLOOD(128, 1),
		    { .priority = 128,
		      .user = user,
		      .num_calls = 1,
		      .call_us = 160,
		      .phase_us = 10 });
		EXPECT_GE(permille(0), 470U);
		EXPECT_GE(permille(1), 430U);
	}
}

TEST(a_newcomer_does_not_wait_for_a_strangers_debt)
{
	for (unsigned int user = 1; user <= 2; user++) {
		/* The stranger runs one job of 190 ms. The newcomer's queue opens after that. */
		struct accelq_share share;
		struct accelq_group group;

		RUN(190 * ACCELQ_MS, { .priority = 128,
				       .user = 1,
				       .num_calls = 100,
				       .call_us = 1900,
				       .period_us = 200000 });
		accelq_policy_group_init(&t.policy, &group, 128, user);
		accelq_policy_share_init(&t.policy, &share, user == 1 ? t.groups : &group);
		EXPECT_LE(share.cores[0].entity.used_ns, 20 * ACCELQ_MS);
		EXPECT_EQ(user == 1 ? 190 : 0, group.cores[0].entity.used_ns / ACCELQ_MS);
	}
}

TEST_HARNESS_MAIN
