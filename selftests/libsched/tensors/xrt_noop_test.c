// SPDX-License-Identifier: GPL-2.0-only
/* libaccelq-xrt with the real libxrt, whose "noop" device allocates but shares nothing. */
#include <fcntl.h>

#include "kselftest_harness.h"
#include "libsched/include/accelq_xrt.h"

static int exported = -1;

/* The host has no DPU, and so no tensor. */
int accelq_tensor_export(struct accelq_tensor *tensor, size_t *offset)
{
	(void)tensor;
	*offset = 0;
	exported = open("/dev/null", O_RDONLY);
	return exported;
}

TEST(a_failed_export_is_reported)
{
	xrtBufferHandle bo = xrtBOAlloc(xrtDeviceOpen(0), 4096, 0, 0);

	ASSERT_NE(NULL, bo);
	EXPECT_EQ(-EIO, accelq_tensor_import_xrt(NULL, bo, 0));
	EXPECT_NE(NULL, strstr(accelq_error(), "XRT could not export"));
	EXPECT_EQ(0, xrtBOFree(bo));
}

TEST(a_failed_import_is_reported)
{
	xrtDeviceHandle device = xrtDeviceOpen(0);
	xrtBufferHandle bo;
	size_t offset;

	ASSERT_NE(NULL, device);
	EXPECT_EQ(-EIO, accelq_tensor_export_xrt(NULL, device, &bo, &offset));
	EXPECT_NE(NULL, strstr(accelq_error(), "XRT could not import"));
	EXPECT_GE(exported, 0);
	EXPECT_EQ(-1, close(exported));
}

TEST_HARNESS_MAIN
