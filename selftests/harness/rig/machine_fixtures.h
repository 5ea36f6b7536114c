/* SPDX-License-Identifier: GPL-2.0-only */
/* Fixtures for the emulated board under default settings. A test that leaks CMA fails. */
#ifndef KSELFTEST_MACHINE_FIXTURES_H
#define KSELFTEST_MACHINE_FIXTURES_H

#include <kselftest_harness.h>

#include "selftests/harness/rig/machine.h"
#include "selftests/harness/rig/trace.h"

/* For tests that keep a loaded host busy for longer than the harness allows. */
#define LONG_TEST_S 300

static void set_up_machine(struct __test_metadata *_metadata, enum accelq_door door)
{
	const char *why = machine_open(door);

	if (why)
		SKIP(return, "%s", why);
}

/* Runs each test through both doors. */
FIXTURE(doors)
{
	char unused; /* the state is in the rig */
};

FIXTURE_VARIANT(doors)
{
	enum accelq_door door;
};

/* clang-format off */
FIXTURE_VARIANT_ADD(doors, uring) { ACCELQ_DOOR_URING };
FIXTURE_VARIANT_ADD(doors, ioctl) { ACCELQ_DOOR_IOCTL };
/* clang-format on */

FIXTURE_SETUP(doors)
{
	set_up_machine(_metadata, variant->door);
}

FIXTURE_TEARDOWN_PARENT(doors)
{
	EXPECT_TRUE(machine_close());
}

/* For what the door has no part in. */
FIXTURE(once)
{
	char unused; /* the state is in the rig */
};

FIXTURE_SETUP(once)
{
	set_up_machine(_metadata, ACCELQ_DOOR_IOCTL);
}

FIXTURE_TEARDOWN_PARENT(once)
{
	EXPECT_TRUE(machine_close());
}

#endif
