// SPDX-License-Identifier: GPL-2.0-only
/*
 * ioctl_fuzz SEED SECONDS: runs clients that misuse the driver, and kills some of them. The debug
 * kernel and the mock are the main judges. A seed fixes each thread's choices, not their timing.
 */
#include <err.h>
#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "selftests/driver/fuzz/client.h"
#include "selftests/driver/stress/havoc.h"

#define CLIENTS 2
#define THREADS 3
#define STEPS 500
#define TICK_US 40000
#define SIGNAL_US 50000
#define CANARY_BYTES 65536
#define CANARIES 16

static const struct {
	void (*run)(struct thread *t, struct kit *kit);
	unsigned int weight;
} actions[] = {
	{ do_submit, 24 }, { do_sqes, 22 },    { do_collect, 16 }, { do_fence, 12 },
	{ do_buffer, 6 },  { do_part, 5 },     { do_kit, 4 },	   { do_file, 3 },
	{ do_destroy, 2 }, { do_announce, 6 },
};

static struct client client;
static pthread_barrier_t all_done;

static int must_open(const char *path, int flags)
{
	int fd = open(path, flags);

	if (fd < 0)
		err(1, "%s", path);
	return fd;
}

static void *must_map(size_t size, int flags, int fd)
{
	void *at = mmap(NULL, size, PROT_READ | PROT_WRITE, flags, fd, 0);

	if (at == MAP_FAILED)
		err(1, "mmap");
	return at;
}

static void step(struct thread *t)
{
	unsigned int choice = below(t, 100), i;
	struct kit *kit = any_kit(t);

	for (i = 0; choice >= actions[i].weight; i++)
		choice -= actions[i].weight;
	(kit->binding ? actions[i].run : do_kit)(t, kit);

	/* Without repairs, ever more requests would fail at their first check. */
	if (t->last_error == -ENODEV && one_in(t, 4))
		reopen(t, kit->device);
	else if ((t->last_error == -ENOENT || t->last_error == -ENOBUFS) && one_in(t, 4))
		do_kit(t, kit);
	t->last_error = 0;
}

/* Every SQE gets its CQE once nothing holds its job back. */
static void finish(struct thread *t)
{
	pthread_barrier_wait(&all_done);
	while (ring_drain(t, 10))
		do_fence(t, NULL);
}

static void *run_thread(void *arg)
{
	char *memory = must_map(2 * SCRATCH_BYTES, MAP_PRIVATE | MAP_ANONYMOUS, -1);
	struct thread *t = arg;

	t->fence_post = memory + SCRATCH_BYTES;
	mprotect(t->fence_post, SCRATCH_BYTES, PROT_NONE);
	t->fail_nth = must_open("/proc/thread-self/fail-nth", O_WRONLY);
	ring_open(t);
	for (int i = 0; i < STEPS && !client.counts->stop; i++)
		step(t);
	finish(t);
	return NULL;
}

static void open_exporters(void)
{
	glob_t heaps;

	client.timeline = must_open("/sys/kernel/debug/sync/sw_sync", O_RDWR);
	if (glob("/dev/dma_heap/*", 0, NULL, &heaps) || heaps.gl_pathc < 2)
		errx(1, "this needs the system and CMA heaps");
	for (int i = 0; i < 2; i++)
		client.heaps[i] = must_open(heaps.gl_pathv[i], O_RDONLY);
	globfree(&heaps);
}

static void become_some_user(uint64_t *random)
{
	rlim_t may_preempt = !random_one_in(random, 4);

	/* A change of user would otherwise close /proc/self to the threads. */
	if (setrlimit(RLIMIT_RTPRIO, &(struct rlimit){ may_preempt, may_preempt }) ||
	    setuid(1000 * random_below(random, 3)) || prctl(PR_SET_DUMPABLE, 1))
		err(1, "changing user");
}

static void interrupt(int signal)
{
	(void)signal;
}

/* Signals the threads all along, so none stays in a wait: each of those must be interruptible. */
static void run_client(uint64_t random, const int devices[2])
{
	static struct thread threads[THREADS];
	pthread_t ids[THREADS];

	open_exporters();
	for (int k = 0; k < KITS; k++)
		client.kits[k].device = devices[k >= KITS - 2];
	become_some_user(&random);
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = interrupt }, NULL);
	pthread_barrier_init(&all_done, NULL, THREADS);
	for (int i = 0; i < THREADS; i++) {
		threads[i] = (struct thread){ .client = &client, .random = random_next(&random) };
		if (pthread_create(&ids[i], NULL, run_thread, &threads[i]))
			errx(1, "cannot start a thread");
	}
	for (int done = 0; done < THREADS;) {
		usleep(SIGNAL_US);
		for (int i = done; i < THREADS; i++)
			pthread_kill(ids[i], SIGUSR1);
		done += !pthread_tryjoin_np(ids[done], NULL);
	}
	exit(0);
}

static pid_t spawn(struct havoc *havoc)
{
	int devices[] = { must_open(HAVOC_DEVICE, O_RDWR), must_open(HAVOC_DEVICE, O_RDWR) };
	uint64_t seed = random_next(&havoc->random);
	pid_t pid = fork();

	if (pid < 0)
		err(1, "fork");
	if (!pid)
		run_client(seed, devices);
	close(devices[0]);
	close(devices[1]);
	return pid;
}

static void check_end(int status)
{
	if (status && !(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL))
		errx(1, "a client ended with status %#x", status);
}

/* A bystander's buffers, scattered among the clients'. Checks one and makes it anew. */
static void move_canary(char **canary)
{
	static char pattern[CANARY_BYTES];
	int device = must_open(HAVOC_DEVICE, O_RDWR);
	int fd = ioctl(device, ACCELQ_IOCTL_ALLOC, &(struct accelq_alloc_args){ 0, CANARY_BYTES });

	memset(pattern, 0xc5, sizeof(pattern));
	if (*canary && memcmp(*canary, pattern, CANARY_BYTES) != 0)
		errx(1, "a bystander's buffer was written");
	if (*canary)
		munmap(*canary, CANARY_BYTES);
	/* Root's clients may have used up root's memory. */
	*canary = fd < 0 ? NULL : must_map(CANARY_BYTES, MAP_SHARED | MAP_POPULATE, fd);
	if (*canary)
		memcpy(*canary, pattern, CANARY_BYTES);
	close(fd);
	close(device);
}

/* Holding a core for a tick lets jobs pile up and be preempted. */
static void disturb(struct havoc *havoc)
{
	uint64_t *random = &havoc->random;

	board_hold(havoc->board, random_one_in(random, 4) ? random_below(random, 4) : 0);
	usleep(TICK_US);
	board_hold(havoc->board, 0);
	if (random_one_in(random, 10))
		board_set(havoc->board, MOCK_CTL_SLOWDOWN, 1 + random_below(random, 20));
	if (random_one_in(random, 25))
		havoc_fault(havoc);
	if (random_one_in(random, 200))
		havoc_rebind(havoc);
	havoc_count(havoc);
}

int main(int argc, char **argv)
{
	unsigned long clients = 0, kills = 0, ticks = 0;
	char *canaries[CANARIES] = { 0 };
	pid_t pids[CLIENTS] = { 0 };
	const struct counts *n;
	struct havoc havoc;
	uint64_t end;
	int status;

	if (argc != 3)
		errx(2, "usage: ioctl_fuzz SEED SECONDS");
	havoc_init(&havoc, strtoull(argv[1], NULL, 0));
	havoc_write("/sys/kernel/debug/failslab/ignore-gfp-wait", "N");
	/* The programs are hand-written, and a spoilt request may load any part of one. */
	board_set(havoc.board, MOCK_CTL_EXEMPT, MOCK_ALL_CODE);
	code_init(board_get(havoc.board, MOCK_CTL_FINGERPRINT));
	client.counts = must_map(sizeof(*client.counts), MAP_SHARED | MAP_ANONYMOUS, -1);
	n = client.counts;

	for (end = havoc_now() + strtoull(argv[2], NULL, 0) * 1000000000; havoc_now() < end;) {
		pid_t *pid = &pids[ticks++ % CLIENTS];

		if (!*pid) {
			move_canary(&canaries[clients++ % CANARIES]);
			*pid = spawn(&havoc);
		} else if (waitpid(*pid, &status, WNOHANG)) {
			check_end(status);
			*pid = 0;
		} else if (pid != pids && random_one_in(&havoc.random, 25)) {
			/* Sparing the first lets an endless wait show at the end. */
			kill(*pid, SIGKILL);
			check_end(havoc_reap(*pid));
			*pid = 0;
			kills++;
		}
		disturb(&havoc);
	}
	client.counts->stop = true;
	for (int i = 0; i < CLIENTS; i++)
		check_end(pids[i] ? havoc_reap(pids[i]) : 0);
	for (int i = 0; i < CANARIES; i++)
		move_canary(&canaries[i]);

	/* Altered code and overlapping buffers race, which harms only their owner. */
	havoc_finish(&havoc);
	board_acknowledge(havoc.board, MOCK_CTL_HAZARDS);
	printf("# %lu ioctls (%lu refused), %lu SQEs, %lu jobs, %lu out-fences, %" PRIu64
	       " starts\n",
	       n->requests, n->refused, n->sqes, n->jobs, n->out_fences, havoc.starts);
	printf("# %lu reservations were admitted, and %lu did not fit\n", n->admitted,
	       n->not_admitted);
	printf("# %lu clients, %lu kills, %lu hangs, %lu unbinds\n", clients, kills, havoc.hung,
	       havoc.unbinds);
	if (!n->jobs)
		errx(1, "no job was accepted");
	return 0;
}
