/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Walks held cores through their starts, and checks each against the mock's record: its code by
 * CRC and length, its job by the address of its outputs.
 */
#ifndef KSELFTEST_TRACE_H
#define KSELFTEST_TRACE_H

#include "selftests/harness/rig/client.h"

#define NORMAL ACCELQ_PRIORITY_DEFAULT
#define URGENT ACCELQ_PRIORITY_URGENT
#define CRITICAL ACCELQ_PRIORITY_CRITICAL

/* Tests of one core use the last, so that the runs with 1 to 4 cores cover each. */
#define CORE (rig->last_core)
#define ONLY_CORE (1U << CORE)

struct start {
	enum start_kind kind;
	unsigned int call;
};

/* Cut k lies between calls k and k + 1. */
#define WHOLE ((struct start){ START_WHOLE, 0 })
#define CALL(k) ((struct start){ START_CALL, k })
#define SAVE(cut) ((struct start){ START_SAVE, cut })
#define RESTORE(cut) ((struct start){ START_RESTORE, (cut) + 1 })
#define CLEAR ((struct start){ START_CLEAR, 0 })

static inline unsigned int job_calls(const struct job *job)
{
	return job->net->program.num_calls;
}

/* The first cut at which both stubs have work to do. */
unsigned int job_dirty_cut(const struct job *job);

struct code_id start_code(const struct rig_net *net, struct start start);
bool record_has_code(const struct start_record *record, struct code_id code);
uint64_t record_job_base(const struct start_record *record, const struct rig_net *net);

/* Whether that start is under way on @core. CLEAR is code that no client has loaded. */
bool running(unsigned int core, struct job *job, struct start start);
/* Checks that the start is under way, and lets it end. A stub with nothing to do passes. */
bool step(unsigned int core, struct job *job, struct start start);
/* Steps from call @from on, and leaves call @to under way. */
bool step_to(unsigned int core, struct job *job, unsigned int from, unsigned int to);
/* Submits the job, which must start at once, and leaves call @to under way. */
bool submit_and_step_to(unsigned int core, struct job *job, unsigned int to);
/* Ends the call before @cut, which is under way, and steps through its save stub. */
bool step_and_save(unsigned int core, struct job *job, unsigned int cut);

/* These step a job to its end, then check its status, outputs, times, core and preemptions. */
bool finish_whole(unsigned int core, struct job *job);
bool finish_calls(unsigned int core, struct job *job, unsigned int from, unsigned int preemptions);
/* The job makes the longest start that it has, each time. */
bool finish_in_spans(unsigned int core, struct job *job, unsigned int from,
		     unsigned int preemptions);
bool restore_and_finish(unsigned int core, struct job *job, unsigned int cut,
			unsigned int preemptions);

/* Whether exactly these cores have a start under way. */
bool busy_cores_are(unsigned int mask);
/* Whether the cores are idle, and made no start that the test has not stepped through. */
bool nothing_else_ran(void);

/* The record from start @first on, until the next call. */
size_t read_record(uint64_t first, const struct start_record **starts);

#endif
