/* SPDX-License-Identifier: GPL-2.0-only */
/* The harness, with two fixtures that run each test through both doors. */
#ifndef KSELFTEST_FIXTURES_H
#define KSELFTEST_FIXTURES_H

#include <kselftest_harness.h>

#include "selftests/harness/rig/rig.h"

static void set_up(struct __test_metadata *_metadata, enum accelq_door door, bool needs_mock)
{
	const char *why = rig_open(door, needs_mock);

	if (why)
		SKIP(return, "%s", why);
}

/* Needs the mock, and begins with every core held. */
FIXTURE(held)
{
	char unused; /* the state is in the rig */
};

FIXTURE_VARIANT(held)
{
	enum accelq_door door;
};

/* clang-format off */
FIXTURE_VARIANT_ADD(held, uring) { ACCELQ_DOOR_URING };
FIXTURE_VARIANT_ADD(held, ioctl) { ACCELQ_DOOR_IOCTL };
/* clang-format on */

FIXTURE_SETUP(held)
{
	set_up(_metadata, variant->door, true);
}

FIXTURE_TEARDOWN_PARENT(held)
{
	rig_close();
}

/* Runs on a real board too. */
FIXTURE(live)
{
	char unused; /* the state is in the rig */
};

FIXTURE_VARIANT(live)
{
	enum accelq_door door;
};

/* clang-format off */
FIXTURE_VARIANT_ADD(live, uring) { ACCELQ_DOOR_URING };
FIXTURE_VARIANT_ADD(live, ioctl) { ACCELQ_DOOR_IOCTL };
/* clang-format on */

FIXTURE_SETUP(live)
{
	set_up(_metadata, variant->door, false);
}

FIXTURE_TEARDOWN_PARENT(live)
{
	rig_close();
}

#endif
