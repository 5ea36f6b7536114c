/* SPDX-License-Identifier: GPL-2.0-only */
/* The harness, with fixtures that open a rig through each door. Its network takes a few calls. */
#ifndef SELFTESTS_LIBRARY_FIXTURE_H
#define SELFTESTS_LIBRARY_FIXTURE_H

#include "kselftest_harness.h"
#include "selftests/library/rig.h"

#define NORMAL ACCELQ_PRIORITY_DEFAULT

/* clang-format off */
#define RIG_FIXTURE(name, needs_mock)						\
	FIXTURE(name) { struct rig rig; };					\
	FIXTURE_VARIANT(name) { enum accelq_door door; };			\
	FIXTURE_VARIANT_ADD(name, io_uring) { ACCELQ_DOOR_URING };		\
	FIXTURE_VARIANT_ADD(name, ioctl) { ACCELQ_DOOR_IOCTL };			\
	FIXTURE_TEARDOWN(name) { rig_close(&self->rig); }			\
	FIXTURE_SETUP(name) { set_up(_metadata, rig_open(&self->rig, variant->door, needs_mock)); }
/* clang-format on */

static void set_up(struct __test_metadata *_metadata, const char *reason_to_skip)
{
	if (reason_to_skip)
		SKIP(return, "%s", reason_to_skip);
}

RIG_FIXTURE(door, true)
/* Runs on a real board too. */
RIG_FIXTURE(live, false)

#endif
