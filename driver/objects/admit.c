// SPDX-License-Identifier: GPL-2.0-only
/*
 * The reservations of every core pass the test of common/admission.c at all times. Whatever could
 * change that is admitted here first: a reservation, another program in its queue, a higher
 * call_limit_us, and a program with a start that the limit does not bound. Each change is made
 * under accelq_device.admit_lock, tested, and undone if it fails.
 */
#include <linux/slab.h>

#include "driver/objects/admit.h"

/* Each core's list has room for the reservation that is one too many. */
struct accelq_sets {
	struct accelq_stream_set cores[ACCELQ_MAX_CORES];
	struct accelq_stream streams[ACCELQ_MAX_CORES][ACCELQ_MAX_RESERVATIONS + 1];
};

static u32 accelq_fallback_us(struct accelq_device *adev, const struct accelq_demand *demand)
{
	return READ_ONCE(adev->retention) == ACCELQ_RETENTION_LOST ? demand->fallback_us : 0;
}

/*
 * The limit counts whether or not any program comes near it, so that a later load refuses nothing.
 */
static u32 accelq_longest_start_us(struct accelq_device *adev)
{
	u32 us = adev->call_limit_us;
	struct accelq_demand *demand;

	hlist_for_each_entry(demand, &adev->demands, node)
		us = max3(us, demand->longest_us, accelq_fallback_us(adev, demand));
	return us;
}

static void accelq_sets_add(struct accelq_sets *sets, unsigned int c,
			    const struct accelq_stream *stream)
{
	sets->streams[c][sets->cores[c].count++] = *stream;
}

/* After a change of user, each of several programs may need one more part of the banks cleared. */
static u32 accelq_clear_us(const struct accelq_device *adev)
{
	u32 us = 0;

	for (unsigned int part = 0; part < ACCELQ_NR_PARTS && !adev->vendor_only; part++)
		us += accelq_bound_us(adev->clears[BIT(part)].estimate_us);
	return us;
}

/* Returns the admitted reservations of each core, to be freed with kfree(), or NULL. */
static struct accelq_sets *accelq_sets_get(struct accelq_device *adev)
{
	struct accelq_sets *sets = kmalloc(sizeof(*sets), GFP_KERNEL);
	u32 call_us = accelq_longest_call_us(accelq_longest_start_us(adev));
	struct accelq_grant *grant;

	lockdep_assert_held(&adev->admit_lock);

	if (!sets)
		return NULL;

	for (unsigned int c = 0; c < ACCELQ_MAX_CORES; c++)
		sets->cores[c] = (struct accelq_stream_set){
			.streams = sets->streams[c],
			.call_us = call_us,
			.clear_us = accelq_clear_us(adev),
		};
	list_for_each_entry(grant, &adev->grants, link)
		accelq_sets_add(sets, grant->core, &grant->stream);
	return sets;
}

static int accelq_explain(const struct accelq_stream_set *set, unsigned int c,
			  struct accelq_reason *why)
{
	u32 permille = min_t(u64, DIV_ROUND_UP_ULL(accelq_load_ppm(set), 1000), U32_MAX), window_us;

	if (set->count > ACCELQ_MAX_RESERVATIONS)
		return accelq_refuse(why, -EBUSY,
				     "core %u already has %u reservations, which is the limit", c,
				     ACCELQ_MAX_RESERVATIONS);
	if (permille > ACCELQ_MAX_LOAD_PPM / 1000)
		return accelq_refuse(
			why, -EBUSY,
			"the reservations of core %u would take %u.%u%% of its time, and the limit is %u%%",
			c, permille / 10, permille % 10, ACCELQ_MAX_LOAD_PPM / 10000);

	window_us = accelq_overloaded_window(set, 0, 0);
	return accelq_refuse(
		why, -EBUSY,
		"the reservations of core %u could need %llu us within %u us, including %u us for another job's call (call_limit_us in sysfs)",
		c, accelq_demand_us(set, window_us), window_us, set->call_us);
}

/* Tells the policy the figures with which the reservations have just passed. */
static void accelq_sets_publish(struct accelq_device *adev, const struct accelq_sets *sets)
{
	unsigned int c, seen[ACCELQ_MAX_CORES] = {};
	struct accelq_grant *grant;

	list_for_each_entry(grant, &adev->grants, link) {
		c = grant->core;
		spin_lock_irq(&adev->lock);
		grant->policy.switch_ns = accelq_switch_us(&sets->cores[c], seen[c]++) * ACCELQ_US;
		grant->policy.call_ns = grant->stream.call_us * ACCELQ_US;
		grant->policy.stub_ns = grant->stream.stub_us * ACCELQ_US;
		adev->policy.cores[c].tolerance_ns = sets->cores[c].call_us * ACCELQ_US;
		spin_unlock_irq(&adev->lock);
	}
}

/* Tests the reservations as they now are. */
static int accelq_admit(struct accelq_device *adev, struct accelq_reason *why)
{
	struct accelq_sets *sets;
	int err = 0;

	if (list_empty(&adev->grants))
		return 0;

	sets = accelq_sets_get(adev);
	if (!sets)
		return -ENOMEM;

	for (unsigned int c = 0; c < ACCELQ_MAX_CORES && !err; c++)
		if (!accelq_set_fits(&sets->cores[c]))
			err = accelq_explain(&sets->cores[c], c, why);
	if (!err)
		accelq_sets_publish(adev, sets);
	kfree(sets);
	return err;
}

/* A program that keeps within call_limit_us is always admitted. */
int accelq_admit_program(struct accelq_device *adev, struct accelq_demand *demand,
			 struct accelq_reason *why)
{
	u32 us;
	int err = 0;

	mutex_lock(&adev->admit_lock);
	us = max(demand->longest_us, accelq_fallback_us(adev, demand));
	hlist_add_head(&demand->node, &adev->demands);
	if (us > adev->call_limit_us)
		err = accelq_admit(adev, why);
	if (err)
		hlist_del_init(&demand->node);
	mutex_unlock(&adev->admit_lock);

	if (err == -EBUSY)
		accelq_refuse(why, err, "the model cannot be cut below %u us, so %s", us,
			      why->text);
	return err;
}

void accelq_dismiss_program(struct accelq_device *adev, struct accelq_demand *demand)
{
	mutex_lock(&adev->admit_lock);
	hlist_del_init(&demand->node);
	mutex_unlock(&adev->admit_lock);
}

int accelq_admit_call_limit(struct accelq_device *adev, u32 limit_us)
{
	struct accelq_reason why;
	u32 old_us;
	int err;

	mutex_lock(&adev->admit_lock);
	old_us = adev->call_limit_us;
	WRITE_ONCE(adev->call_limit_us, limit_us);
	err = accelq_admit(adev, &why);
	if (err)
		WRITE_ONCE(adev->call_limit_us, old_us);
	mutex_unlock(&adev->admit_lock);
	return err;
}

/* Makes a stream allow for the jobs of one more program. The banks must have been tested. */
void accelq_stream_cover(struct accelq_device *adev, struct accelq_stream *stream,
			 const struct accelq_demand *demand)
{
	/* A stream has a call from its first program on. */
	if (!stream->call_us)
		stream->user = demand->cut.user;
	else if (stream->user != demand->cut.user)
		stream->user = ACCELQ_SEVERAL_USERS;

	stream->call_us = max(stream->call_us, demand->cut.call_us);
	stream->stub_us = max(stream->stub_us, demand->cut.stub_us);
	accelq_stream_add_call(stream, 0, accelq_fallback_us(adev, demand), 0);
}

/* Returns the core for a new stream, or a negative errno with the figures of the emptiest core. */
static int accelq_choose_core(struct accelq_device *adev, const struct accelq_stream *stream,
			      unsigned long cores, struct accelq_reason *why)
{
	struct accelq_sets *sets = accelq_sets_get(adev);
	unsigned int c, emptiest = __ffs(cores);
	int ret;

	if (!sets)
		return -ENOMEM;

	for_each_core(c, cores) {
		accelq_sets_add(sets, c, stream);
		if (accelq_load_ppm(&sets->cores[c]) < accelq_load_ppm(&sets->cores[emptiest]))
			emptiest = c;
	}
	ret = accelq_place(sets->cores, cores);
	if (ret < 0)
		ret = accelq_explain(&sets->cores[emptiest], emptiest, why);
	kfree(sets);
	return ret;
}

/* Admits a reservation, of which the caller has set only the stream, to one of @cores. */
int accelq_admit_grant(struct accelq_device *adev, struct accelq_grant *grant, unsigned long cores,
		       struct accelq_reason *why)
{
	int ret;

	grant->policy.period_ns = grant->stream.period_us * ACCELQ_US;
	grant->policy.deadline_ns = grant->stream.deadline_us * ACCELQ_US;
	grant->policy.budget_ns = grant->stream.budget_us * ACCELQ_US;

	cores &= READ_ONCE(adev->online);
	if (!cores)
		return accelq_refuse(why, -ENODEV, "none of the queue's cores is online");

	mutex_lock(&adev->admit_lock);
	ret = accelq_choose_core(adev, &grant->stream, cores, why);
	if (ret >= 0) {
		grant->core = ret;
		list_add_tail(&grant->link, &adev->grants);
		ret = accelq_admit(adev, why);
		if (ret)
			list_del_init(&grant->link);
	}
	mutex_unlock(&adev->admit_lock);
	return ret;
}

/* Admits a reservation again with one more program. What it has been given is never taken back. */
int accelq_admit_growth(struct accelq_device *adev, struct accelq_grant *grant,
			const struct accelq_demand *demand, struct accelq_reason *why)
{
	struct accelq_stream old;
	int err;

	mutex_lock(&adev->admit_lock);
	old = grant->stream;
	accelq_stream_cover(adev, &grant->stream, demand);
	err = accelq_admit(adev, why);
	if (err)
		grant->stream = old;
	mutex_unlock(&adev->admit_lock);
	return err;
}

/* The others keep the figures that they passed with, until the next change. */
void accelq_dismiss_grant(struct accelq_device *adev, struct accelq_grant *grant)
{
	mutex_lock(&adev->admit_lock);
	list_del_init(&grant->link);
	mutex_unlock(&adev->admit_lock);
}
