// SPDX-License-Identifier: GPL-2.0-only
/* An open file's fdinfo shows its counters, and sums up what its handles stand for. */
#include <linux/bitmap.h>
#include <linux/seq_file.h>

#include "driver/interface/fdinfo.h"
#include "driver/interface/usage.h"

/* The name comes last, because it may hold spaces. */
static void accelq_show_programs(struct seq_file *m, struct accelq_client *client)
{
	unsigned long handle = 0;

	while (!seq_has_overflowed(m)) {
		struct accelq_usage_args usage = {};

		if (!accelq_usage_of_program(client, handle, &usage))
			break;

		seq_printf(m,
			   "accelq-program-%u:\tbusy_ns=%llu jobs=%llu misses=%llu overruns=%llu",
			   usage.program, usage.busy_ns, usage.jobs, usage.misses, usage.overruns);
		if (usage.period_us)
			seq_printf(m, " core=%u period_us=%u deadline_us=%u budget_us=%u",
				   usage.core, usage.period_us, usage.deadline_us, usage.budget_us);
		seq_printf(m, " name=%s\n", usage.name);
		handle = usage.program + 1;
		cond_resched();
	}
}

void accelq_show_fdinfo(struct seq_file *m, struct file *file)
{
	struct accelq_client *client = file->private_data;
	DECLARE_BITMAP(priorities, ACCELQ_NR_PRIORITIES);
	struct accelq_usage_args usage = {};

	accelq_usage_of(client, &usage);
	bitmap_from_arr32(priorities, usage.priorities, ACCELQ_NR_PRIORITIES);

	seq_printf(m, "accelq-device:\t%d\n", client->adev->id);
	seq_printf(m, "accelq-client:\t%u\n", client->id);
	seq_printf(m, "accelq-priorities:\t%*pbl\n", ACCELQ_NR_PRIORITIES, priorities);
	seq_printf(m, "accelq-memory_bytes:\t%llu\n", usage.memory_bytes);
	seq_printf(m, "accelq-in_flight:\t%u\n", usage.in_flight);
	seq_printf(m, "accelq-waiting_ns:\t%llu\n", usage.waiting_ns);
	seq_printf(m, "accelq-oldest_ns:\t%llu\n", usage.oldest_ns);
	seq_printf(m, "accelq-busy_ns:\t%llu\n", usage.busy_ns);
	seq_printf(m, "accelq-jobs:\t%llu\n", usage.jobs);
	seq_printf(m, "accelq-preemptions:\t%llu\n", usage.preemptions);
	seq_printf(m, "accelq-resets:\t%llu\n", usage.resets);
	seq_printf(m, "accelq-wait_ns:\t%llu\n", usage.wait_ns);
	seq_printf(m, "accelq-max_wait_ns:\t%llu\n", usage.max_wait_ns);
	seq_printf(m, "accelq-misses:\t%llu\n", usage.misses);
	seq_printf(m, "accelq-overruns:\t%llu\n", usage.overruns);
	accelq_show_programs(m, client);
}
