/* SPDX-License-Identifier: GPL-2.0-only */
/* The harness, with fixtures that open an app through each door. Its network takes a few calls. */
#ifndef SELFTESTS_JOBS_FIXTURE_H
#define SELFTESTS_JOBS_FIXTURE_H

#include "kselftest_harness.h"
#include "selftests/libsched/jobs/app.h"

#define NORMAL ACCELQ_PRIORITY_DEFAULT

static void set_up(struct __test_metadata *_metadata, const char *reason_to_skip)
{
	if (reason_to_skip)
		SKIP(return, "%s", reason_to_skip);
}

/* Needs the mock. */
FIXTURE(door)
{
	struct app app;
};

FIXTURE_VARIANT(door)
{
	enum accelq_door door;
};

/* clang-format off */
FIXTURE_VARIANT_ADD(door, io_uring) { ACCELQ_DOOR_URING };
FIXTURE_VARIANT_ADD(door, ioctl) { ACCELQ_DOOR_IOCTL };
/* clang-format on */

FIXTURE_SETUP(door)
{
	set_up(_metadata, app_open(&self->app, variant->door, true));
}

FIXTURE_TEARDOWN(door)
{
	app_close(&self->app);
}

/* Runs on a real board too. */
FIXTURE(live)
{
	struct app app;
};

FIXTURE_VARIANT(live)
{
	enum accelq_door door;
};

/* clang-format off */
FIXTURE_VARIANT_ADD(live, io_uring) { ACCELQ_DOOR_URING };
FIXTURE_VARIANT_ADD(live, ioctl) { ACCELQ_DOOR_IOCTL };
/* clang-format on */

FIXTURE_SETUP(live)
{
	set_up(_metadata, app_open(&self->app, variant->door, false));
}

FIXTURE_TEARDOWN(live)
{
	app_close(&self->app);
}

#endif
