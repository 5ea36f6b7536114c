// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "selftests/harness/rig/trace.h"

#define NAME_SIZE 48

unsigned int job_dirty_cut(const struct job *job)
{
	for (unsigned int cut = 0; cut + 1 < job_calls(job); cut++) {
		if (start_code(job->net, SAVE(cut)).length &&
		    start_code(job->net, RESTORE(cut)).length)
			return cut;
	}
	rig_die("the network has no cut with both stubs");
}

struct code_id start_code(const struct rig_net *net, struct start start)
{
	return start.kind == START_WHOLE ? net->whole : net->program.calls[start.call][start.kind];
}

bool record_has_code(const struct start_record *record, struct code_id code)
{
	return record->crc == code.crc && record->length == code.length;
}

uint64_t record_job_base(const struct start_record *record, const struct rig_net *net)
{
	return record->base[net->model->subgraphs->outputs->region];
}

static const char *name_start(char name[NAME_SIZE], const struct rig_net *net, struct start start)
{
	static const char *const kinds[] = { "the restore stub of call", "call",
					     "the save stub of call", "the span from call" };
	int index = (int)(net - rig->nets);

	if (start.kind == START_CLEAR)
		return "a clearing";
	if (start.kind == START_WHOLE)
		snprintf(name, NAME_SIZE, "the whole of net %d", index);
	else
		snprintf(name, NAME_SIZE, "%s %u of net %d", kinds[start.kind], start.call, index);
	return name;
}

/* NULL for code that is no network's. */
static const char *name_record(char name[NAME_SIZE], const struct start_record *record)
{
	for (const struct rig_net *net = rig->nets; net < rig->nets + NETS; net++) {
		struct start start = WHOLE;

		if (record_has_code(record, net->whole))
			return name_start(name, net, start);
		for (start.call = 0; start.call < net->program.num_calls; start.call++) {
			for (start.kind = START_RESTORE; start.kind <= START_SPAN; start.kind++) {
				if (record_has_code(record, start_code(net, start)))
					return name_start(name, net, start);
			}
		}
	}
	return NULL;
}

bool running(unsigned int core, struct job *job, struct start start)
{
	char found_name[NAME_SIZE], wanted_name[NAME_SIZE];
	const char *wanted = name_start(wanted_name, job->net, start), *found;
	struct start_record record;

	if (rig->failed)
		return false;
	if (board_wait_busy(rig->board, core, &record))
		return rig_fail("core %u should run %s, but is idle", core, wanted);
	found = name_record(found_name, &record);
	if (start.kind == START_CLEAR ? !!found :
					!record_has_code(&record, start_code(job->net, start)))
		return rig_fail("core %u should run %s, but runs %s", core, wanted,
				found ?: "a clearing or unknown code");
	if (start.kind == START_CLEAR)
		return true;
	/* A job's first start shows its address. If that was another job's, this one never ends. */
	job->base = job->base ?: record_job_base(&record, job->net);
	return job->base == record_job_base(&record, job->net) ||
	       rig_fail("core %u runs %s, but for another job", core, wanted);
}

bool step(unsigned int core, struct job *job, struct start start)
{
	struct start_record record;

	if (start.kind != START_CLEAR && !start_code(job->net, start).length)
		return true;
	if (!running(core, job, start))
		return false;
	if (board_step(rig->board, core, &record) || record.outcome != MOCK_START_DONE)
		return rig_fail("the start on core %u did not end well", core);
	job->held_ns += record.end_ns - record.start_ns;
	rig->known_starts++;
	return true;
}

bool step_to(unsigned int core, struct job *job, unsigned int from, unsigned int to)
{
	for (; from < to; from++) {
		if (!step(core, job, CALL(from)))
			return false;
	}
	return running(core, job, CALL(to));
}

bool submit_and_step_to(unsigned int core, struct job *job, unsigned int to)
{
	job_submit(job);
	return step_to(core, job, 0, to);
}

bool step_and_save(unsigned int core, struct job *job, unsigned int cut)
{
	return step(core, job, CALL(cut)) && step(core, job, SAVE(cut));
}

static bool times_are_right(const struct job *job)
{
	const struct accelq_job_stats *stats = &job->stats;

	if (job->before_ns <= stats->submit_ns && stats->submit_ns <= stats->start_ns &&
	    stats->start_ns < stats->end_ns && stats->submit_ns + stats->run_ns <= stats->end_ns &&
	    stats->end_ns <= job->after_ns &&
	    /* The two clocks round differently. */
	    stats->run_ns >= job->held_ns - job->held_ns / 100)
		return true;
	return rig_fail("bad times: %" PRIu64 " <= submit %" PRIu64 " <= start %" PRIu64
			" <= end %" PRIu64 " <= %" PRIu64 "; run %" PRIu64 " >= %" PRIu64,
			job->before_ns, stats->submit_ns, stats->start_ns, stats->end_ns,
			job->after_ns, stats->run_ns, job->held_ns);
}

static bool finish(unsigned int core, struct job *job, struct start last, unsigned int preemptions)
{
	if (!rig->failed && !job_in_flight(job))
		return rig_fail("the job completed before its last start had ended");
	if (!step(core, job, last) || !job_succeeds(job))
		return false;
	if (job->stats.core != core || job->stats.preemptions != preemptions)
		return rig_fail("the job reports core %u and %u preemptions, not %u and %u",
				job->stats.core, job->stats.preemptions, core, preemptions);
	return times_are_right(job);
}

bool finish_whole(unsigned int core, struct job *job)
{
	return finish(core, job, WHOLE, 0);
}

bool finish_calls(unsigned int core, struct job *job, unsigned int from, unsigned int preemptions)
{
	unsigned int last = job_calls(job) - 1;

	return step_to(core, job, from, last) && finish(core, job, CALL(last), preemptions);
}

bool finish_in_spans(unsigned int core, struct job *job, unsigned int from,
		     unsigned int preemptions)
{
	for (;;) {
		unsigned int calls = job->net->program.span_calls[from];
		struct start start = { calls ? START_SPAN : START_CALL, from };

		from += calls ?: 1;
		if (from == job_calls(job))
			return finish(core, job, start, preemptions);
		if (!step(core, job, start))
			return false;
	}
}

bool restore_and_finish(unsigned int core, struct job *job, unsigned int cut,
			unsigned int preemptions)
{
	return step(core, job, RESTORE(cut)) && finish_calls(core, job, cut + 1, preemptions);
}

bool busy_cores_are(unsigned int mask)
{
	unsigned int busy = board_get(rig->board, MOCK_CTL_BUSY);

	return busy == mask || rig_fail("the busy cores are %#x, not %#x", busy, mask);
}

bool nothing_else_ran(void)
{
	uint64_t starts = board_starts(rig->board) - rig->first_start;

	if (starts != rig->known_starts)
		return rig_fail("%" PRIu64 " starts, not %" PRIu64, starts, rig->known_starts);
	return busy_cores_are(0);
}

size_t read_record(uint64_t first, const struct start_record **starts)
{
	static struct start_record *copy;
	size_t count = board_starts(rig->board) - first;

	free(copy);
	copy = calloc(count + 1, sizeof(*copy));
	if (!copy || board_record(rig->board, first, copy, count) != (long)count)
		rig_die("cannot read the record of starts");
	*starts = copy;
	return count;
}
