// SPDX-License-Identifier: GPL-2.0-only
/*
 * libaccelq-xrt on the emulated board. That has no zocl, so XRT's four calls are stood in for
 * here, over real dma-bufs. Like XRT's, a buffer object owns the fd that it exports.
 */
#include <fcntl.h>

#include "kselftest_harness.h"
#include "libsched/include/accelq_xrt.h"
#include "selftests/libsched/tensors/shared.h"

struct bo {
	int fd;
	size_t size, offset;
};

xclBufferExportHandle xrtBOExport(xrtBufferHandle bhdl)
{
	return ((struct bo *)bhdl)->fd;
}

size_t xrtBOSize(xrtBufferHandle bhdl)
{
	return ((struct bo *)bhdl)->size;
}

uint64_t xrtBOAddress(xrtBufferHandle bhdl)
{
	return 0x70000000 + ((struct bo *)bhdl)->offset;
}

/* The device is where the one buffer object goes. */
xrtBufferHandle xrtBOImport(xrtDeviceHandle dhdl, xclBufferExportHandle ehdl)
{
	*(struct bo *)dhdl = (struct bo){ fcntl(ehdl, F_DUPFD, 100), lseek(ehdl, 0, SEEK_END), 0 };
	return dhdl;
}

static int lowest_free_fd(void)
{
	int fd = dup(0);

	close(fd);
	return fd;
}

TEST(a_buffer_object_feeds_the_dpu)
{
	struct bo bo = { .fd = spare_buffer() };
	struct trial trial;
	char *view;

	trial_open(&trial, 0);
	bo.size = lseek(bo.fd, 0, SEEK_END) - 10;
	view = (char *)map_shared(bo.fd, bo.size, 0) + 7;
	memcpy(view, trial.in->data, trial.in->size);

	ASSERT_EQ(0, accelq_tensor_import_xrt(trial.input, &bo, 7));
	EXPECT_EQ(0, close(bo.fd));
	EXPECT_TRUE(trial_gives(&trial, trial.out->data));
	EXPECT_TRUE(is_memory_of(trial.input_address, view, trial.in->size));
	trial_close(&trial);
}

TEST(a_sub_buffer_is_refused)
{
	struct bo bo = { .fd = spare_buffer() };
	struct trial trial;

	trial_open(&trial, 0);
	for (bo.offset = 64; bo.offset <= 4096; bo.offset *= 64) {
		bo.size = lseek(bo.fd, 0, SEEK_END) - bo.offset;
		EXPECT_EQ(-EINVAL, accelq_tensor_import_xrt(trial.input, &bo, 0));
		EXPECT_NE(NULL, strstr(accelq_error(), "sub-buffer"));
	}
	trial_close(&trial);
}

TEST(a_tensor_becomes_a_buffer_object)
{
	xrtBufferHandle handle;
	struct trial trial;
	struct bo bo;
	size_t offset;
	char *view;
	int fd;

	trial_open(&trial, 0);
	fd = lowest_free_fd();
	ASSERT_EQ(0, accelq_tensor_export_xrt(trial.input, &bo, &handle, &offset));
	EXPECT_EQ(&bo, handle);
	EXPECT_EQ(fd, lowest_free_fd());

	view = (char *)map_shared(bo.fd, bo.size, 0) + offset;
	memcpy(view, trial.in->data, trial.in->size);
	EXPECT_TRUE(trial_gives(&trial, trial.out->data));
	EXPECT_TRUE(is_memory_of(trial.input_address, view, trial.in->size));
	trial_close(&trial);
}

TEST_HARNESS_MAIN
