// SPDX-License-Identifier: GPL-2.0-only
/* A device's settings and its cores' counters are files in sysfs. */
#include <linux/device.h>

#include "driver/interface/sysfs.h"
#include "driver/objects/admit.h"
#include "driver/sched/stats.h"

static struct accelq_device *accelq_sysfs_device(struct device *dev)
{
	return container_of(dev_get_drvdata(dev), struct accelq_device, misc);
}

/**
 * struct accelq_setting - a number in sysfs
 * @attr: This is the setting's file.
 * @offset: The setting's u32 lies at this offset in struct accelq_device.
 * @min: Smaller values are refused.
 * @max: Larger values are refused.
 */
struct accelq_setting {
	struct device_attribute attr;
	size_t offset;
	u32 min;
	u32 max;
};

static u32 *accelq_setting_value(struct device *dev, struct device_attribute *attr)
{
	struct accelq_device *adev = accelq_sysfs_device(dev);

	return (void *)adev + container_of(attr, struct accelq_setting, attr)->offset;
}

static ssize_t accelq_setting_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%u\n", READ_ONCE(*accelq_setting_value(dev, attr)));
}

static ssize_t accelq_setting_store(struct device *dev, struct device_attribute *attr,
				    const char *buf, size_t count)
{
	const struct accelq_setting *setting = container_of(attr, struct accelq_setting, attr);
	u32 value;
	int err;

	err = kstrtou32(buf, 0, &value);
	if (err)
		return err;
	if (value < setting->min || value > setting->max)
		return -ERANGE;
	if (setting->offset == offsetof(struct accelq_device, call_limit_us))
		return accelq_admit_call_limit(accelq_sysfs_device(dev), value) ?: count;

	WRITE_ONCE(*accelq_setting_value(dev, attr), value);
	return count;
}

#define ACCELQ_SETTING_IN(_name, _member, _min, _max)                                            \
	{                                                                                        \
		.attr = __ATTR(_name, 0644, accelq_setting_show, accelq_setting_store),          \
		.offset = offsetof(struct accelq_device, _member), .min = (_min), .max = (_max), \
	}
#define ACCELQ_SETTING(_name, _min, _max) ACCELQ_SETTING_IN(_name, _name, _min, _max)

static struct accelq_setting accelq_call_limit =
	ACCELQ_SETTING(call_limit_us, 10, ACCELQ_MAX_PROGRAM_MS * 1000);
static struct accelq_setting accelq_timeout = ACCELQ_SETTING(timeout_ms, 10, 600000);
static struct accelq_setting accelq_outage = ACCELQ_SETTING(outage_ms, 0, 600000);
static struct accelq_setting accelq_fence_timeout = ACCELQ_SETTING(fence_timeout_ms, 10, 600000);
static struct accelq_setting accelq_user_memory = ACCELQ_SETTING(user_memory_mb, 1, U32_MAX);
static struct accelq_setting accelq_spin = ACCELQ_SETTING(spin_us, 0, 1000);
static struct accelq_setting accelq_strict =
	ACCELQ_SETTING_IN(strict_priority, policy.strict_priority, 0, 1);

static struct attribute *accelq_attrs[] = {
	&accelq_call_limit.attr.attr,  &accelq_timeout.attr.attr,
	&accelq_outage.attr.attr,      &accelq_fence_timeout.attr.attr,
	&accelq_user_memory.attr.attr, &accelq_spin.attr.attr,
	&accelq_strict.attr.attr,      NULL,
};

static const struct attribute_group accelq_group = { .attrs = accelq_attrs };

/*
 * Each core has a folder of counters.
 */

/**
 * struct accelq_stat - a file in a core's folder
 * @attr: This is the file.
 * @core: The file belongs to this core.
 * @offset: The file shows the number at this offset in struct accelq_counters.
 */
struct accelq_stat {
	struct device_attribute attr;
	unsigned int core;
	size_t offset;
};

static ssize_t accelq_stat_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	const struct accelq_stat *stat = container_of(attr, struct accelq_stat, attr);
	struct accelq_device *adev = accelq_sysfs_device(dev);
	struct accelq_counters counters;

	counters = accelq_stats_read(adev, &adev->cores[stat->core].counters);
	return sysfs_emit(buf, "%llu\n", *(u64 *)((void *)&counters + stat->offset));
}

static ssize_t accelq_online_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	const struct accelq_stat *stat = container_of(attr, struct accelq_stat, attr);

	return sysfs_emit(buf, "%lu\n",
			  READ_ONCE(accelq_sysfs_device(dev)->online) >> stat->core & 1);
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
						 ACCELQ_STAT(misses, c),                         \
						 ACCELQ_STAT(overruns, c),                       \
						 NULL },                                         \
	}

static const struct attribute_group accelq_stats_groups[ACCELQ_MAX_CORES] = {
	ACCELQ_STAT_GROUP(0),
	ACCELQ_STAT_GROUP(1),
	ACCELQ_STAT_GROUP(2),
	ACCELQ_STAT_GROUP(3),
};

/* Chooses the files that the device gets when it is registered. */
void accelq_sysfs_init(struct accelq_device *adev)
{
	unsigned int c;

	adev->misc.groups = adev->groups;
	adev->groups[0] = &accelq_group;
	for (c = 0; c < adev->policy.num_cores; c++)
		adev->groups[c + 1] = &accelq_stats_groups[c];
}
