/* SPDX-License-Identifier: MIT */
#ifndef LIBSCHED_BASE_LOCK_H
#define LIBSCHED_BASE_LOCK_H

#include <pthread.h>
#include <time.h>

/* Real-time threads take the library's locks, so each lock lends its holder a waiter's priority. */
static inline void lock_init(pthread_mutex_t *lock)
{
	pthread_mutexattr_t attr;

	pthread_mutexattr_init(&attr);
	pthread_mutexattr_setprotocol(&attr, PTHREAD_PRIO_INHERIT);
	pthread_mutex_init(lock, &attr);
	pthread_mutexattr_destroy(&attr);
}

/* Deadlines of waits for this condition are on CLOCK_MONOTONIC. */
static inline void condition_init(pthread_cond_t *condition)
{
	pthread_condattr_t attr;

	pthread_condattr_init(&attr);
	pthread_condattr_setclock(&attr, CLOCK_MONOTONIC);
	pthread_cond_init(condition, &attr);
	pthread_condattr_destroy(&attr);
}

#endif
