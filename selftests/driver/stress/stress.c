// SPDX-License-Identifier: GPL-2.0-only
/*
 * stress SEED JOBS: keeps 32 clients busy until that many jobs have completed, while it kills
 * some, hangs cores and unbinds the driver. A seed fixes each process's choices, not their timing.
 */
#include <err.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>

#include "selftests/harness/lib/random.h"
#include "selftests/driver/stress/havoc.h"
#include "selftests/driver/stress/spans.h"
#include "selftests/driver/stress/worker.h"

/* Keeps the cores full, although the emulated CPUs are slow. */
#define SLOWDOWN 30
#define TICK_US 20000
#define STALL_TICKS 12000
#define LONG_RUN 5000

/* Disturbances come by the count of jobs, so a slow host gets as many as a fast one. */
struct schedule {
	unsigned long every, next;
};

static struct netgen_model *nets[NETS];
static struct ledger *ledger;
static struct havoc havoc;
static pid_t pids[WORKERS];
static unsigned long kills, killed_jobs, spans;

static void count_span(const struct start_record *start)
{
	spans += spans_know(start);
}

static unsigned long completed(void)
{
	unsigned long sum = 0;

	for (int i = 0; i < OUTCOMES; i++)
		sum += ledger->outcomes[i];
	return sum;
}

static bool due(struct schedule *s)
{
	unsigned long done = completed();
	bool now = s->next && done >= s->next;

	/* The first one counts from 0, since many jobs may end before the first look. */
	if (now || !s->next)
		s->next =
			(now ? done : 0) + s->every / 2 + random_below(&havoc.random, s->every) + 1;
	return now;
}

static void spawn(unsigned int number)
{
	uint64_t seed = random_next(&havoc.random);

	pids[number] = fork();
	if (pids[number] < 0)
		err(1, "fork");
	if (!pids[number])
		worker_run(ledger, number, seed, nets);
}

/* Even workers are spared, so a job that one of them never gets back cannot be hidden. */
static void kill_one(void)
{
	unsigned int number = random_below(&havoc.random, WORKERS) | 1;
	int status;

	kill(pids[number], SIGKILL);
	status = havoc_reap(pids[number]);
	if (!WIFSIGNALED(status) || WTERMSIG(status) != SIGKILL)
		errx(1, "worker %u ended with status %#x", number, status);
	killed_jobs += atomic_exchange(&ledger->in_flight[number], 0);
	kills++;
	spawn(number);
}

static void supervise(unsigned long jobs)
{
	struct schedule killing = { .every = MIN(jobs / 20, 200) };
	struct schedule faults = { .every = MIN(jobs / 40, 200) };
	struct schedule unbinding = { .every = MIN(jobs / 2, 5000) };
	struct schedule weather = { .every = MIN(jobs / 4, 2000) };
	unsigned long last = 0, stalled = 0;
	int status;

	/* A short run may see no preemption by chance, so it goes on until it does. */
	while (completed() < jobs || (!ledger->preemptions && completed() < LONG_RUN)) {
		usleep(TICK_US);
		if (waitpid(-1, &status, WNOHANG))
			errx(1, "a worker ended with status %#x", status);
		stalled = completed() == last ? stalled + 1 : 0;
		last = completed();
		if (stalled == STALL_TICKS)
			errx(1, "no job completes any more");

		if (due(&killing))
			kill_one();
		if (due(&faults))
			havoc_fault(&havoc);
		if (due(&weather))
			ledger->calm = !ledger->calm;
		if (due(&unbinding)) {
			ledger->epoch++;
			havoc_rebind(&havoc);
			ledger->epoch++;
			printf("# unbound and bound again after %lu jobs\n", last);
			fflush(stdout);
		}
		havoc_count(&havoc);
	}

	ledger->stop = true;
	for (unsigned int i = 0; i < WORKERS; i++) {
		status = havoc_reap(pids[i]);
		if (status || ledger->in_flight[i])
			errx(1, "worker %u ended with status %#x", i, status);
	}
	havoc_finish(&havoc);
}

static void report(void)
{
	const atomic_ulong *n = ledger->outcomes;

	printf("# %lu jobs: %lu right, %lu cancelled, %lu expired, %lu after a failed fence,\n",
	       completed(), n[OUTCOME_RIGHT], n[OUTCOME_CANCELLED], n[OUTCOME_EXPIRED],
	       n[OUTCOME_FENCE_FAILED]);
	printf("# %lu hung, %lu without a device; %lu more died with their process\n",
	       n[OUTCOME_HUNG], n[OUTCOME_NO_DEVICE], killed_jobs);
	printf("# %" PRIu64 " starts, of which %lu were spans; %lu preemptions of right jobs\n",
	       havoc.starts, spans, ledger->preemptions);
	printf("# %lu reservations admitted, %lu refused, %lu overruns, %lu announcements\n",
	       ledger->admitted, ledger->not_admitted, ledger->overruns, ledger->announcements);
	printf("# %lu kills, %lu hangs, %lu starts overdue, %lu lost interrupts, %lu unbinds\n",
	       kills, havoc.hung, havoc.reset, havoc.lost_irqs, havoc.unbinds);

	if (n[OUTCOME_HUNG] > havoc.hung + havoc.reset)
		errx(1, "more jobs timed out than hung");
	if (n[OUTCOME_RIGHT] < completed() / 2 || !ledger->preemptions || !kills || !havoc.unbinds)
		errx(1, "the run proves too little");
	/* A shorter run could miss one of these by chance. */
	if (completed() >= LONG_RUN &&
	    (!spans || !ledger->not_admitted || !ledger->overruns || !ledger->announcements))
		errx(1, "the run proves too little about spans and reservations");
}

int main(int argc, char **argv)
{
	unsigned long jobs = argc == 3 ? strtoul(argv[2], NULL, 0) : 0;

	if (jobs < 500)
		errx(2, "usage: stress SEED JOBS, with 500 jobs or more");
	havoc_init(&havoc, strtoull(argv[1], NULL, 0));
	if (havoc.cores != CORES)
		errx(2, "this needs %d cores", CORES);
	ledger = mmap(NULL, sizeof(*ledger), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		      0);
	if (ledger == MAP_FAILED)
		err(1, "mmap");

	for (unsigned int i = 0; i < NETS; i++) {
		const struct netgen_config config = {
			.seed = random_next(&havoc.random),
			.fingerprint = board_get(havoc.board, MOCK_CTL_FINGERPRINT),
			.duration_us = i == NETS - 1 ? 40 : 50 + 35 * i,
			.channels = 6,
			.subgraphs = i == NETS - 1 ? 2 : 1,
			.old_layout = i == 1,
		};

		if (netgen_generate(&config, &nets[i]))
			errx(1, "cannot generate a network");
		spans_learn(nets[i], MAX_CALL_US);
		spans_learn(nets[i], 2 * MAX_CALL_US);
	}
	havoc.watch = count_span;
	board_set(havoc.board, MOCK_CTL_SLOWDOWN, SLOWDOWN);
	for (unsigned int i = 0; i < WORKERS; i++)
		spawn(i);
	supervise(jobs);
	report();
	return 0;
}
