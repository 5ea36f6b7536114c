// SPDX-License-Identifier: GPL-2.0-only
/*
 * Counters are written only when a core changes hands, and after its next start. Readers
 * do the rest: they add the time of the jobs that have a core now, and walk a file's
 * objects for its memory and queues.
 */
#include <linux/bitmap.h>
#include <linux/device.h>
#include <linux/ktime.h>
#include <linux/seq_file.h>

#include "buffer.h"
#include "stats.h"
#include "workspace.h"

#define CREATE_TRACE_POINTS
#include "trace.h"

static atomic_t accelq_last_client_id;

void accelq_stats_open(struct accelq_client *client)
{
	client->id = atomic_inc_return(&accelq_last_client_id);
	client->pid = task_tgid_nr(current);
}

static struct accelq_counters *accelq_counters_of(struct accelq_policy_job *job)
{
	return &accelq_trace_object(job)->client->counters;
}

static void accelq_count_leave(struct accelq_counters *counters, u64 ns, bool done, bool preempted)
{
	counters->busy_ns += ns;
	counters->jobs += done;
	counters->preemptions += preempted;
}

static void accelq_count_wait(struct accelq_counters *counters, u64 ns)
{
	counters->wait_ns += ns;
	counters->max_wait_ns = max(counters->max_wait_ns, ns);
}

/* A job that loses its core while the banks are cleared for it has given nothing up. */
static void accelq_stats_leave(struct accelq_core *core, u64 now)
{
	struct accelq_policy_job *job = core->holder;
	bool done = job->state == ACCELQ_JOB_OUTSIDE && !job->status;
	bool preempted = job->preemptions != core->holder_preemptions;

	accelq_count_leave(&core->counters, now - core->held_ns, done, preempted);
	accelq_count_leave(accelq_counters_of(job), now - core->held_ns, done, preempted);
	if (preempted)
		trace_accelq_preempt(job);
}

static void accelq_stats_enter(struct accelq_core *core, u64 now)
{
	struct accelq_job *job = container_of(core->holder, struct accelq_job, policy);

	core->held_ns = now;
	core->holder_preemptions = job->policy.preemptions;
	if (!job->policy.run_ns) {
		accelq_count_wait(&core->counters, now - job->submit_ns);
		accelq_count_wait(accelq_counters_of(&job->policy), now - job->submit_ns);
	} else if (job->policy.preemptions) {
		trace_accelq_resume(&job->policy);
	}
}

/* The job that left is still valid: it completes only once the lock is dropped. */
void accelq_stats_switch(struct accelq_device *adev, unsigned int c, u64 now)
{
	struct accelq_core *core = &adev->cores[c];

	lockdep_assert_held(&adev->lock);

	if (core->holder)
		accelq_stats_leave(core, now);
	core->holder = adev->policy.cores[c].job;
	if (core->holder)
		accelq_stats_enter(core, now);
}

/* After the policy has let go of the core's job. */
void accelq_stats_reset(struct accelq_device *adev, unsigned int c, bool stopped, u64 now)
{
	struct accelq_core *core = &adev->cores[c];

	core->counters.resets++;
	accelq_counters_of(core->holder)->resets++;
	trace_accelq_reset(core->holder, stopped);
	accelq_stats_switch(adev, c, now);
}

/* The counters of @client, or else of core @c, as of now. */
static struct accelq_counters accelq_stats_read(struct accelq_device *adev,
						struct accelq_client *client, unsigned int c)
{
	struct accelq_counters *source = client ? &client->counters : &adev->cores[c].counters;
	struct accelq_counters counters;
	struct accelq_core *core;
	u64 now;

	spin_lock_irq(&adev->lock);
	now = ktime_get_ns();
	counters = *source;
	for (core = adev->cores; core < adev->cores + ACCELQ_MAX_CORES; core++)
		if (core->holder &&
		    (source == &core->counters || source == accelq_counters_of(core->holder)))
			counters.busy_ns += now - core->held_ns;
	spin_unlock_irq(&adev->lock);
	return counters;
}

/*
 * sysfs: a folder for each core
 */

/**
 * struct accelq_stat - a file in a core's folder
 * @attr: the file
 * @core: whose
 * @offset: of its number in struct accelq_counters
 */
struct accelq_stat {
	struct device_attribute attr;
	unsigned int core;
	size_t offset;
};

static struct accelq_device *accelq_stat_device(struct device *dev)
{
	return container_of(dev_get_drvdata(dev), struct accelq_device, misc);
}

static ssize_t accelq_stat_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	const struct accelq_stat *stat = container_of(attr, struct accelq_stat, attr);
	struct accelq_counters counters;

	counters = accelq_stats_read(accelq_stat_device(dev), NULL, stat->core);
	return sysfs_emit(buf, "%llu\n", *(u64 *)((void *)&counters + stat->offset));
}

static ssize_t accelq_online_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	const struct accelq_stat *stat = container_of(attr, struct accelq_stat, attr);

	return sysfs_emit(buf, "%lu\n",
			  READ_ONCE(accelq_stat_device(dev)->online) >> stat->core & 1);
}

#define ACCELQ_STAT_FILE(_name, _show, _core, _offset) \
	(&(&(struct accelq_stat){ __ATTR(_name, 0444, _show, NULL), _core, _offset })->attr.attr)

#define ACCELQ_STAT(_name, _core) \
	ACCELQ_STAT_FILE(_name, accelq_stat_show, _core, offsetof(struct accelq_counters, _name))

#define ACCELQ_STAT_GROUP(c)                                                                     \
	{                                                                                        \
		.name = "core" #c,                                                               \
		.attrs = (struct attribute *[]){ ACCELQ_STAT_FILE(online, accelq_online_show, c, \
								  0),                            \
						 ACCELQ_STAT(busy_ns, c),                        \
						 ACCELQ_STAT(jobs, c),                           \
						 ACCELQ_STAT(preemptions, c),                    \
						 ACCELQ_STAT(resets, c),                         \
						 ACCELQ_STAT(wait_ns, c),                        \
						 ACCELQ_STAT(max_wait_ns, c),                    \
						 NULL },                                         \
	}

const struct attribute_group accelq_stats_groups[ACCELQ_MAX_CORES] = {
	ACCELQ_STAT_GROUP(0),
	ACCELQ_STAT_GROUP(1),
	ACCELQ_STAT_GROUP(2),
	ACCELQ_STAT_GROUP(3),
};

/*
 * fdinfo
 */

/**
 * struct accelq_holdings - what a file's handles stand for
 * @priorities: of its queues
 * @bytes: in its programs, workspaces and buffers
 * @in_flight: its jobs that have not ended
 * @waiting_ns: the longest that one of them has waited, if it is still to start
 */
struct accelq_holdings {
	DECLARE_BITMAP(priorities, ACCELQ_NR_PRIORITIES);
	u64 bytes;
	u32 in_flight;
	u64 waiting_ns;
};

static void accelq_holdings_add_job(struct accelq_holdings *sum, struct accelq_device *adev,
				    struct accelq_job *job)
{
	spin_lock_irq(&adev->lock);
	if (!list_empty(&job->queue_link)) {
		sum->in_flight++;
		if (!job->start_ns)
			sum->waiting_ns = max(sum->waiting_ns, ktime_get_ns() - job->submit_ns);
	}
	spin_unlock_irq(&adev->lock);
}

static void accelq_holdings_add(struct accelq_holdings *sum, struct accelq_object *obj)
{
	if (obj->type == &accelq_program_type)
		sum->bytes += container_of(obj, struct accelq_program, obj)->mem.size;
	else if (obj->type == &accelq_workspace_type)
		sum->bytes += container_of(obj, struct accelq_workspace, obj)->mem.size;
	else if (obj->type == &accelq_buffer_type)
		sum->bytes += container_of(obj, struct accelq_buffer, obj)->dmabuf->size;
	else if (obj->type == &accelq_binding_type)
		accelq_holdings_add_job(sum, obj->client->adev,
					&container_of(obj, struct accelq_binding, obj)->job);
	else if (obj->type == &accelq_queue_type)
		__set_bit(container_of(obj, struct accelq_queue, obj)
				  ->policy.share->seats[0]
				  .priority,
			  sum->priorities);
}

void accelq_stats_show_fdinfo(struct seq_file *m, struct file *file)
{
	struct accelq_client *client = file->private_data;
	struct accelq_holdings sum = {};
	struct accelq_counters counters;
	struct accelq_object *obj;
	unsigned long handle;

	for (handle = 0; (obj = accelq_object_next(client, &handle)); handle++) {
		accelq_holdings_add(&sum, obj);
		accelq_object_put(obj);
		cond_resched();
	}
	counters = accelq_stats_read(client->adev, client, 0);

	seq_printf(m, "accelq-device:\t%d\n", client->adev->id);
	seq_printf(m, "accelq-client:\t%u\n", client->id);
	seq_printf(m, "accelq-priorities:\t%*pbl\n", ACCELQ_NR_PRIORITIES, sum.priorities);
	seq_printf(m, "accelq-memory_bytes:\t%llu\n", sum.bytes);
	seq_printf(m, "accelq-in_flight:\t%u\n", sum.in_flight);
	seq_printf(m, "accelq-waiting_ns:\t%llu\n", sum.waiting_ns);
	seq_printf(m, "accelq-busy_ns:\t%llu\n", counters.busy_ns);
	seq_printf(m, "accelq-jobs:\t%llu\n", counters.jobs);
	seq_printf(m, "accelq-preemptions:\t%llu\n", counters.preemptions);
	seq_printf(m, "accelq-resets:\t%llu\n", counters.resets);
	seq_printf(m, "accelq-wait_ns:\t%llu\n", counters.wait_ns);
	seq_printf(m, "accelq-max_wait_ns:\t%llu\n", counters.max_wait_ns);
}
