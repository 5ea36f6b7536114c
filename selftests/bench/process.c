// SPDX-License-Identifier: GPL-2.0-only
/* The processes that an experiment sets to work, and other shared helpers. */
#include <err.h>
#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "bench.h"
#include "libsched/base/error.h"
#include "libsched/model/file.h"

void *must_alloc(size_t count, size_t size)
{
	void *memory = calloc(count, size);

	if (!memory)
		err(1, "allocating");
	return memory;
}

void *must_share(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		err(1, "mapping shared memory");
	return memory;
}

uint64_t clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

uint64_t now_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC);
}

void sleep_until(uint64_t ns)
{
	struct timespec until = { (time_t)(ns / 1000000000), (long)(ns % 1000000000) };

	while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL) == EINTR)
		;
}

static int compare_values(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

double percentile(double *values, unsigned int count, unsigned int percent)
{
	qsort(values, count, sizeof(*values), compare_values);
	return values[(count * percent + 99) / 100 - 1];
}

unsigned int count_subgraphs(const char *path)
{
	struct model_file *file;
	unsigned int count;

	if (model_file_open(path, &file))
		errx(1, "%s", error_get());
	count = file->n_dpus;
	model_file_free(file);
	return count;
}

/* Valid until the next call. */
const char *network_name(const struct network *network)
{
	static char name[NAME_MAX + 16];
	const char *file = basename(network->path);

	snprintf(name, sizeof(name), "%.*s/%u", (int)(strrchr(file, '.') - file), file,
		 network->subgraph);
	return name;
}

struct start_record read_start(uint64_t number)
{
	struct start_record start;

	if (board_record(board, number, &start, 1) != 1)
		errx(1, "start %llu is not in the record", (unsigned long long)number);
	return start;
}

void become_user(uid_t user)
{
	if (seteuid(0) || seteuid(user))
		err(1, "becoming user %u", user);
}

void allow_preempting(void)
{
	struct rlimit limit = { 1, 1 };

	if (setrlimit(RLIMIT_RTPRIO, &limit))
		err(1, "raising RLIMIT_RTPRIO");
}

void set_policy(int policy)
{
	struct sched_param param = { .sched_priority = policy == SCHED_FIFO };

	if (sched_setscheduler(0, policy | SCHED_RESET_ON_FORK, &param))
		err(1, "setting scheduling policy %d", policy);
}

void run_pipelined(unsigned int depth, uint64_t total)
{
	contender->submit(0, depth);
	for (uint64_t n = 0; n < total; n++) {
		contender->wait(n % depth, 1);
		if (n + depth < total)
			contender->submit(n % depth, 1);
	}
}

static pid_t must_fork(void)
{
	pid_t pid;

	fflush(stdout);
	pid = fork();
	if (pid < 0)
		err(1, "fork");
	return pid;
}

void in_child(void (*function)(const void *arg), const void *arg)
{
	pid_t pid = must_fork();
	int status;

	if (!pid) {
		function(arg);
		exit(0);
	}
	if (waitpid(pid, &status, 0) != pid || status)
		errx(1, "a measurement failed");
}

static int ready_pipe[2];

/* Returns 0 in the child, and in the parent once the child has called ready(). */
static pid_t spawn(void)
{
	pid_t pid;
	char byte;

	if (pipe(ready_pipe))
		err(1, "pipe");
	pid = must_fork();
	if (!pid)
		return 0;

	close(ready_pipe[1]);
	if (read(ready_pipe[0], &byte, 1) != 1)
		errx(1, "a background process did not start");
	close(ready_pipe[0]);
	return pid;
}

static void ready(void)
{
	if (write(ready_pipe[1], "", 1) != 1)
		err(1, "telling the parent");
}

/* One that had ended by itself would have left the experiment without its load. */
void stop(pid_t pid)
{
	int status;

	if (kill(pid, SIGKILL) || waitpid(pid, &status, 0) != pid || !WIFSIGNALED(status) ||
	    WTERMSIG(status) != SIGKILL)
		errx(1, "a background process ended early");
}

static _Noreturn void run_for_ever(unsigned int jobs, struct progress *progress)
{
	contender->submit(0, jobs);
	for (uint64_t turn = 1;; turn++) {
		for (unsigned int job = 0; job < jobs; job++) {
			contender->wait(job, 1);
			contender->submit(job, 1);
		}
		if (progress) {
			progress->ended_ns[turn % 2] = board_now(board);
			__atomic_store_n(&progress->turns, turn, __ATOMIC_RELEASE);
		}
	}
}

struct mark mark_progress(const struct progress *progress)
{
	uint64_t turns = __atomic_load_n(&progress->turns, __ATOMIC_ACQUIRE);

	return (struct mark){ turns, progress->ended_ns[turns % 2], board_starts(board) };
}

struct mark await_turn(const struct progress *progress, uint64_t turn)
{
	while (mark_progress(progress).turns < turn)
		usleep(5000);
	return mark_progress(progress);
}

pid_t start_flood(const struct flood *flood)
{
	unsigned int subgraphs;
	pid_t pid = spawn();

	if (pid)
		return pid;

	become_user(flood->user);
	subgraphs = flood->subgraphs ?: count_subgraphs(flood->path);
	contender->open(flood->runaway ? ACCELQ_PRIORITY_CRITICAL : ACCELQ_PRIORITY_DEFAULT, 0);
	for (unsigned int i = 0; i < subgraphs; i++)
		contender->load(&(struct network){ flood->path, flood->subgraph + i },
				flood->call_us, flood->depth);
	if (flood->reservation)
		reserve_jobs(flood->reservation);
	ready();
	run_for_ever(subgraphs * flood->depth, flood->progress);
}

pid_t start_idle_urgent_queue(void)
{
	pid_t pid = spawn();

	if (pid)
		return pid;

	contender->open(ACCELQ_PRIORITY_CRITICAL, 0);
	ready();
	for (;;)
		pause();
}

pid_t start_hog(int policy, uint64_t *rounds)
{
	pid_t pid = spawn();
	uint64_t unread = 0;

	if (pid)
		return pid;

	rounds = rounds ?: &unread;
	set_policy(policy);
	ready();
	for (;;) {
		/* The guest is charged for each, while the emulator has next to nothing to do. */
		asm volatile(".rept 400\nnop\n.endr" ::: "memory");
		__atomic_store_n(rounds, *rounds + 1, __ATOMIC_RELAXED);
	}
}
