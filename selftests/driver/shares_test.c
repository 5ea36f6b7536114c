// SPDX-License-Identifier: GPL-2.0-only
/*
 * Processes of equal priority get equal time. Their jobs are all queued behind held cores, which
 * then run free. Run this with --timed: on the host's clock a stall is charged to some job.
 */
#include <sys/param.h>

#include "selftests/harness/rig/fixtures.h"
#include "selftests/harness/rig/trace.h"

/* Of each process, in jobs of the longer networks for each core. */
#define BACKLOG 12
#define MAX_JOBS (BACKLOG * ACCELQ_MAX_CORES * 8)

/* Each has a network of its own, by which the record shows whose a start is. */
struct contender {
	struct client *client;
	enum net net;
	struct job *jobs[MAX_JOBS];
	unsigned int count, started;
	uint64_t used_ns;
};

/* Spreads @count jobs over @queues new queues. */
static void add_jobs(struct contender *who, unsigned int queues, unsigned int count)
{
	who->client = who->client ?: client_spawn(NULL);
	for (; queues; count -= count / queues--) {
		struct queue *queue = client_queue(who->client, NORMAL, 0);

		for (unsigned int i = 0; i < count / queues; i++)
			who->jobs[who->count++] = queue_job(queue, who->net);
	}
}

static void submit_all(struct contender *who)
{
	for (unsigned int i = 0; i < who->count; i++)
		job_submit(who->jobs[i]);
}

static void wait_all(struct __test_metadata *_metadata, struct contender *who)
{
	for (unsigned int i = 0; i < who->count; i++)
		ASSERT_TRUE(job_succeeds(who->jobs[i]));
}

/* Until the core's next start, which is what the job costs the others. */
static uint64_t time_taken(const struct start_record *start, const struct start_record *end)
{
	for (const struct start_record *next = start + 1; next < end; next++) {
		if (next->core == start->core)
			return next->start_ns - start->start_ns;
	}
	return start->end_ns - start->start_ns;
}

/* Compares the time used until the first of the two has no job left waiting. */
static void contend(struct __test_metadata *_metadata, struct contender *a, struct contender *b)
{
	struct contender blocker = { .net = NET_C };
	const struct start_record *start, *end;
	uint64_t first, longest_ns = 0;

	board_hold(rig->board, BOARD_ALL_CORES);
	add_jobs(&blocker, 1, rig->cores);
	submit_all(&blocker);
	first = board_starts(rig->board);
	submit_all(a);
	submit_all(b);
	/* Jobs then last far longer than the driver takes between them. */
	board_set(rig->board, MOCK_CTL_SLOWDOWN, 10);
	board_hold(rig->board, 0);
	wait_all(_metadata, a);
	wait_all(_metadata, b);

	ASSERT_EQ(a->count + b->count, read_record(first, &start));
	for (end = start + a->count + b->count; a->started < a->count && b->started < b->count;
	     start++) {
		struct contender *who = record_has_code(start, rig->nets[a->net].whole) ? a : b;

		ASSERT_TRUE(record_has_code(start, rig->nets[who->net].whole));
		who->started++;
		who->used_ns += time_taken(start, end);
		longest_ns = MAX(longest_ns, time_taken(start, end));
	}
	TH_LOG("%u jobs in %llu us against %u in %llu us", a->started,
	       (unsigned long long)a->used_ns / 1000, b->started,
	       (unsigned long long)b->used_ns / 1000);
	/* A job is charged when it ends, so at either end each core may have one not paid for. */
	EXPECT_LE(MAX(a->used_ns, b->used_ns) - MIN(a->used_ns, b->used_ns),
		  2 * rig->cores * longest_ns);
}

TEST_F(held, even_whatever_the_size_of_the_jobs)
{
	struct contender large = { .net = NET_A }, small = { .net = NET_SHORT };

	add_jobs(&large, 1, BACKLOG * rig->cores);
	add_jobs(&small, 1, BACKLOG * rig->cores * 4);
	contend(_metadata, &large, &small);
}

TEST_F(held, even_whatever_the_number_of_jobs_and_queues)
{
	struct contender many = { .net = NET_A }, few = { .net = NET_B };

	add_jobs(&many, 6, BACKLOG * rig->cores * 2);
	add_jobs(&few, 1, BACKLOG * rig->cores);
	contend(_metadata, &many, &few);
}

TEST_F(held, even_whatever_the_number_of_open_files)
{
	struct contender many = { .net = NET_A }, one = { .net = NET_B };

	for (int file = 0; file < 4; file++) {
		if (file)
			client_open_file(many.client);
		add_jobs(&many, 1, BACKLOG * rig->cores / 4);
	}
	add_jobs(&one, 1, BACKLOG * rig->cores);
	contend(_metadata, &many, &one);
}

TEST_F(held, a_user_gains_nothing_by_having_more_processes)
{
	struct contender many = { .net = NET_A }, one = { .net = NET_B },
			 blocker = { .net = NET_C };
	unsigned int ahead = 0;

	for (int process = 0; process < 3; process++) {
		many.client = client_spawn(&(struct identity){ .uid = 1000 });
		add_jobs(&many, 1, 4 * rig->cores);
	}
	one.client = client_spawn(&(struct identity){ .uid = 1001 });
	add_jobs(&one, 1, 4 * rig->cores);
	add_jobs(&blocker, 1, rig->cores);
	submit_all(&blocker);
	submit_all(&many);
	submit_all(&one);
	board_set(rig->board, MOCK_CTL_SLOWDOWN, 10);
	board_hold(rig->board, 0);
	wait_all(_metadata, &many);
	wait_all(_metadata, &one);

	/* With a share for each process, three times as many would start first. */
	for (unsigned int i = 0; i < many.count; i++)
		ahead += many.jobs[i]->stats.start_ns < one.jobs[one.count - 1]->stats.start_ns;
	EXPECT_LE(ahead, 2 * one.count);
}

TEST_F(held, idle_time_earns_no_credit)
{
	struct contender busy = { .net = NET_A }, idle = { .net = NET_B };

	add_jobs(&busy, 1, BACKLOG * rig->cores);
	add_jobs(&idle, 1, BACKLOG * rig->cores);
	board_set(rig->board, MOCK_CTL_SLOWDOWN, 10);
	board_hold(rig->board, 0);
	job_submit(idle.jobs[0]);
	ASSERT_TRUE(job_succeeds(idle.jobs[0]));
	submit_all(&busy);
	wait_all(_metadata, &busy);
	contend(_metadata, &busy, &idle);
}

TEST_HARNESS_MAIN
