// SPDX-License-Identifier: MIT
/* The process that runs one model for accelq perf. */
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "libsched/command.h"
#include "tools/perf/perf.h"

#define LONGEST_SLEEP_NS 200000000

struct worker {
	const struct runner *runner;
	struct accelq_job *jobs[MAX_STAGES];
	size_t num_jobs;
	pthread_t thread;
};

static void histogram_add(struct histogram *histogram, uint64_t ns)
{
	int shift = MAX(63 - __builtin_clzll(ns | 1) - HISTOGRAM_BITS, 0);
	uint64_t max = histogram->max;

	while (ns > max && !atomic_compare_exchange_weak(&histogram->max, &max, ns))
		;
	histogram->buckets[((uint64_t)shift << HISTOGRAM_BITS) + (ns >> shift)]++;
}

uint64_t histogram_percentile(const struct histogram *histogram, unsigned int percent)
{
	uint64_t count = 0, seen = 0;

	for (int i = 0; i < HISTOGRAM_BUCKETS; i++)
		count += histogram->buckets[i];
	for (int i = 0; i < HISTOGRAM_BUCKETS; i++) {
		int shift = MAX((i >> HISTOGRAM_BITS) - 1, 0);
		uint64_t last = (((uint64_t)i - (shift << HISTOGRAM_BITS) + 1) << shift) - 1;

		seen += histogram->buckets[i];
		if (seen * 100 >= count * percent)
			return MIN(last, histogram->max);
	}
	return histogram->max;
}

/*
 * A core may clear its banks for a job before the job's first start, and that time counts as
 * running, not as waiting. A graph's job also spends time on the CPU between its start and its end.
 */
static void add_parts(uint64_t *parts, const struct accelq_job_stats *stats)
{
	uint64_t left = MIN(stats->end_ns - stats->submit_ns, parts[PART_REST]);
	uint64_t running = MIN(stats->run_ns, left);
	uint64_t waiting = MIN(stats->start_ns - stats->submit_ns, left - running);
	uint64_t preempted = stats->preemptions ? left - running - waiting : 0;

	parts[PART_RUNNING] += running;
	parts[PART_WAITING] += waiting;
	parts[PART_PREEMPTED] += preempted;
	parts[PART_REST] -= running + waiting + preempted;
}

static void record(const struct worker *worker, uint64_t arrival)
{
	uint64_t now = now_ns(), total = now - arrival;
	uint64_t parts[PARTS] = { [PART_TOTAL] = total, [PART_REST] = total };
	const struct workload *w = worker->runner->workload;
	struct tally *tally = worker->runner->tally;
	bool overran = false;

	for (size_t i = 0; i < worker->num_jobs; i++) {
		const struct accelq_job_stats *stats = accelq_job_stats(worker->jobs[i]);

		add_parts(parts, stats);
		overran |= stats->overran;
		tally->preemptions += stats->preemptions;
	}
	for (int p = 0; p < PARTS; p++)
		histogram_add(&tally->parts[p], parts[p]);

	tally->late += w->deadline_ms && total > w->deadline_ms * 1e6;
	tally->overruns += overran;
	tally->in_time += now <= tally->end_ns;
	tally->completed++;
}

/* Returns when the frame that this thread is to take arrived, or 0 at the end. */
static uint64_t await_frame(const struct runner *r)
{
	struct tally *tally = r->tally;
	uint64_t now = now_ns();

	if (!r->workload->rate)
		return now < tally->end_ns ? now : 0;

	for (;;) {
		uint64_t frame = tally->next_frame++, arrival = arrival_of(r, frame);

		if (arrival >= tally->end_ns)
			return 0;
		if (now >= arrival_of(r, frame + 1)) {
			tally->dropped++;
			continue;
		}
		for (; now < arrival && arrival < tally->end_ns; now = now_ns())
			sleep_until(MIN(arrival, now + LONGEST_SLEEP_NS));
		return arrival < tally->end_ns ? arrival : 0;
	}
}

static void *run_frames(void *data)
{
	struct worker *worker = data;
	uint64_t arrival;

	while ((arrival = await_frame(worker->runner))) {
		worker->runner->tally->submitted++;
		for (size_t i = 0; i < worker->num_jobs; i++)
			must(accelq_job_run(worker->jobs[i]));
		record(worker, arrival);
	}
	return NULL;
}

/* A tensor that the CPU has touched is synced in each run, as an application's would be. */
static struct accelq_job *make_job(const struct session *session)
{
	struct accelq_tensor *tensor;
	struct accelq_job *job;

	must(accelq_job_create(session->model, session->queue, &job));
	for (unsigned int k = 0; (tensor = accelq_job_input(job, k)); k++)
		accelq_tensor_data(tensor);
	for (unsigned int k = 0; (tensor = accelq_job_output(job, k)); k++)
		accelq_tensor_data(tensor);
	return job;
}

/* Returns false if other processes starve the job, which the measurement then shows. */
static bool warm_up(struct accelq_job *job)
{
	int err;

	must(accelq_job_submit(job));
	err = accelq_job_wait(job, PERF_GRACE_NS);
	if (err != -ETIME)
		return !must(err);
	must(accelq_job_cancel(job));
	err = accelq_job_wait(job, ACCELQ_FOREVER);
	must(err == -ECANCELED ? 0 : err);
	return false;
}

/* Each run of a reserved job takes one period's budget, and the first frame needs its own. */
static void warm_up_all(const struct worker *workers, unsigned int count)
{
	uint64_t period_ns = workers->runner->tally->granted.period_us * 1000ULL;

	for (const struct worker *worker = workers; worker < workers + count; worker++) {
		for (size_t i = 0; i < worker->num_jobs; i++)
			if (!warm_up(worker->jobs[i]))
				return;
		sleep_until(now_ns() + period_ns);
	}
}

/* Loads a stage's model, and gives each thread a job for it. */
static void add_stage(const struct runner *r, const struct stage *stage, struct worker *workers)
{
	struct session session = r->workload->session;
	const struct accelq_reservation *granted;

	session.model_options.subgraph = stage->subgraph;
	session.model_options.reservation = stage->reservation;
	session_open(&session);
	r->tally->priority = session.priority;
	r->tally->cores = session.cores;
	granted = session.queue ? accelq_queue_reservation(session.queue) : NULL;
	if (granted) {
		r->tally->granted.period_us = granted->period_us;
		r->tally->granted.deadline_us += granted->deadline_us;
		r->tally->granted.budget_us += granted->budget_us;
	}
	for (struct worker *worker = workers; worker < workers + r->workload->threads; worker++) {
		worker->runner = r;
		worker->jobs[worker->num_jobs++] = make_job(&session);
	}
	session_close(&session);
}

static void add_stages(const struct runner *r, const struct board *board, struct worker *workers)
{
	struct model_file *file = r->workload->chained ? workload_read_model(r->workload) : NULL;
	struct stage stages[MAX_STAGES];
	size_t count = workload_stages(r->workload, file, board, stages);

	accelq_private_file_free(file);
	for (size_t i = 0; i < count; i++)
		add_stage(r, &stages[i], workers);
}

void worker_main(const struct runner *r, const struct board *board)
{
	const struct workload *w = r->workload;
	struct worker *workers = must_alloc(w->threads, sizeof(*workers));
	struct sched_param fifo = { .sched_priority = w->fifo };
	char byte = 0;

	/* The command decides when to stop, and nothing outlives it. */
	signal(SIGINT, SIG_IGN);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	prctl(PR_SET_NAME, w->name);
	prctl(PR_SET_TIMERSLACK, 1);

	fail_context = w->name;
	add_stages(r, board, workers);
	warm_up_all(workers, w->threads);
	if (w->fifo && sched_setscheduler(0, SCHED_FIFO, &fifo))
		fail(EXIT_FAILURE,
		     "cannot use SCHED_FIFO, which needs CAP_SYS_NICE or a high enough RLIMIT_RTPRIO: %m");
	if (write(r->socket, &byte, 1) != 1 || read(r->socket, &byte, 1) != 1)
		exit(EXIT_FAILURE);

	sleep_until(r->tally->begin_ns);
	for (unsigned int i = 1; i < w->threads; i++) {
		errno = pthread_create(&workers[i].thread, NULL, run_frames, &workers[i]);
		if (errno)
			fail(EXIT_FAILURE, "cannot start a thread: %m");
	}
	run_frames(workers);
	for (unsigned int i = 1; i < w->threads; i++)
		pthread_join(workers[i].thread, NULL);
	exit(EXIT_SUCCESS);
}
