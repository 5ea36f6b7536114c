// SPDX-License-Identifier: GPL-2.0-only
/* libaccelq-xrt with XRT's own library and driver. $XCLBIN names the design, which is loaded. */
#include "kselftest_harness.h"
#include "libsched/include/accelq_xrt.h"
#include "selftests/libsched/tensors/shared.h"

#define BO_SIZE 8192
#define OFFSET 7

FIXTURE(zocl)
{
	xrtDeviceHandle device;
	struct trial trial;
};

FIXTURE_SETUP(zocl)
{
	self->device = xrtDeviceOpen(0);
	ASSERT_NE(NULL, self->device);
	ASSERT_EQ(0, xrtDeviceLoadXclbinFile(self->device, getenv("XCLBIN")));
	trial_open(&self->trial, 0);
}

FIXTURE_TEARDOWN(zocl)
{
	trial_close(&self->trial);
	EXPECT_EQ(0, xrtDeviceClose(self->device));
}

TEST_F(zocl, the_dpu_reads_and_writes_buffer_objects)
{
	xrtBufferHandle in = xrtBOAlloc(self->device, BO_SIZE, 0, 0);
	xrtBufferHandle out = xrtBOAlloc(self->device, BO_SIZE, XCL_BO_FLAGS_CACHEABLE, 0);
	struct trial *trial = &self->trial;

	ASSERT_TRUE(in && out);
	ASSERT_EQ(0, xrtBOWrite(in, trial->in->data, trial->in->size, OFFSET));
	ASSERT_EQ(0, xrtBOSync(in, XCL_BO_SYNC_BO_TO_DEVICE, BO_SIZE, 0));
	ASSERT_EQ(0, accelq_tensor_import_xrt(trial->input, in, OFFSET));
	ASSERT_EQ(0, accelq_tensor_import_xrt(trial->output, out, OFFSET));

	trial_run(trial);
	EXPECT_EQ(xrtBOAddress(in) + OFFSET, trial->input_address);
	EXPECT_EQ(xrtBOAddress(out) + OFFSET, trial->output_address);
	ASSERT_EQ(0, xrtBOSync(out, XCL_BO_SYNC_BO_FROM_DEVICE, BO_SIZE, 0));
	EXPECT_EQ(0, memcmp((char *)xrtBOMap(out) + OFFSET, trial->out->data, trial->out->size));

	/* The tensors keep the memory. */
	EXPECT_EQ(0, xrtBOFree(in));
	EXPECT_EQ(0, xrtBOFree(out));
	EXPECT_TRUE(trial_gives(trial, trial->out->data));
}

TEST_F(zocl, xrt_writes_and_reads_tensors)
{
	struct trial *trial = &self->trial;
	size_t in_offset, out_offset;
	xrtBufferHandle in, out;

	ASSERT_EQ(0, accelq_tensor_export_xrt(trial->input, self->device, &in, &in_offset));
	ASSERT_EQ(0, accelq_tensor_export_xrt(trial->output, self->device, &out, &out_offset));
	ASSERT_EQ(0, xrtBOWrite(in, trial->in->data, trial->in->size, in_offset));
	ASSERT_EQ(0, xrtBOSync(in, XCL_BO_SYNC_BO_TO_DEVICE, trial->in->size, in_offset));

	EXPECT_TRUE(trial_gives(trial, trial->out->data));
	EXPECT_EQ(xrtBOAddress(in) + in_offset, trial->input_address);
	EXPECT_EQ(xrtBOAddress(out) + out_offset, trial->output_address);
	ASSERT_EQ(0, xrtBOSync(out, XCL_BO_SYNC_BO_FROM_DEVICE, trial->out->size, out_offset));
	EXPECT_EQ(0,
		  memcmp((char *)xrtBOMap(out) + out_offset, trial->out->data, trial->out->size));
	EXPECT_EQ(0, xrtBOFree(in));
	EXPECT_EQ(0, xrtBOFree(out));
}

TEST_F(zocl, a_sub_buffer_is_refused)
{
	xrtBufferHandle parent = xrtBOAlloc(self->device, BO_SIZE, 0, 0);
	xrtBufferHandle half = xrtBOSubAlloc(parent, BO_SIZE / 2, BO_SIZE / 2);

	ASSERT_NE(NULL, half);
	EXPECT_EQ(-EINVAL, accelq_tensor_import_xrt(self->trial.input, half, 0));
	EXPECT_NE(NULL, strstr(accelq_error(), "sub-buffer"));
	EXPECT_EQ(0, xrtBOFree(half));
	EXPECT_EQ(0, xrtBOFree(parent));
}

TEST_HARNESS_MAIN
