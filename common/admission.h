/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Whether a set of reservations fits on one core. The driver admits reservations with this code,
 * and the command plans with it, so it is freestanding. All times are in microseconds.
 */
#ifndef COMMON_ADMISSION_H
#define COMMON_ADMISSION_H

#ifdef __KERNEL__
#include <linux/types.h>
#else
#include <stdbool.h>
#include <stdint.h>
#endif

/* Reservations take at most this many millionths of a core. */
#define ACCELQ_MAX_LOAD_PPM 900000
/* Each start may cost the hardware and the driver this long, besides its code. */
#define ACCELQ_START_US 25
/*
 * A default budget has this much more for each DPU subgraph after the first. That pays for taking
 * the core again, and for a little work on the CPU in between.
 */
#define ACCELQ_STAGE_US 1000
/* This stands for the user of a stream whose programs belong to several users. */
#define ACCELQ_SEVERAL_USERS 0xffffffffU

/**
 * struct accelq_stream - one reservation, which is within the limits of uapi/accelq.h
 * @period_us: Its jobs come at least this far apart.
 * @deadline_us: Each is due this long after it came.
 * @budget_us: Each job's calls take at most this long.
 * @call_us: No call of its programs takes longer than this.
 * @stub_us: This is at least as long as any of its save stubs and any restore stub together.
 * @user: Its programs belong to this user.
 */
struct accelq_stream {
	uint32_t period_us;
	uint32_t deadline_us;
	uint32_t budget_us;
	uint32_t call_us;
	uint32_t stub_us;
	uint32_t user;
};

/**
 * struct accelq_stream_set - the reservations on one core
 * @streams: These are the reservations.
 * @count: This is the length of @streams.
 * @call_us: No call of any job on the core, with its save stub, takes longer than this.
 * @clear_us: Clearing the core's banks takes at most this long.
 */
struct accelq_stream_set {
	const struct accelq_stream *streams;
	unsigned int count;
	uint32_t call_us;
	uint32_t clear_us;
};

/* Returns the time that is allowed for a start, given the verifier's estimate of its code. */
static inline uint64_t accelq_bound_us(uint32_t estimate_us)
{
	return (uint64_t)estimate_us + ACCELQ_START_US;
}

/* Returns the default budget of a DPU subgraph that takes @run_us uncut. */
static inline uint64_t accelq_default_budget_us(uint32_t run_us, uint32_t num_calls)
{
	return (uint64_t)run_us + run_us / 8 + (num_calls + 1ULL) * ACCELQ_START_US;
}

/* Returns the call_us of a set on a device whose calls and save stubs have this limit. */
static inline uint32_t accelq_longest_call_us(uint32_t call_limit_us)
{
	return call_limit_us + 2 * ACCELQ_START_US;
}

/* Makes a stream cover one more call, given the estimates of its starts, or 0 for no stub. */
void accelq_stream_add_call(struct accelq_stream *stream, uint32_t restore_us, uint32_t run_us,
			    uint32_t save_us);

/* Returns the most that stubs and clearing cost when stream @i takes the core for a job. */
uint32_t accelq_switch_us(const struct accelq_stream_set *set, unsigned int i);

/* Returns the millionths of the core that the set takes, with what its switches cost. */
uint64_t accelq_load_ppm(const struct accelq_stream_set *set);

/* Returns the most time that jobs which both come and are due within @window_us can need. */
uint64_t accelq_demand_us(const struct accelq_stream_set *set, uint32_t window_us);

/*
 * Returns a window of @from_us or more in which the demand, plus @slack_us, does not fit; or 0 if
 * there is none. The set's load must be within ACCELQ_MAX_LOAD_PPM. A stream's jobs end at least
 * @slack_us early if this returns 0 from that stream's deadline on.
 */
uint32_t accelq_overloaded_window(const struct accelq_stream_set *set, uint32_t from_us,
				  uint32_t slack_us);

/* Tells whether a set is within the limits, and meets all its deadlines. */
bool accelq_set_fits(const struct accelq_stream_set *set);

/*
 * Chooses a core for a new stream. @sets has an entry for each core in @cores, indexed by its
 * number, whose last stream is the new one. Returns the least loaded core that it fits, or -1.
 */
int accelq_place(const struct accelq_stream_set *sets, unsigned int cores);

#endif /* COMMON_ADMISSION_H */
