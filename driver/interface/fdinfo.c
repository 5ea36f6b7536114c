// SPDX-License-Identifier: GPL-2.0-only
/* An open file's fdinfo shows its counters, and sums up what its handles stand for. */
#include <linux/bitmap.h>
#include <linux/ktime.h>
#include <linux/seq_file.h>

#include "driver/interface/fdinfo.h"
#include "driver/objects/binding.h"
#include "driver/objects/buffer.h"
#include "driver/objects/workspace.h"
#include "driver/sched/stats.h"

/**
 * struct accelq_holdings - what a file's handles stand for
 * @priorities: The file has queues at these priorities.
 * @bytes: The file's programs, workspaces and buffers hold this many bytes.
 * @in_flight: This many of the file's jobs have not ended.
 * @waiting_ns: This is the longest wait among the jobs that have yet to start.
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
				  ->policy.share->entities[0]
				  .priority,
			  sum->priorities);
}

void accelq_show_fdinfo(struct seq_file *m, struct file *file)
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
