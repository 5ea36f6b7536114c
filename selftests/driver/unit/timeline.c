// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "selftests/driver/unit/timeline.h"
#include "selftests/harness/lib/random.h"

#define NEVER UINT64_MAX
#define WARM_UP_JOBS 10

struct accelq_stream_set timeline_set(const struct client_plan *plans, unsigned int count,
				      struct accelq_stream *streams)
{
	struct accelq_stream_set set = { streams, 0, TIMELINE_LIMIT_US, TIMELINE_CLEAR_US };

	for (const struct client_plan *plan = plans; plan < plans + count; plan++) {
		if (!plan->reserved.period_us)
			continue;
		streams[set.count] = plan->reserved;
		streams[set.count].call_us = plan->call_us;
		streams[set.count].stub_us = 2 * plan->stub_us;
		streams[set.count++].user = plan->user;
	}
	return set;
}

static struct accelq_start start_of(unsigned int bound_us)
{
	return (struct accelq_start){ .size = !!bound_us,
				      .estimate_us = bound_us ? bound_us - ACCELQ_START_US : 0 };
}

static struct accelq_group *group_of(struct timeline *t, const struct client_plan *plan)
{
	for (const struct client *other = t->clients; other < t->clients + t->num_clients; other++)
		if (other->plan.priority == plan->priority && other->plan.user == plan->user)
			return other->share.group;

	accelq_policy_group_init(&t->policy, &t->groups[t->num_clients], plan->priority,
				 plan->user);
	return &t->groups[t->num_clients];
}

/* Every fourth call begins a span of 4, and every sixteenth also one of 16. */
static void add_spans(struct client *client)
{
	struct accelq_span *span = client->spans;

	for (unsigned int length = 4; length <= 16; length *= 4) {
		for (unsigned int i = 0; i + length <= client->plan.num_calls; i += length) {
			*span = (struct accelq_span){ start_of(length * client->plan.call_us),
						      length, client->calls[i].span };
			client->calls[i].span = span++;
		}
	}
}

static void add_client(struct timeline *t, const struct client_plan *plan, uint32_t switch_us)
{
	struct client *client = &t->clients[t->num_clients];
	const struct accelq_stream *stream = &plan->reserved;

	memset(client->jobs, 0, sizeof(*client) - offsetof(struct client, jobs));
	client->plan = *plan;
	client->plan.least = plan->least ?: 100;
	client->plan.depth = plan->depth ?: 1;
	client->next_ns = t->now + plan->phase_us * ACCELQ_US;
	client->stage_ns = NEVER;
	client->whole = start_of(plan->num_calls * plan->call_us);
	for (unsigned int i = 0; i < plan->num_calls; i++)
		client->calls[i] = (struct accelq_call){
			.restore = start_of(i ? plan->stub_us : 0),
			.run = start_of(plan->call_us),
			.save = start_of(i + 1 < plan->num_calls ? plan->stub_us : 0),
		};
	add_spans(client);
	client->reservation = (struct accelq_reservation){
		.period_ns = stream->period_us * ACCELQ_US,
		.deadline_ns = stream->deadline_us * ACCELQ_US,
		.budget_ns = stream->budget_us * ACCELQ_US,
		.switch_ns = switch_us * ACCELQ_US,
		.call_ns = plan->call_us * ACCELQ_US,
		.stub_ns = 2 * ACCELQ_US * plan->stub_us,
	};
	accelq_policy_share_init(&t->policy, &client->share, group_of(t, plan));
	accelq_policy_queue_open(&t->policy, &client->queue, &client->share, 1,
				 stream->period_us ? &client->reservation : NULL);
	t->num_clients++;
}

static struct client *client_of(const struct accelq_policy_job *job)
{
	return container_of(job->queue, struct client, queue);
}

static struct accelq_start *code_of(struct timeline *t, enum accelq_step step)
{
	const struct accelq_policy_job *job = t->policy.cores[0].job;
	struct accelq_span *span = t->policy.cores[0].span;
	struct accelq_call *call = &client_of(job)->calls[job->call];

	switch (step) {
	case ACCELQ_STEP_CALL:
		return span ? &span->run : &call->run;
	case ACCELQ_STEP_SAVE:
		return &call[-1].save;
	case ACCELQ_STEP_RESTORE:
		return &call->restore;
	case ACCELQ_STEP_CLEAR:
		return &t->clears[ACCELQ_ALL_PARTS];
	default:
		return &client_of(job)->whole;
	}
}

static void dispatch(struct timeline *t)
{
	enum accelq_step step = accelq_policy_next(&t->policy, 0, t->now);
	const struct accelq_policy_core *core = &t->policy.cores[0];
	struct client *client;
	u64 percent;

	t->running = step == ACCELQ_STEP_IDLE ? NULL : code_of(t, step);
	t->end_ns = core->wake_ns ?: NEVER;
	if (!t->running)
		return;

	client = client_of(core->job);
	percent = client->plan.least + random_below(&t->seed, 101 - client->plan.least);
	t->end_ns =
		t->now + (t->running->estimate_us + ACCELQ_START_US) * ACCELQ_US * percent / 100;
	if (!core->job->call && step != ACCELQ_STEP_CLEAR && client->ended >= WARM_UP_JOBS)
		client->worst_wait_ns = max(client->worst_wait_ns, t->now - core->job->arrival_ns);
}

static void plan_next_job(struct timeline *t, struct client *client, unsigned int us)
{
	client->next_ns =
		t->now + (us + random_below(&t->seed, client->plan.jitter_us + 1)) * ACCELQ_US;
	client->announced = false;
}

static unsigned int lateness_us(const struct client_plan *plan, unsigned int frame)
{
	return (plan->late_every ? frame % plan->late_every : frame) == 1 ? plan->late_us : 0;
}

static void plan_next_frame(struct timeline *t, struct client *client)
{
	const struct client_plan *plan = &client->plan;
	unsigned int frame = client->frames++;

	plan_next_job(t, client,
		      plan->period_us + lateness_us(plan, frame + 1) - lateness_us(plan, frame));
}

static void finish(struct timeline *t)
{
	const struct accelq_policy_core *core = &t->policy.cores[0];
	struct client *client = client_of(core->job);
	const struct accelq_policy_job *job;

	accelq_policy_measure(&t->policy, t->running, t->now - core->step_ns);
	if (core->step == ACCELQ_STEP_CALL || core->step == ACCELQ_STEP_WHOLE)
		client->progress_ns += t->running->took_ns;
	job = accelq_policy_finish(&t->policy, 0, t->now);
	if (!job)
		return;

	client->in_flight--;
	client->ended++;
	client->overruns += job->overran;
	client->worst_response_ns =
		max(client->worst_response_ns,
		    t->now - (client->plan.stages ? client->frame_ns : job->arrival_ns));
	if (++client->stage < client->plan.stages)
		client->stage_ns = t->now + client->plan.gap_us * ACCELQ_US;
	if (!client->plan.period_us && client->next_ns == NEVER)
		plan_next_job(t, client, client->plan.phase_us);
}

static void add_job(struct timeline *t, struct client *client, struct accelq_policy_job *job)
{
	accelq_policy_job_init(job, &client->queue, &client->whole, client->calls,
			       client->plan.num_calls, client->plan.user, 0);
	accelq_policy_add(&t->policy, job, t->now);
	client->in_flight++;
}

/* A periodic client drops a frame for which it has no job, or while it is between two stages. */
static void submit(struct timeline *t, struct client *client)
{
	if (client->stage_ns <= t->now) {
		client->stage_ns = NEVER;
		add_job(t, client, client->jobs);
		return;
	}

	for (unsigned int j = 0; j < client->plan.depth; j++) {
		struct accelq_policy_job *job = &client->jobs[j];

		if (job->state != ACCELQ_JOB_OUTSIDE || client->stage_ns != NEVER)
			continue;
		add_job(t, client, job);
		client->frame_ns = t->now;
		client->stage = 0;
		if (client->plan.period_us)
			break;
	}
	client->next_ns = NEVER;
	if (client->plan.period_us)
		plan_next_frame(t, client);
}

static bool will_announce(const struct client *client)
{
	return client->plan.notice_us && !client->announced && client->next_ns != NEVER;
}

static u64 next_event(const struct client *client)
{
	u64 ns = client->next_ns - (will_announce(client) ? client->plan.notice_us * ACCELQ_US : 0);

	return min(ns, client->stage_ns);
}

static void step(struct timeline *t)
{
	struct client *first = t->clients;

	for (struct client *client = first + 1; client < t->clients + t->num_clients; client++)
		if (next_event(client) < next_event(first))
			first = client;

	t->now = max(t->now, min(t->end_ns, next_event(first)));
	if (t->now == t->end_ns) {
		if (t->running)
			finish(t);
		dispatch(t);
	} else if (will_announce(first) && first->stage_ns > t->now) {
		accelq_policy_announce(&t->policy, &first->queue, 1, first->next_ns, true);
		first->announced = true;
	} else {
		submit(t, first);
		if (!t->running)
			dispatch(t);
	}
}

void timeline_run(struct timeline *t, const struct client_plan *plans, unsigned int count, u64 ns)
{
	struct accelq_stream streams[TIMELINE_CLIENTS];
	struct accelq_stream_set set = timeline_set(plans, count, streams);
	unsigned int stream = 0;

	t->clears[ACCELQ_ALL_PARTS] = start_of(TIMELINE_CLEAR_US);
	accelq_policy_init(&t->policy, 1, t->clears);
	t->policy.cores[0].tolerance_ns = TIMELINE_LIMIT_US * ACCELQ_US;
	t->num_clients = 0;
	t->now = 1000 * ACCELQ_MS;
	t->end_ns = NEVER;
	t->running = NULL;
	for (const struct client_plan *plan = plans; plan < plans + count; plan++)
		add_client(t, plan,
			   plan->reserved.period_us ? accelq_switch_us(&set, stream++) : 0);

	for (u64 until = t->now + ns; t->now < until;)
		step(t);

	/* A job that has not ended counts too. */
	for (struct client *client = t->clients; client < t->clients + count; client++)
		for (unsigned int j = 0; j < TIMELINE_DEPTH; j++)
			if (client->jobs[j].state != ACCELQ_JOB_OUTSIDE)
				client->worst_response_ns =
					max(client->worst_response_ns,
					    t->now - client->jobs[j].arrival_ns);
}
