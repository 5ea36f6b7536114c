// SPDX-License-Identifier: MIT
/* The process that runs one model for accelq perf. */
#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "tools/perf/perf.h"

#define LONGEST_SLEEP_NS 200000000

struct worker {
	struct workload *workload;
	struct accelq_job *job;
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
static void record(struct workload *w, const struct accelq_job_stats *stats, uint64_t arrival)
{
	uint64_t now = now_ns(), total = now - arrival, parts[PARTS] = { [PART_TOTAL] = total };
	uint64_t left = MIN(stats->end_ns - stats->submit_ns, total);
	struct tally *tally = w->tally;

	parts[PART_RUNNING] = MIN(stats->run_ns, left);
	left -= parts[PART_RUNNING];
	parts[PART_WAITING] = MIN(stats->start_ns - stats->submit_ns, left);
	left -= parts[PART_WAITING];
	parts[PART_PREEMPTED] = stats->preemptions ? left : 0;
	parts[PART_REST] =
		total - parts[PART_WAITING] - parts[PART_RUNNING] - parts[PART_PREEMPTED];
	for (int p = 0; p < PARTS; p++)
		histogram_add(&tally->parts[p], parts[p]);

	tally->late += w->deadline_ms && total > w->deadline_ms * 1e6;
	tally->preemptions += stats->preemptions;
	tally->in_time += now <= tally->end_ns;
	tally->completed++;
}

static uint64_t arrival_of(const struct workload *w, uint64_t frame)
{
	return w->tally->begin_ns + llround(frame * 1e9 / w->rate);
}

/* Returns when the frame that this thread is to take arrived, or 0 at the end. */
static uint64_t await_frame(struct workload *w)
{
	struct tally *tally = w->tally;
	uint64_t now = now_ns();

	if (!w->rate)
		return now < tally->end_ns ? now : 0;

	for (;;) {
		uint64_t frame = tally->next_frame++, arrival = arrival_of(w, frame);

		if (arrival >= tally->end_ns)
			return 0;
		if (now >= arrival_of(w, frame + 1)) {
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
	struct workload *w = worker->workload;
	uint64_t arrival;

	while ((arrival = await_frame(w))) {
		w->tally->submitted++;
		must(accelq_job_run(worker->job));
		record(w, accelq_job_stats(worker->job), arrival);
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

void worker_main(struct workload *w)
{
	struct worker *workers = must_alloc(w->threads, sizeof(*workers));
	struct sched_param fifo = { .sched_priority = w->fifo };
	char byte = 0;

	/* The command decides when to stop, and nothing outlives it. */
	signal(SIGINT, SIG_IGN);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	prctl(PR_SET_NAME, w->name);
	prctl(PR_SET_TIMERSLACK, 1);

	session_open(&w->session);
	w->tally->priority = w->session.priority;
	w->tally->cores = w->session.cores;
	for (unsigned int i = 0; i < w->threads; i++)
		workers[i] = (struct worker){ .workload = w, .job = make_job(&w->session) };
	for (unsigned int i = 0; i < w->threads && warm_up(workers[i].job); i++)
		;
	if (w->fifo && sched_setscheduler(0, SCHED_FIFO, &fifo))
		fail(EXIT_FAILURE, "%s cannot have SCHED_FIFO: %m", w->name);
	if (write(w->socket, &byte, 1) != 1 || read(w->socket, &byte, 1) != 1)
		exit(EXIT_FAILURE);

	fail_context = w->name;
	sleep_until(w->tally->begin_ns);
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
