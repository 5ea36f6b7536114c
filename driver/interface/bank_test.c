// SPDX-License-Identifier: GPL-2.0-only
/*
 * No document promises that a core's banks survive from one start to the next, and stubs rely on
 * it. The test for that is the driver's own code, so it waits until the first preempting queue is
 * opened. Until then no job is cut, and no urgent job exists that the test could hold up.
 *
 * The test is an ordinary job of a client that has no file. The cores are identical, so it runs on
 * the first that is free, and the watchdog deals with a hang.
 */
#include <linux/device.h>
#include <linux/slab.h>

#include "driver/interface/bank_test.h"
#include "driver/interface/submit.h"
#include "driver/interface/wait.h"
#include "driver/objects/binding.h"
#include "driver/objects/workspace.h"
#include "driver/sched/cancel.h"

/* Returns the handle of a program that has calls and no uncut stream, or a negative errno. */
static int accelq_bank_test_load(struct accelq_client *client, struct accelq_program **loaded,
				 struct accelq_reason *why)
{
	struct accelq_device *adev = client->adev;
	struct accelq_start starts[ACCELQ_TEST_STARTS] = {};
	struct accelq_program *prog;
	unsigned int i;
	int err;

	prog = accelq_object_create(client, &accelq_program_type, sizeof(*prog), why);
	if (IS_ERR(prog))
		return PTR_ERR(prog);

	/* The region lies in the program's own memory, which is where a binding finds constants. */
	prog->regions[0].kind = ACCELQ_REGION_CONST;
	prog->used = BIT(0);
	prog->user = ACCELQ_USER_ROOT;
	prog->num_calls = ACCELQ_TEST_STARTS;
	prog->cut = true;
	prog->calls = kcalloc(ACCELQ_TEST_STARTS, sizeof(*prog->calls), GFP_KERNEL);
	if (!prog->calls)
		return accelq_object_finish(&prog->obj, -ENOMEM);

	err = adev->ops.write_test(adev, &prog->mem, starts, &prog->regions[0].offset, why);
	for (i = 0; i < ACCELQ_TEST_STARTS; i++)
		prog->calls[i].run = starts[i];
	*loaded = prog;
	return accelq_object_finish(&prog->obj, err);
}

/* Returns the status of a job of @program, and its core in @c. */
static int accelq_bank_test_run(struct accelq_client *client, u32 program, unsigned int *c,
				struct accelq_reason *why)
{
	/* This is the highest priority that leaves other jobs uncut. */
	const struct accelq_queue_args queue = { .priority = ACCELQ_PRIO_URGENT - 1 };
	struct accelq_bind_args bind = { .program = program };
	struct accelq_job_desc desc = {};
	struct accelq_binding *binding;
	int ret;

	ret = accelq_queue_create(client, &queue, why);
	if (ret < 0)
		return ret;
	desc.queue = ret;

	ret = accelq_workspace_reserve(client, desc.queue, program, why);
	if (ret >= 0)
		ret = accelq_binding_create(client, &bind, why);
	if (ret < 0)
		return ret;
	desc.binding = ret;

	binding = accelq_job_submit_desc(client, &desc, NULL, NULL);
	if (IS_ERR(binding))
		return PTR_ERR(binding);

	ret = accelq_job_wait(binding, KTIME_MAX) ?: binding->job.result->status;
	*c = binding->job.result->core;
	accelq_object_put(&binding->obj);
	return ret;
}

/* Returns whether the banks survived, or a negative errno, and the core that was tested in @c. */
static int accelq_bank_test_core(struct accelq_device *adev, unsigned int *c,
				 struct accelq_reason *why)
{
	struct accelq_client *client = accelq_client_create(adev);
	struct accelq_program *prog = NULL;
	struct accelq_object *obj;
	unsigned long handle;
	int ret;

	if (!client)
		return -ENOMEM;

	ret = accelq_bank_test_load(client, &prog, why);
	if (ret >= 0)
		ret = accelq_bank_test_run(client, ret, c, why);
	if (!ret) {
		ret = adev->ops.judge_test(adev, &prog->mem);
		/* The last put may come from a work item, and the caller is charged until then. */
		accelq_mem_free(&prog->mem);
	}

	xa_for_each(&client->objects, handle, obj)
		accelq_sched_destroy_handle(client, handle);
	accelq_client_put(client);
	return ret;
}

static int accelq_bank_test_refuse(struct accelq_reason *why, int err, unsigned int c)
{
	return accelq_refuse(why, err, "core %u %s in the driver's test of its banks; %s", c,
			     err == -EIO ? "wrote wrong data or none" : "hung", ACCELQ_OWN_REMEDY);
}

static int accelq_bank_test_device(struct accelq_device *adev, struct accelq_reason *why)
{
	unsigned long lost = adev->test_hung & ~READ_ONCE(adev->online);
	unsigned int c = 0;
	int ret;

	lockdep_assert_held(&adev->test_lock);

	/* A test that has cost one core is not tried on the others. */
	if (lost)
		return accelq_bank_test_refuse(why, -ETIMEDOUT, __ffs(lost));

	ret = accelq_bank_test_core(adev, &c, why);
	if (ret == -ENODEV)
		return accelq_refuse(why, ret, "cannot test the banks: no core is online");
	if (ret == -ETIMEDOUT)
		adev->test_hung |= BIT(c);
	if (ret == -ETIMEDOUT || ret == -EIO) {
		accelq_bank_test_refuse(why, ret, c);
		dev_err_ratelimited(adev->dev, "%s\n", why->text);
		return ret;
	}
	if (ret < 0)
		return accelq_refuse(why, ret, "cannot test the banks: %s",
				     why->text[0] ? why->text : "the test did not run");
	if (!ret)
		dev_notice(
			adev->dev,
			"core %u loses the contents of its banks between starts, so models that are already loaded cannot be preempted until they are loaded again; if outputs are wrong, %s\n",
			c, ACCELQ_OWN_REMEDY);

	WRITE_ONCE(adev->retention, ret ? ACCELQ_RETENTION_KEPT : ACCELQ_RETENTION_LOST);
	return 0;
}

/**
 * accelq_bank_test() - find out whether the banks survive, unless that is known or not needed
 * @adev: The caller must have the right to open a preempting queue on this device.
 * @why: This gets the cause of a failure.
 *
 * After a failure the next caller tries again, so that one late start locks nobody out.
 *
 * Return: 0, or a negative errno.
 */
int accelq_bank_test(struct accelq_device *adev, struct accelq_reason *why)
{
	int err = 0;

	if (adev->vendor_only || READ_ONCE(adev->retention) != ACCELQ_RETENTION_UNTESTED)
		return 0;

	if (mutex_lock_interruptible(&adev->test_lock))
		return -ERESTARTSYS;
	if (adev->retention == ACCELQ_RETENTION_UNTESTED)
		err = accelq_bank_test_device(adev, why);
	mutex_unlock(&adev->test_lock);
	return err;
}
