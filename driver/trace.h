/* SPDX-License-Identifier: GPL-2.0-only */
/* While a job is in flight, "client" and "binding" together name it in these trace events. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM accelq

#if !defined(ACCELQ_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define ACCELQ_TRACE_H

#include <linux/sched.h>
#include <linux/tracepoint.h>

#include "driver/objects/binding.h"

#ifndef ACCELQ_TRACE_HELPERS
#define ACCELQ_TRACE_HELPERS

static inline const struct accelq_object *accelq_trace_object(struct accelq_policy_job *job)
{
	return &container_of(job, struct accelq_binding, job.policy)->obj;
}

#endif

/* clang-format off */

#define ACCELQ_JOB_ASSIGN(job)							\
	do {									\
		const struct accelq_object *obj = accelq_trace_object(job);	\
										\
		__entry->device = obj->client->adev->id;			\
		__entry->pid = obj->client->pid;				\
		__entry->client = obj->client->id;				\
		__entry->binding = obj->handle;					\
		__entry->priority = (job)->queue->priority;			\
	} while (0)

#define ACCELQ_JOB_FORMAT "device=%d pid=%d client=%u binding=%u priority=%u"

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
	),
	TP_fast_assign(
		ACCELQ_JOB_ASSIGN(job);
		memcpy(__entry->comm, current->group_leader->comm, TASK_COMM_LEN);
	),
	TP_printk(ACCELQ_JOB_FORMAT " comm=%s", __entry->device, __entry->pid, __entry->client,
		  __entry->binding, __entry->priority, __entry->comm)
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
	),
	TP_fast_assign(
		ACCELQ_JOB_ASSIGN(job);
		__entry->core = job->core;
		__entry->step = core->step;
		__entry->call = job->call;
	),
	TP_printk(ACCELQ_JOB_FORMAT " core=%u step=%s call=%u", __entry->device, __entry->pid,
		  __entry->client, __entry->binding, __entry->priority, __entry->core,
		  __print_symbolic(__entry->step,
				   { ACCELQ_STEP_WHOLE, "whole" },
				   { ACCELQ_STEP_CALL, "call" },
				   { ACCELQ_STEP_SAVE, "save" },
				   { ACCELQ_STEP_RESTORE, "restore" },
				   { ACCELQ_STEP_CLEAR, "clear" }),
		  __entry->call)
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
	),
	TP_fast_assign(
		ACCELQ_JOB_ASSIGN(job);
		__entry->core = job->core;
		__entry->status = job->status;
		__entry->preemptions = job->preemptions;
		__entry->run_ns = job->run_ns;
	),
	TP_printk(ACCELQ_JOB_FORMAT " core=%u status=%d preemptions=%u run_ns=%llu",
		  __entry->device, __entry->pid, __entry->client, __entry->binding,
		  __entry->priority, __entry->core, __entry->status, __entry->preemptions,
		  __entry->run_ns)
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
