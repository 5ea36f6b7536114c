// SPDX-License-Identifier: MIT
/*
 * One thread of a pool, the leader, waits on the eventfd that the driver signals. When a task is
 * ready, the leader passes that duty to an idle thread and serves the task itself, so that a job's
 * end reaches its callback in one wake-up.
 *
 * A pool serves as many tasks at once as there are CPUs. But a callback may block, even until
 * another callback has run, so the leader adds a thread while the others make no progress.
 */
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <unistd.h>

#include "libsched/base/clock.h"
#include "libsched/base/error.h"
#include "libsched/base/lock.h"
#include "libsched/notify/pool.h"

/* While tasks wait for a thread, the leader looks at the busy threads this often. */
#define TICK_NS 10000000LL
/* Threads that together use less of a CPU than this in a tick count as blocked. */
#define BLOCKED_NS (TICK_NS / 10)
/* A thread is also added after this long without an end, in case the busy ones spin on a flag. */
#define STALL_NS NSEC_PER_SEC
/* A thread beyond the usual number ends when it has been idle for this long. */
#define IDLE_SECONDS 5

/* New threads inherit all of this, so it decides which jobs can share a pool. */
struct pool_key {
	unsigned int urgency;
	int policy, rt_priority, nice;
	cpu_set_t cpus;
};

struct thread {
	struct pool *pool;
	pthread_t id;

	LIST_ENTRY(thread) link;
};

/**
 * struct pool - threads and their tasks
 * @key: This says which jobs the pool serves.
 * @refs: Each of those jobs holds one reference. @pools_lock guards this and @link.
 * @link: This is in the list @pools.
 * @event: This eventfd is signalled once for each run that ends, and once for each count of
 *	@posted.
 * @lock: This guards the fields below.
 * @leader_wanted: This wakes an idle thread, or the leader while it rests.
 * @threads: This lists all the threads that have not ended by themselves.
 * @num_threads: This is the length of @threads.
 * @num_idle: This many threads neither lead nor serve.
 * @has_leader: One of the threads leads.
 * @resting: The leader holds tasks back, and leaves @event to the threads that serve.
 * @closing: The last reference is gone, so the threads end.
 * @waiting: The runs of these tasks have not been seen to end. The oldest task comes first.
 * @ready: These tasks are ready to be served. The oldest comes first.
 * @posted: This many signals of @event stand for no task in @waiting.
 * @tick_ns: This is when the leader last looked at the busy threads, or 0.
 * @tick_cpu_ns: The threads had used this much CPU time by @tick_ns.
 * @progress_ns: This is when the leader began to hold the first ready task back.
 */
struct pool {
	struct pool_key key;
	unsigned int refs;

	LIST_ENTRY(pool) link;
	int event;
	pthread_mutex_t lock;
	pthread_cond_t leader_wanted;
	LIST_HEAD(, thread) threads;
	unsigned int num_threads, num_idle;
	bool has_leader, resting, closing;
	struct task_list waiting, ready;
	uint64_t posted;
	int64_t tick_ns, tick_cpu_ns, progress_ns;
};

static pthread_mutex_t pools_lock;
static LIST_HEAD(, pool) pools;

/* A process starts with no pools, and so does the child of a fork(), as it has no threads. */
static void forget_pools(void)
{
	lock_init(&pools_lock);
	LIST_INIT(&pools);
}

__attribute__((constructor)) static void watch_forks(void)
{
	forget_pools();
	pthread_atfork(NULL, NULL, forget_pools);
}

/* Serving the oldest job first keeps a pipeline's frames from bunching up behind its CPU stage. */
static void make_ready(struct pool *pool, struct task *task)
{
	struct task *before = TAILQ_LAST(&pool->ready, task_list);

	while (before && before->since_ns > task->since_ns)
		before = TAILQ_PREV(before, task_list, link);

	task->list = &pool->ready;
	if (before)
		TAILQ_INSERT_AFTER(&pool->ready, before, task, link);
	else
		TAILQ_INSERT_HEAD(&pool->ready, task, link);
}

void pool_remove(struct task *task)
{
	if (task->list)
		TAILQ_REMOVE(task->list, task, link);
	task->list = NULL;
}

/* The run may have ended, and the leader have taken its signal, before the task gets here. */
void pool_add(struct pool *pool, struct task *task)
{
	if (task->run && !run_is_ready(task->run)) {
		task->list = &pool->waiting;
		TAILQ_INSERT_TAIL(&pool->waiting, task, link);
		return;
	}

	make_ready(pool, task);
	pool->posted++;
	eventfd_write(pool->event, 1);
}

/* Runs mostly end in order, so stopping after one for each signal keeps the search short. */
static void collect(struct pool *pool, uint64_t signals)
{
	uint64_t own = signals < pool->posted ? signals : pool->posted;
	struct task *task = TAILQ_FIRST(&pool->waiting), *next;

	pool->posted -= own;
	for (signals -= own; task && signals; task = next) {
		next = TAILQ_NEXT(task, link);
		if (run_is_ready(task->run)) {
			pool_remove(task);
			make_ready(pool, task);
			signals--;
		}
	}
}

static void await_signals(struct pool *pool)
{
	eventfd_t signals = 0;

	pthread_mutex_unlock(&pool->lock);
	eventfd_read(pool->event, &signals);
	pthread_mutex_lock(&pool->lock);
	collect(pool, signals);
}

/* While every thread is busy, waking the leader for each signal would only take their CPU. */
static void rest(struct pool *pool)
{
	int64_t ns = clock_ns() + TICK_NS;
	struct timespec until = { .tv_sec = ns / NSEC_PER_SEC, .tv_nsec = ns % NSEC_PER_SEC };

	pool->resting = true;
	pthread_cond_timedwait(&pool->leader_wanted, &pool->lock, &until);
	pool->resting = false;
}

static int64_t cpu_time_of_others(const struct pool *pool)
{
	int64_t sum = 0;

	for (struct thread *t = LIST_FIRST(&pool->threads); t; t = LIST_NEXT(t, link)) {
		struct timespec used;
		clockid_t clock;

		if (!pthread_equal(t->id, pthread_self()) &&
		    !pthread_getcpuclockid(t->id, &clock) && !clock_gettime(clock, &used))
			sum += used.tv_sec * NSEC_PER_SEC + used.tv_nsec;
	}
	return sum;
}

/* The usual number is a thread for each CPU, and the leader. */
static unsigned int usual_threads(const struct pool *pool)
{
	return (CPU_COUNT(&pool->key.cpus) ?: 1) + 1;
}

/* The leader asks this while a task is ready and no thread is idle. */
static bool needs_a_thread(struct pool *pool)
{
	int64_t now = clock_ns(), cpu_ns;
	bool blocked;

	if (pool->num_threads < usual_threads(pool))
		return true;
	if (pool->tick_ns && now - pool->tick_ns < TICK_NS)
		return false;

	cpu_ns = cpu_time_of_others(pool);
	if (!pool->tick_ns)
		pool->progress_ns = now;
	blocked = pool->tick_ns && cpu_ns - pool->tick_cpu_ns < BLOCKED_NS;
	pool->tick_ns = now;
	pool->tick_cpu_ns = cpu_ns;
	return blocked || now - pool->progress_ns > STALL_NS;
}

static void *work(void *arg);

/* This drops the lock meanwhile, as a new stack takes milliseconds under mlockall(). */
static int add_thread(struct pool *pool)
{
	struct thread *thread = calloc(1, sizeof(*thread));
	sigset_t all, old;
	int err;

	if (!thread)
		return -ENOMEM;

	thread->pool = pool;
	pool->num_threads++;
	pool->num_idle++;
	pthread_mutex_unlock(&pool->lock);

	/* The application's signals are for its own threads. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	err = pthread_create(&thread->id, NULL, work, thread);
	pthread_sigmask(SIG_SETMASK, &old, NULL);

	pthread_mutex_lock(&pool->lock);
	if (err) {
		pool->num_threads--;
		pool->num_idle--;
		free(thread);
	} else {
		LIST_INSERT_HEAD(&pool->threads, thread, link);
	}
	return -err;
}

/* Leads until a task is ready and another thread can take over. Returns NULL if the pool closes. */
static struct task *lead(struct pool *pool)
{
	struct task *task = NULL;

	pool->has_leader = true;
	while (!pool->closing && !(pool->num_idle && (task = TAILQ_FIRST(&pool->ready)))) {
		if (TAILQ_EMPTY(&pool->ready))
			await_signals(pool);
		else if (!needs_a_thread(pool) || add_thread(pool))
			rest(pool);
	}
	if (task)
		pool_remove(task);
	pool->tick_ns = 0;
	pool->has_leader = false;
	pthread_cond_signal(&pool->leader_wanted);
	return task;
}

/* Waits for the turn to lead. Returns false if the thread is to end instead. */
static bool follow(struct thread *thread)
{
	struct pool *pool = thread->pool;
	int err = 0;

	while (pool->has_leader && !pool->closing) {
		struct timespec until;

		if (pool->num_threads <= usual_threads(pool)) {
			err = pthread_cond_wait(&pool->leader_wanted, &pool->lock);
		} else if (!err || !thread->link.le_prev) {
			clock_gettime(CLOCK_MONOTONIC, &until);
			until.tv_sec += IDLE_SECONDS;
			err = pthread_cond_timedwait(&pool->leader_wanted, &pool->lock, &until);
		} else {
			pool->num_threads--;
			LIST_REMOVE(thread, link);
			pthread_detach(thread->id);
			free(thread);
			break;
		}
	}
	pool->num_idle--;
	return !pool->has_leader && !pool->closing;
}

/* Ends the threads, one of which may be the caller, and frees the pool. */
static void destroy(struct pool *pool)
{
	struct thread *thread;

	pthread_mutex_lock(&pool->lock);
	pool->closing = true;
	pthread_cond_broadcast(&pool->leader_wanted);
	eventfd_write(pool->event, 1);
	/* The leader may be adding a thread, but it has done so once it is joined itself. */
	while ((thread = LIST_FIRST(&pool->threads))) {
		LIST_REMOVE(thread, link);
		pthread_mutex_unlock(&pool->lock);
		if (pthread_equal(thread->id, pthread_self()))
			pthread_detach(thread->id);
		else
			pthread_join(thread->id, NULL);
		free(thread);
		pthread_mutex_lock(&pool->lock);
	}
	pthread_mutex_unlock(&pool->lock);

	close(pool->event);
	pthread_cond_destroy(&pool->leader_wanted);
	pthread_mutex_destroy(&pool->lock);
	free(pool);
}

/* Returns whether that was the last reference, so that the pool is gone. */
static bool put(struct pool *pool)
{
	bool last;

	pthread_mutex_lock(&pools_lock);
	last = !--pool->refs;
	if (last)
		LIST_REMOVE(pool, link);
	pthread_mutex_unlock(&pools_lock);
	if (last)
		destroy(pool);
	return last;
}

/* While another thread leads, one that has served goes straight on, which saves two wake-ups. */
static struct task *take_held_back(struct pool *pool)
{
	struct pollfd readable = { .fd = pool->event, .events = POLLIN };
	struct task *task;
	eventfd_t signals;

	if (!pool->has_leader || pool->closing)
		return NULL;

	/* Only the leader reads without the lock, so this cannot block. */
	if (pool->resting && poll(&readable, 1, 0) > 0 && !eventfd_read(pool->event, &signals))
		collect(pool, signals);

	task = TAILQ_FIRST(&pool->ready);
	if (task) {
		pool_remove(task);
		pool->tick_ns = 0;
	} else if (pool->resting) {
		pthread_cond_broadcast(&pool->leader_wanted);
	}
	return task;
}

static void *work(void *arg)
{
	struct thread *thread = arg;
	struct pool *pool = thread->pool;
	struct task *task;

	pthread_mutex_lock(&pool->lock);
	while (follow(thread) && (task = lead(pool))) {
		for (; task; task = take_held_back(pool)) {
			if (!task->serve(task))
				continue;

			pthread_mutex_unlock(&pool->lock);
			if (put(pool))
				return NULL;
			pthread_mutex_lock(&pool->lock);
		}
		pool->num_idle++;
	}
	pthread_mutex_unlock(&pool->lock);
	return NULL;
}

static int create(const struct pool_key *key, struct pool **out)
{
	struct pool *pool = calloc(1, sizeof(*pool));
	int err;

	if (!pool)
		return -ENOMEM;

	pool->event = eventfd(0, EFD_CLOEXEC);
	if (pool->event < 0) {
		err = -errno;
		free(pool);
		return err;
	}

	pool->key = *key;
	lock_init(&pool->lock);
	condition_init(&pool->leader_wanted);
	TAILQ_INIT(&pool->waiting);
	TAILQ_INIT(&pool->ready);
	pthread_mutex_lock(&pool->lock);
	/* With one to lead and one to serve, a lone job never waits for a thread to be made. */
	err = add_thread(pool);
	if (!err)
		err = add_thread(pool);
	pthread_mutex_unlock(&pool->lock);
	if (err) {
		destroy(pool);
		return err;
	}
	LIST_INSERT_HEAD(&pools, pool, link);
	*out = pool;
	return 0;
}

static void describe_caller(unsigned int priority, struct pool_key *key)
{
	struct sched_param param = {};

	memset(key, 0, sizeof(*key));
	sched_getparam(0, &param);
	sched_getaffinity(0, sizeof(key->cpus), &key->cpus);
	key->urgency = priority < ACCELQ_PRIORITY_URGENT ? 0 : priority;
	key->policy = sched_getscheduler(0);
	key->rt_priority = param.sched_priority;
	key->nice = getpriority(PRIO_PROCESS, 0);
}

int pool_get(unsigned int priority, struct pool **out)
{
	struct pool_key key;
	struct pool *pool;
	int err = 0;

	describe_caller(priority, &key);
	pthread_mutex_lock(&pools_lock);
	pool = LIST_FIRST(&pools);
	while (pool && memcmp(&pool->key, &key, sizeof(key)))
		pool = LIST_NEXT(pool, link);
	if (!pool)
		err = create(&key, &pool);
	if (pool)
		pool->refs++;
	pthread_mutex_unlock(&pools_lock);
	*out = pool;
	return err ? error_errno(err, "cannot start the library's threads") : 0;
}

void pool_put(struct pool *pool)
{
	put(pool);
}

int pool_eventfd(const struct pool *pool)
{
	return pool->event;
}

pthread_mutex_t *pool_lock(struct pool *pool)
{
	return &pool->lock;
}
