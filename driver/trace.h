/* SPDX-License-Identifier: GPL-2.0-only */
/* While a job is in flight, "client" and "binding" together name it in these trace events. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM accelq

#if !defined(ACCELQ_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define ACCELQ_TRACE_H

#include <linux/math64.h>
#include <linux/sched.h>
#include <linux/tracepoint.h>

#include "driver/objects/binding.h"
#include "driver/objects/queue.h"

#ifndef ACCELQ_TRACE_HELPERS
#define ACCELQ_TRACE_HELPERS

static inline struct accelq_binding *accelq_trace_binding(struct accelq_policy_job *job)
{
	return container_of(job, struct accelq_binding, job.policy);
}

/* Returns how many of its job's calls a core's start runs. */
static inline u32 accelq_trace_calls(const struct accelq_policy_core *core)
{
	if (core->step == ACCELQ_STEP_WHOLE)
		return core->job->num_calls;
	return core->span ? core->span->num_calls : core->step == ACCELQ_STEP_CALL;
}

/* Returns the process whose announced or periodic job a core is held for, or 0. */
static inline pid_t accelq_trace_awaited(const struct accelq_policy_core *core)
{
	if (!core->way)
		return 0;
	return container_of(core->way, struct accelq_queue, policy)->obj.client->pid;
}

#endif

/* clang-format off */

#define ACCELQ_JOB_ASSIGN(job)							\
	do {									\
		const struct accelq_object *obj = &accelq_trace_binding(job)->obj; \
										\
		__entry->device = obj->client->adev->id;			\
		__entry->pid = obj->client->pid;				\
		__entry->client = obj->client->id;				\
		__entry->binding = obj->handle;					\
		__entry->priority = (job)->queue->priority;	\
	} while (0)

#define ACCELQ_JOB_FORMAT "device=%d pid=%d client=%u binding=%u priority=%u"

#define ACCELQ_MODEL_ASSIGN(job)						\
	do {									\
		const struct accelq_reservation *res = (job)->queue->reservation; \
										\
		__entry->deadline_us = res ? div_u64(res->deadline_ns, NSEC_PER_USEC) : 0; \
		__entry->budget_us = res ? div_u64(res->budget_ns, NSEC_PER_USEC) : 0; \
		memcpy(__entry->model, accelq_trace_binding(job)->prog->name, ACCELQ_NAME_SIZE); \
	} while (0)

#define ACCELQ_MODEL_FORMAT " deadline_us=%u budget_us=%u model=%s"

TRACE_DEFINE_ENUM(ACCELQ_STEP_WHOLE);
TRACE_DEFINE_ENUM(ACCELQ_STEP_CALL);
TRACE_DEFINE_ENUM(ACCELQ_STEP_SAVE);
TRACE_DEFINE_ENUM(ACCELQ_STEP_RESTORE);
TRACE_DEFINE_ENUM(ACCELQ_STEP_CLEAR);

TRACE_EVENT(accelq_submit,
	TP_PROTO(struct accelq_policy_job *job),
	TP_ARGS(job),
	TP_STRUCT__entry(
		__field(int, device)
		__field(pid_t, pid)
		__field(u32, client)
		__field(u32, binding)
		__field(u32, priority)
		__array(char, comm, TASK_COMM_LEN)
		__field(u32, deadline_us)
		__field(u32, budget_us)
		__array(char, model, ACCELQ_NAME_SIZE)
	),
	TP_fast_assign(
		ACCELQ_JOB_ASSIGN(job);
		ACCELQ_MODEL_ASSIGN(job);
		memcpy(__entry->comm, current->group_leader->comm, TASK_COMM_LEN);
	),
	TP_printk(ACCELQ_JOB_FORMAT " comm=%s" ACCELQ_MODEL_FORMAT, __entry->device, __entry->pid,
		  __entry->client, __entry->binding, __entry->priority, __entry->comm,
		  __entry->deadline_us, __entry->budget_us, __entry->model)
);

/* Reading a file's usage gives one of these for each of its jobs that has not ended. */
TRACE_EVENT(accelq_in_flight,
	TP_PROTO(struct accelq_job *job, u64 age_ns),
	TP_ARGS(job, age_ns),
	TP_STRUCT__entry(
		__field(int, device)
		__field(pid_t, pid)
		__field(u32, client)
		__field(u32, binding)
		__field(u32, priority)
		__field(u32, core)
		__field(u64, age_ns)
		__field(u8, blocked)
		__field(u8, started)
		__field(u8, running)
		__field(u32, deadline_us)
		__field(u32, budget_us)
		__array(char, model, ACCELQ_NAME_SIZE)
	),
	TP_fast_assign(
		ACCELQ_JOB_ASSIGN(&job->policy);
		ACCELQ_MODEL_ASSIGN(&job->policy);
		__entry->core = job->policy.core;
		__entry->age_ns = age_ns;
		__entry->blocked = job->blocked;
		__entry->started = !!job->start_ns;
		__entry->running = job->policy.state == ACCELQ_JOB_ON_CORE;
	),
	TP_printk(ACCELQ_JOB_FORMAT " core=%u age_ns=%llu blocked=%u started=%u running=%u"
		  ACCELQ_MODEL_FORMAT, __entry->device, __entry->pid, __entry->client,
		  __entry->binding, __entry->priority, __entry->core, __entry->age_ns,
		  __entry->blocked, __entry->started, __entry->running, __entry->deadline_us,
		  __entry->budget_us, __entry->model)
);

/* A start of the hardware lasts until the core's next start, or until its job completes. */
TRACE_EVENT(accelq_start,
	TP_PROTO(struct accelq_policy_job *job, const struct accelq_policy_core *core),
	TP_ARGS(job, core),
	TP_STRUCT__entry(
		__field(int, device)
		__field(pid_t, pid)
		__field(u32, client)
		__field(u32, binding)
		__field(u32, priority)
		__field(u32, core)
		__field(u32, step)
		__field(u32, call)
		__field(u32, calls)
		__field(u8, reserved)
	),
	TP_fast_assign(
		ACCELQ_JOB_ASSIGN(job);
		__entry->core = job->core;
		__entry->step = core->step;
		__entry->call = job->call;
		__entry->calls = accelq_trace_calls(core);
		__entry->reserved = core->on_budget;
	),
	TP_printk(ACCELQ_JOB_FORMAT " core=%u step=%s call=%u calls=%u reserved=%u",
		  __entry->device, __entry->pid, __entry->client, __entry->binding,
		  __entry->priority, __entry->core,
		  __print_symbolic(__entry->step,
				   { ACCELQ_STEP_WHOLE, "whole" },
				   { ACCELQ_STEP_CALL, "call" },
				   { ACCELQ_STEP_SAVE, "save" },
				   { ACCELQ_STEP_RESTORE, "restore" },
				   { ACCELQ_STEP_CLEAR, "clear" }),
		  __entry->call, __entry->calls, __entry->reserved)
);

/*
 * A core stays idle for a job that it expects, until its next start or for at most "most_ns". If
 * "pid" is 0, the core waits for the process whose job has just ended there.
 */
TRACE_EVENT(accelq_hold,
	TP_PROTO(struct accelq_device *adev, unsigned int c, u64 now),
	TP_ARGS(adev, c, now),
	TP_STRUCT__entry(
		__field(int, device)
		__field(pid_t, pid)
		__field(u32, core)
		__field(u64, most_ns)
	),
	TP_fast_assign(
		__entry->device = adev->id;
		__entry->pid = accelq_trace_awaited(&adev->policy.cores[c]);
		__entry->core = c;
		__entry->most_ns = max(adev->policy.cores[c].wake_ns, now) - now;
	),
	TP_printk("device=%d pid=%d core=%u most_ns=%llu", __entry->device, __entry->pid,
		  __entry->core, __entry->most_ns)
);

DECLARE_EVENT_CLASS(accelq_move,
	TP_PROTO(struct accelq_policy_job *job),
	TP_ARGS(job),
	TP_STRUCT__entry(
		__field(int, device)
		__field(pid_t, pid)
		__field(u32, client)
		__field(u32, binding)
		__field(u32, priority)
		__field(u32, core)
		__field(u32, call)
	),
	TP_fast_assign(
		ACCELQ_JOB_ASSIGN(job);
		__entry->core = job->core;
		__entry->call = job->call;
	),
	TP_printk(ACCELQ_JOB_FORMAT " core=%u call=%u", __entry->device, __entry->pid,
		  __entry->client, __entry->binding, __entry->priority, __entry->core,
		  __entry->call)
);

/* The job has waited for a fence, a buffer or its release, and now waits only for a core. */
DEFINE_EVENT(accelq_move, accelq_unblock,
	TP_PROTO(struct accelq_policy_job *job),
	TP_ARGS(job)
);

DEFINE_EVENT(accelq_move, accelq_preempt,
	TP_PROTO(struct accelq_policy_job *job),
	TP_ARGS(job)
);

DEFINE_EVENT(accelq_move, accelq_resume,
	TP_PROTO(struct accelq_policy_job *job),
	TP_ARGS(job)
);

TRACE_EVENT(accelq_complete,
	TP_PROTO(struct accelq_policy_job *job),
	TP_ARGS(job),
	TP_STRUCT__entry(
		__field(int, device)
		__field(pid_t, pid)
		__field(u32, client)
		__field(u32, binding)
		__field(u32, priority)
		__field(u32, core)
		__field(int, status)
		__field(u32, preemptions)
		__field(u64, run_ns)
		__field(u8, missed)
		__field(u8, overran)
	),
	TP_fast_assign(
		ACCELQ_JOB_ASSIGN(job);
		__entry->core = job->core;
		__entry->status = job->status;
		__entry->preemptions = job->preemptions;
		__entry->run_ns = job->run_ns;
		__entry->missed = accelq_trace_binding(job)->job.missed;
		__entry->overran = job->overran;
	),
	TP_printk(ACCELQ_JOB_FORMAT " core=%u status=%d preemptions=%u run_ns=%llu missed=%u overran=%u",
		  __entry->device, __entry->pid, __entry->client, __entry->binding,
		  __entry->priority, __entry->core, __entry->status, __entry->preemptions,
		  __entry->run_ns, __entry->missed, __entry->overran)
);

/* The job hung its core. One that could not be stopped is offline from here on. */
TRACE_EVENT(accelq_reset,
	TP_PROTO(struct accelq_policy_job *job, bool stopped),
	TP_ARGS(job, stopped),
	TP_STRUCT__entry(
		__field(int, device)
		__field(pid_t, pid)
		__field(u32, client)
		__field(u32, binding)
		__field(u32, priority)
		__field(u32, core)
		__field(u32, stopped)
	),
	TP_fast_assign(
		ACCELQ_JOB_ASSIGN(job);
		__entry->core = job->core;
		__entry->stopped = stopped;
	),
	TP_printk(ACCELQ_JOB_FORMAT " core=%u stopped=%u", __entry->device, __entry->pid,
		  __entry->client, __entry->binding, __entry->priority, __entry->core,
		  __entry->stopped)
);

/* clang-format on */

#endif /* ACCELQ_TRACE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH driver
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
