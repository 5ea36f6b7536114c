// SPDX-License-Identifier: GPL-2.0-only
/* Seeded sets of reserved streams: how many the driver admits, and whether it keeps its word. */
#include <err.h>
#include <errno.h>
#include <math.h>
#include <sched.h>
#include <stdlib.h>

#include "bench.h"

#define MIN_STREAMS 2
#define MAX_STREAMS 8
#define MIN_PERIOD_US 5000
#define MAX_PERIOD_US 200000

/* A default budget comes from a timed run, so it varies. Streams draw from this many. */
#define BUDGETS 8

#define ADMISSION_SETS 200
#define ADMISSION_LOAD 0.75

#define SET_NS 600000000
/* A set begins as too much for the device, and its periods grow by this factor until it fits. */
#define STRETCH 1.03

/* A stream's load is one of these two over its period. */
enum load_by {
	BY_BUDGET,
	BY_RUN_TIME,
};

struct model {
	struct accelq_model *loaded;
	uid_t user;
	double run_us; /* uncut, on an idle device */
	uint32_t budgets_us[BUDGETS];
};

struct pool {
	struct model *models;
	unsigned int count;
};

struct stream {
	const struct model *model;
	double period_us, deadline_us;
	uint32_t budget_us;
	struct accelq_queue *queue;
	/* The frames take turns on two jobs, so that a late one does not hold up the next. */
	struct accelq_job *jobs[2];
	uint64_t submitted_ns[2];
	uint64_t next_ns;
	unsigned int frames;
	bool sporadic;
};

struct set {
	struct stream streams[MAX_STREAMS];
	unsigned int count;
};

struct tally {
	unsigned int frames, misses;
	double worst; /* of a frame's response time over its deadline */
};

#define for_each_stream(s, set) \
	for (struct stream * (s) = (set)->streams; (s) < (set)->streams + (set)->count; (s)++)

static void time_model(struct model *model)
{
	struct accelq_reservation rare = { .period_us = MAX_PERIOD_US };
	const int runs = 20;
	struct accelq_queue *queue;
	struct accelq_job *job;

	check(accelq_job_create(model->loaded, NULL, &job));
	check(accelq_job_run(job));
	for (int i = 0; i < runs; i++) {
		check(accelq_job_run(job));
		model->run_us += (double)accelq_job_stats(job)->run_ns / 1e3 / runs;
	}
	accelq_job_free(job);

	for (int i = 0; i < BUDGETS; i++) {
		check(accelq_queue_reserve(model->loaded, &rare, &queue));
		model->budgets_us[i] = accelq_queue_reservation(queue)->budget_us;
		accelq_queue_free(queue);
	}
}

/* With two users, the models belong to each in turn. */
static struct pool load_pool(const struct setup *setup)
{
	struct pool pool = { must_alloc(setup->num_files, sizeof(*pool.models)), setup->num_files };

	srand48(1);
	set_policy(SCHED_FIFO);
	allow_preempting();
	for (unsigned int i = 0; i < pool.count; i++) {
		struct model *model = &pool.models[i];

		model->user = FIRST_USER + (setup->two_users ? i % 2 : 0);
		become_user(model->user);
		check(accelq_model_load(open_device(), setup->files[i], NULL, &model->loaded));
		time_model(model);
	}
	return pool;
}

static unsigned int draw_count(void)
{
	return MIN_STREAMS + lrand48() % (MAX_STREAMS - MIN_STREAMS + 1);
}

/* Draws models, and periods at which they take @load cores. Every split is equally likely. */
static struct set draw_set(const struct pool *pool, unsigned int count, double load,
			   enum load_by by)
{
	struct set set = { .count = count };

	for_each_stream(s, &set) {
		double rest = --count ? load * pow(drand48(), 1.0 / count) : 0;

		s->model = &pool->models[lrand48() % pool->count];
		s->budget_us = s->model->budgets_us[lrand48() % BUDGETS];
		s->period_us = (by == BY_BUDGET ? s->budget_us : s->model->run_us) / (load - rest);
		s->deadline_us = s->period_us;
		load = rest;
	}
	return set;
}

static void release_set(struct set *set)
{
	for_each_stream(s, set) {
		accelq_job_free(s->jobs[0]);
		accelq_job_free(s->jobs[1]);
		accelq_queue_free(s->queue);
		s->queue = NULL;
	}
}

/* Asks for each stream's reservation, and keeps all of them or none. */
static bool reserve_set(struct set *set)
{
	for_each_stream(s, set) {
		struct accelq_reservation wanted = { .period_us = (uint32_t)s->period_us,
						     .deadline_us = (uint32_t)s->deadline_us,
						     .budget_us = s->budget_us };
		int ret = -EBUSY;

		become_user(s->model->user);
		if (wanted.deadline_us >= wanted.budget_us)
			ret = accelq_queue_reserve(s->model->loaded, &wanted, &s->queue);
		if (ret == -EBUSY) {
			release_set(set);
			return false;
		}
		check(ret);
	}
	return true;
}

static bool has_usual_periods(struct set *set)
{
	for_each_stream(s, set)
		if (s->period_us < MIN_PERIOD_US || s->period_us > MAX_PERIOD_US)
			return false;
	return true;
}

static double share_admitted(const struct pool *pool, enum load_by by)
{
	unsigned int admitted = 0;

	for (int i = 0; i < ADMISSION_SETS; i++) {
		unsigned int count = draw_count();
		struct set set;

		do {
			set = draw_set(pool, count, ADMISSION_LOAD, by);
		} while (!has_usual_periods(&set));
		admitted += reserve_set(&set);
		release_set(&set);
	}
	return (double)admitted / ADMISSION_SETS;
}

void bench_admitted(const struct setup *setup)
{
	struct pool pool = load_pool(setup);

	report("by_budget", share_admitted(&pool, BY_BUDGET), NULL);
	report("by_run_time", share_admitted(&pool, BY_RUN_TIME), NULL);
}

/* Returns a set that is only just admitted. Half of its deadlines are short of the period. */
static struct set reserve_tight_set(const struct pool *pool, unsigned int cores)
{
	unsigned int count = draw_count();
	struct set set = draw_set(pool, count, 0.9 * fmin(cores, count), BY_BUDGET);

	for_each_stream(s, &set) {
		s->period_us = fmax(fmin(s->period_us, MAX_PERIOD_US), s->budget_us);
		s->deadline_us = s->period_us * fmin(1, 0.5 + drand48());
		s->sporadic = lrand48() % 2;
	}
	while (!reserve_set(&set)) {
		for_each_stream(s, &set) {
			s->period_us *= STRETCH;
			s->deadline_us *= STRETCH;
		}
	}
	return set;
}

/* The deadline counts from the program's own clock, before the submission. */
static void judge_frame(struct stream *s, unsigned int turn, struct tally *tally)
{
	const struct accelq_job_stats *stats = accelq_job_stats(s->jobs[turn]);
	double response;

	if (!s->submitted_ns[turn])
		return;

	check(accelq_job_wait(s->jobs[turn], ACCELQ_FOREVER));
	response = (double)(stats->end_ns - s->submitted_ns[turn]) / 1e3 / s->deadline_us;
	tally->frames++;
	tally->misses += response > 1 || stats->missed;
	tally->worst = fmax(tally->worst, response);
}

static void submit_frame(struct stream *s, struct tally *tally)
{
	unsigned int turn = s->frames++ % 2;

	sleep_until(s->next_ns);
	judge_frame(s, turn, tally);
	s->submitted_ns[turn] = now_ns();
	check(accelq_job_submit(s->jobs[turn]));
	s->next_ns += (uint64_t)(s->period_us * 1e3 * (s->sporadic ? 1 + drand48() / 10 : 1));
}

/* All streams begin at the same moment, which is the worst case. */
static void run_set(struct set *set, struct tally *tally)
{
	uint64_t begin_ns;

	for_each_stream(s, set) {
		become_user(s->model->user);
		check(accelq_job_create(s->model->loaded, s->queue, &s->jobs[0]));
		check(accelq_job_create(s->model->loaded, s->queue, &s->jobs[1]));
	}
	begin_ns = now_ns() + lrand48() % 5000000;
	for_each_stream(s, set)
		s->next_ns = begin_ns;

	for (;;) {
		struct stream *first = set->streams;

		for_each_stream(s, set)
			first = s->next_ns < first->next_ns ? s : first;
		if (first->next_ns > begin_ns + SET_NS)
			break;
		submit_frame(first, tally);
	}
	for_each_stream(s, set) {
		judge_frame(s, 0, tally);
		judge_frame(s, 1, tally);
	}
}

/* Each is a user of its own. The long calls are at 255 too, or they would hardly ever run. */
static void start_rivals(const struct setup *setup, unsigned int cores, pid_t rivals[3])
{
	const struct accelq_reservation too_little = { .period_us = 20000, .budget_us = 1000 };
	struct flood flood = { .path = setup->files[0],
			       .call_us = setup->call_us,
			       .depth = 2 * cores };
	struct accelq_device_info info;

	flood.user = FIRST_USER + 2;
	flood.reservation = &too_little;
	rivals[0] = start_flood(&flood);

	flood.user++;
	flood.reservation = NULL;
	flood.runaway = true;
	rivals[1] = start_flood(&flood);

	check(accelq_device_info(open_device(), &info));
	flood.user++;
	flood.call_us = info.call_limit_us;
	rivals[2] = start_flood(&flood);
}

void bench_misses(const struct setup *setup)
{
	unsigned int cores = board_get(board, MOCK_CTL_CORES);
	struct pool pool = load_pool(setup);
	struct tally tally = {};
	pid_t rivals[3];

	start_rivals(setup, cores, rivals);
	for (unsigned int i = 0; i < setup->sets; i++) {
		struct set set = reserve_tight_set(&pool, cores);

		run_set(&set, &tally);
		release_set(&set);
	}
	become_user(0);
	for (size_t i = 0; i < ARRAY_SIZE(rivals); i++)
		stop(rivals[i]);
	report("frames", tally.frames, NULL);
	report("misses", tally.misses, NULL);
	report("worst", tally.worst, NULL);
}
