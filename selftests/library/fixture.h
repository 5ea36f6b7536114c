/* SPDX-License-Identifier: GPL-2.0-only */
/* The harness, with a fixture that opens a rig through each door. Its network takes a few calls. */
#ifndef SELFTESTS_LIBRARY_FIXTURE_H
#define SELFTESTS_LIBRARY_FIXTURE_H

#include "kselftest_harness.h"
#include "selftests/library/rig.h"

#define NORMAL ACCELQ_PRIORITY_DEFAULT

FIXTURE(door)
{
	struct rig rig;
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
	if (!rig_open(&self->rig, variant->door))
		SKIP(return, "this needs the emulated board, and a kernel with that door");
}

FIXTURE_TEARDOWN(door)
{
	rig_close(&self->rig);
}

#endif
