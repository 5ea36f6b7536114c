// SPDX-License-Identifier: GPL-2.0-only
#include <accelq.h>
#include <err.h>
#include <liburing.h>
#include <math.h>
#include <poll.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#include "selftests/harness/lib/random.h"
#include "selftests/driver/stress/havoc.h"
#include "selftests/driver/stress/worker.h"

#define POISON 0x7f
#define RESERVING_WORKERS 8
#define MAX_PERIOD_US 64000

struct run {
	struct worker *worker;
	struct accelq_job *job;
	atomic_bool pending;
	/* What excuses a failure. */
	bool cancelled, has_deadline;
	const struct run *waits_for;
	int status;
};

struct worker {
	struct ledger *ledger;
	atomic_int *in_flight;
	uint64_t random;
	unsigned int priority, epoch;
	bool reserves;
	struct io_uring ring;
	bool has_uring_cmd;
	sem_t called;

	struct accelq_device *device;
	const struct netgen_model *net;
	bool graph, preempts;
	uint64_t period_ns; /* 0 without a reservation */
	atomic_bool device_gone;
	unsigned int n;
	struct run runs[MAX_IN_FLIGHT];
	struct accelq_job *jobs[MAX_IN_FLIGHT];
};

static bool one_in(struct worker *w, uint32_t n)
{
	return random_one_in(&w->random, n);
}

/* Returns whether a call succeeded. The only excuse is an unbind since the device was opened. */
static bool works(struct worker *w, int err)
{
	if (err >= 0)
		return true;
	if ((err != -ENODEV && err != -ENOENT && err != -EACCES) ||
	    (w->epoch % 2 == 0 && w->epoch == w->ledger->epoch))
		errx(1, "error %d: %s", err, accelq_error());
	w->device_gone = true;
	return false;
}

static const struct netgen_tensor *expected_output(const struct worker *w)
{
	return w->net->subgraphs[w->net->nr_subgraphs - 1].outputs;
}

static void check_output(struct run *run)
{
	const struct netgen_tensor *want = expected_output(run->worker);
	const void *got = accelq_tensor_data(accelq_job_output(run->job, 0));
	bool right = run->worker->graph || !memcmp(got, want->data, want->size);

	for (size_t i = 0; run->worker->graph && i < want->size; i++)
		right &= ((const float *)got)[i] == ldexpf(want->data[i], -want->fix_point);
	if (!right)
		errx(1, "a wrong output, after %u preemptions",
		     accelq_job_stats(run->job)->preemptions);
}

static enum outcome judge(struct run *run, int status)
{
	if (!status) {
		if (run->waits_for && run->waits_for->status)
			errx(1, "a job ran although its in-fence failed");
		check_output(run);
		return OUTCOME_RIGHT;
	}
	if (status == -ECANCELED && run->cancelled)
		return OUTCOME_CANCELLED;
	if (status == -ESTALE && run->has_deadline)
		return OUTCOME_EXPIRED;
	if (status == -EPIPE && run->waits_for && run->waits_for->status)
		return OUTCOME_FENCE_FAILED;
	/* The supervisor compares these with the mock's record. */
	if (status == -ETIMEDOUT)
		return OUTCOME_HUNG;
	works(run->worker, status);
	return OUTCOME_NO_DEVICE;
}

static void ended(struct run *run, int status)
{
	struct ledger *ledger = run->worker->ledger;

	if (!atomic_exchange(&run->pending, false))
		errx(1, "a job completed twice");
	run->status = status;
	ledger->outcomes[judge(run, status)]++;
	ledger->preemptions += status ? 0 : accelq_job_stats(run->job)->preemptions;
	ledger->overruns += status ? 0 : accelq_job_stats(run->job)->overran;
	--*run->worker->in_flight;
}

/* Spoils the last output, so that only this run can make it right. */
static void begin(struct run *run)
{
	struct accelq_tensor *output = accelq_job_output(run->job, 0);
	struct worker *w = run->worker;
	uint64_t deadline = havoc_now() + random_below(&w->random, 20000000);

	memset(accelq_tensor_data(output), POISON, accelq_tensor_info(output)->size);
	run->cancelled = false;
	run->waits_for = NULL;
	run->has_deadline = one_in(w, 30);
	accelq_job_set_expiry(run->job, run->has_deadline ? deadline : 0);
	accelq_job_set_order(run->job, random_below(&w->random, 3));
	run->pending = true;
	++*w->in_flight;
}

static bool accepted(struct run *run, int err)
{
	if (err)
		ended(run, err);
	return !err;
}

static void maybe_cancel(struct worker *w)
{
	struct run *run = &w->runs[random_below(&w->random, w->n)];

	if (!run->pending || !one_in(w, 16))
		return;
	usleep(random_below(&w->random, 5000));
	run->cancelled = true;
	works(w, accelq_job_cancel(run->job));
}

static void wait_for_each(struct worker *w)
{
	maybe_cancel(w);
	for (struct run *run = w->runs; run < w->runs + w->n; run++)
		if (run->pending)
			ended(run, accelq_job_wait(run->job, ACCELQ_FOREVER));
}

/* The ways to run a worker's jobs, once each */

static void one_by_one(struct worker *w)
{
	for (struct run *run = w->runs; run < w->runs + w->n; run++)
		ended(run, accelq_job_run(run->job));
}

static void as_a_batch(struct worker *w)
{
	works(w, accelq_job_submit_many(w->jobs, w->n));
	maybe_cancel(w);
	accelq_job_wait_all(w->jobs, w->n, ACCELQ_FOREVER);
	for (struct run *run = w->runs; run < w->runs + w->n; run++)
		ended(run, accelq_job_wait(run->job, 0));
}

static unsigned int submit_each(struct worker *w)
{
	unsigned int count = 0;

	for (struct run *run = w->runs; run < w->runs + w->n; run++)
		count += accepted(run, accelq_job_submit(run->job));
	return count;
}

static void all_at_once(struct worker *w)
{
	submit_each(w);
	wait_for_each(w);
}

static void by_polling(struct worker *w)
{
	struct pollfd fd = { .fd = accelq_device_fd(w->device), .events = POLLIN };
	unsigned int left = submit_each(w);
	struct accelq_job *job;

	maybe_cancel(w);
	while (left) {
		poll(&fd, 1, -1);
		for (; accelq_device_reap(w->device, &job, 1) > 0; left--)
			ended(accelq_job_data(job), accelq_job_wait(job, 0));
	}
}

static void called_back(struct accelq_job *job, int status)
{
	struct run *run = accelq_job_data(job);

	ended(run, status);
	sem_post(&run->worker->called);
}

static void by_callback(struct worker *w)
{
	unsigned int left;

	for (unsigned int i = 0; i < w->n; i++)
		works(w, accelq_job_set_callback(w->jobs[i], called_back));
	left = submit_each(w);
	maybe_cancel(w);
	while (left)
		left -= !sem_wait(&w->called);
	for (unsigned int i = 0; i < w->n; i++) {
		accelq_job_wait(w->jobs[i], ACCELQ_FOREVER);
		works(w, accelq_job_set_callback(w->jobs[i], NULL));
	}
}

static void through_own_ring(struct worker *w)
{
	struct io_uring_cqe *cqe;
	unsigned int left = 0;

	if (!w->has_uring_cmd) {
		one_by_one(w);
		return;
	}

	for (struct run *run = w->runs; run < w->runs + w->n; run++) {
		struct io_uring_sqe sqe;

		if (!accepted(run, accelq_job_prep_sqe(run->job, &sqe)))
			continue;
		io_uring_sqe_set_data(&sqe, run);
		*io_uring_get_sqe(&w->ring) = sqe;
		left++;
	}
	io_uring_submit(&w->ring);
	while (left) {
		struct run *run;

		if (io_uring_wait_cqe(&w->ring, &cqe))
			continue;
		run = io_uring_cqe_get_data(cqe);
		ended(run, accelq_job_complete(run->job, cqe->res));
		io_uring_cqe_seen(&w->ring, cqe);
		left--;
	}
}

static void as_a_fenced_chain(struct worker *w)
{
	int last = -1, next;

	for (struct run *run = w->runs; run < w->runs + w->n; run++) {
		/* An out-fence brings the driver's own deadline. */
		run->has_deadline = true;
		run->waits_for = last < 0 ? NULL : run - 1;
		if (!accepted(run, accelq_job_submit_fenced(run->job, &last, last >= 0, &next)))
			next = -1;
		close(last);
		last = next;
	}
	if (last >= 0)
		poll(&(struct pollfd){ .fd = last, .events = POLLIN }, 1, -1);
	close(last);
	wait_for_each(w);
}

static void sleep_until(uint64_t ns)
{
	clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
			&(struct timespec){ (time_t)(ns / 1000000000), (long)(ns % 1000000000) },
			NULL);
}

/* The job mostly comes as it was announced, and otherwise early or late. */
static void announce(struct worker *w)
{
	uint64_t submit_ns = havoc_now() + random_below(&w->random, 3000000);

	works(w, accelq_job_announce(w->jobs[0], submit_ns));
	w->ledger->announcements++;
	sleep_until(one_in(w, 4) ? havoc_now() + random_below(&w->random, 3000000) : submit_ns);
}

/* Urgent work that never paused would leave nothing to preempt. Some reserved work comes early. */
static void pause_after_round(struct worker *w)
{
	if (w->period_ns && !one_in(w, 8))
		sleep_until(roundup(havoc_now(), w->period_ns));
	else if (w->priority > ACCELQ_PRIORITY_DEFAULT)
		usleep(random_below(&w->random, 30000));
}

static void run_round(struct worker *w)
{
	/* A graph cannot take the last two. */
	static void (*const ways[])(struct worker *) = {
		one_by_one,  as_a_batch,       all_at_once,	  by_polling,
		by_callback, through_own_ring, as_a_fenced_chain,
	};

	if ((w->preempts || w->period_ns) && one_in(w, 4))
		announce(w);
	for (struct run *run = w->runs; run < w->runs + w->n; run++)
		begin(run);
	ways[random_below(&w->random, sizeof(ways) / sizeof(*ways) - 2 * w->graph)](w);
	if (*w->in_flight)
		errx(1, "%d jobs are unaccounted for", *w->in_flight);
	pause_after_round(w);
}

static bool make_job(struct worker *w, struct accelq_model *model, struct accelq_queue *queue)
{
	const struct netgen_tensor *input = w->net->subgraphs->inputs;
	struct run *run = &w->runs[w->n];

	*run = (struct run){ .worker = w };
	if (!works(w, accelq_job_create(model, queue, &run->job)))
		return false;
	w->jobs[w->n++] = run->job;
	accelq_job_set_data(run->job, run);
	return works(w,
		     accelq_tensor_write(accelq_job_input(run->job, 0), input->data, input->size));
}

/* The budget is measured, or else anything from far too little to more than a core has left. */
static bool reserve(struct worker *w, struct accelq_model *model, struct accelq_queue **queue)
{
	struct accelq_reservation wanted = { .period_us =
						     MAX_PERIOD_US >> random_below(&w->random, 4) };
	int status;

	wanted.deadline_us = wanted.period_us >> one_in(w, 4);
	if (!one_in(w, 4))
		wanted.budget_us = wanted.deadline_us >> 2 * random_below(&w->random, 4);
	status = accelq_queue_reserve(model, &wanted, queue);
	w->ledger->admitted += !status;
	w->ledger->not_admitted += status == -EBUSY;
	w->period_ns = status ? 0 : wanted.period_us * 1000ULL;
	/* The run that measures the budget may hang. */
	return status != -EBUSY && (wanted.budget_us || status != -ETIMEDOUT) && works(w, status);
}

static bool open_queue(struct worker *w, struct accelq_model *model, struct accelq_queue **queue)
{
	unsigned int cores = one_in(w, 2) ? 0 : random_below(&w->random, 1u << CORES);
	unsigned int priority = MIN(w->priority, ACCELQ_PRIORITY_CRITICAL - 2U * w->ledger->calm);

	w->preempts = priority >= ACCELQ_PRIORITY_URGENT;
	w->period_ns = 0;
	return w->reserves ? reserve(w, model, queue) :
			     works(w, accelq_queue_create(w->device, priority, cores, queue));
}

/* Reservations come and go more often than other queues. */
static bool session_goes_on(struct worker *w)
{
	if (w->device_gone || w->ledger->stop || !w->n)
		return false;
	if (w->priority >= ACCELQ_PRIORITY_URGENT && w->preempts == w->ledger->calm)
		return false;
	return !one_in(w, w->reserves ? 20 : 200);
}

/* Opens the device, loads a network, and runs it for a while. */
static void run_session(struct worker *w)
{
	const struct accelq_model_options options = {
		.flags = w->graph ? ACCELQ_MODEL_GRAPH : 0,
		.max_call_us = MAX_CALL_US << random_below(&w->random, 2),
	};
	unsigned int depth = 1 + random_below(&w->random, MAX_IN_FLIGHT);
	struct accelq_model *model = NULL;
	struct accelq_queue *queue = NULL;

	if (works(w, accelq_model_load_memory(w->device, w->net->xmodel, w->net->xmodel_size,
					      &options, &model)) &&
	    open_queue(w, model, &queue))
		while (w->n < depth && make_job(w, model, queue))
			;
	while (session_goes_on(w))
		run_round(w);
	while (w->n)
		accelq_job_free(w->jobs[--w->n]);
	accelq_queue_free(queue);
	accelq_model_free(model);
}

void worker_run(struct ledger *ledger, unsigned int number, uint64_t seed,
		struct netgen_model *const nets[NETS])
{
	static const uint8_t priorities[] = { 128, 128, 128, 128, 128, 128, 128, 128,
					      128, 100, 0,   200, 254, 254, 254, 255 };
	struct worker w = { .ledger = ledger,
			    .in_flight = &ledger->in_flight[number],
			    .random = seed,
			    .priority = priorities[number / 2 % sizeof(priorities)],
			    .reserves = number < RESERVING_WORKERS };
	rlim_t may_rise = w.reserves || w.priority > ACCELQ_PRIORITY_DEFAULT;
	struct io_uring_probe *probe;

	if (setrlimit(RLIMIT_RTPRIO, &(struct rlimit){ may_rise, may_rise }) ||
	    setuid(1000 * random_below(&w.random, 4)))
		err(1, "changing user");
	if (sem_init(&w.called, 0, 0) || io_uring_queue_init(MAX_IN_FLIGHT, &w.ring, 0))
		errx(1, "cannot set up a worker");
	probe = io_uring_get_probe_ring(&w.ring);
	w.has_uring_cmd = probe && io_uring_opcode_supported(probe, IORING_OP_URING_CMD);
	io_uring_free_probe(probe);

	while (!ledger->stop) {
		const struct accelq_device_options options = {
			.door = one_in(&w, 2) && w.has_uring_cmd ? ACCELQ_DOOR_URING :
								   ACCELQ_DOOR_IOCTL
		};
		unsigned int choice = random_below(&w.random, NETS);

		w.net = nets[choice];
		w.graph = choice == NETS - 1;
		w.device_gone = false;
		w.epoch = ledger->epoch;
		if (w.epoch % 2 || !works(&w, accelq_open(&options, &w.device))) {
			usleep(50000);
			continue;
		}
		run_session(&w);
		accelq_close(w.device);
	}
	exit(0);
}
