// SPDX-License-Identifier: GPL-2.0-only
/*
 * Shared buffers behind the mock's cache, which "selftests/vm/run --cache" turns on. Each trial has
 * an open device of its own, as another process would.
 */
#include <linux/dma-buf.h>
#include <poll.h>
#include <sys/ioctl.h>

#include "kselftest_harness.h"
#include "libsched/include/accelq_image.h"
#include "selftests/libsched/tensors/shared.h"

#define PAGE 4096

FIXTURE(frame)
{
	struct trial a, b;
	int fd;
	void *own; /* the test's own mapping */
};

FIXTURE_VARIANT(frame)
{
	bool foreign;
};

/* clang-format off */
FIXTURE_VARIANT_ADD(frame, own) { false };
FIXTURE_VARIANT_ADD(frame, udmabuf) { true };
/* clang-format on */

static int sync_own(int fd, uint64_t when)
{
	return ioctl(fd, DMA_BUF_IOCTL_SYNC, &(struct dma_buf_sync){ when | DMA_BUF_SYNC_RW });
}

/* Two jobs of the same network read the frame, in which no earlier test's data is left. */
FIXTURE_SETUP(frame)
{
	trial_open(&self->a, 0);
	trial_open(&self->b, 0);
	if (!board_get(self->a.board, MOCK_CTL_CACHE))
		SKIP(return, "needs --cache");

	self->fd = variant->foreign ? udmabuf_buffer().fd : spare_buffer();
	self->own = map_shared(self->fd, PAGE, 0);
	ASSERT_EQ(0, sync_own(self->fd, DMA_BUF_SYNC_START));
	memset(self->own, 0, PAGE);
	ASSERT_EQ(0, sync_own(self->fd, DMA_BUF_SYNC_END));
	ASSERT_EQ(0, accelq_tensor_import(self->a.input, self->fd, 0));
	ASSERT_EQ(0, accelq_tensor_import(self->b.input, self->fd, 0));
}

FIXTURE_TEARDOWN(frame)
{
	trial_close(&self->a);
	trial_close(&self->b);
}

TEST_F(frame, a_write_reaches_the_other_job)
{
	ASSERT_EQ(0, accelq_tensor_write(self->a.input, self->a.in->data, self->a.in->size));
	EXPECT_TRUE(trial_gives(&self->b, self->b.out->data));
}

TEST_F(frame, quantizing_reaches_the_other_job)
{
	const struct netgen_tensor *in = self->a.in;
	float values[PAGE];

	for (size_t i = 0; i < in->size; i++)
		values[i] = (float)in->data[i] * accelq_tensor_info(self->a.input)->scale;
	ASSERT_EQ(0, accelq_tensor_quantize(self->a.input, values, in->size, NULL));
	EXPECT_TRUE(trial_gives(&self->b, self->b.out->data));
}

TEST_F(frame, a_picture_reaches_the_other_job)
{
	const uint8_t white[3] = { 255, 255, 255 };
	const struct accelq_image image = {
		.data = white, .width = 1, .height = 1, .pixels = ACCELQ_PIXELS_RGB
	};
	struct trial alone;

	trial_open(&alone, 0);
	ASSERT_EQ(0, accelq_tensor_set_image(alone.input, &image, NULL, NULL));
	trial_run(&alone);
	ASSERT_FALSE(trial_gives(&self->b, accelq_tensor_data(alone.output)));
	ASSERT_EQ(0, accelq_tensor_set_image(self->a.input, &image, NULL, NULL));
	EXPECT_TRUE(trial_gives(&self->b, accelq_tensor_data(alone.output)));
}

TEST_F(frame, each_write_through_a_kept_pointer_reaches_the_other_job)
{
	void *kept = accelq_tensor_data(self->a.input);

	for (int round = 0; round < 2; round++) {
		memset(kept, round, self->a.in->size);
		EXPECT_FALSE(trial_gives(&self->b, self->b.out->data));
		memcpy(kept, self->a.in->data, self->a.in->size);
		EXPECT_TRUE(trial_gives(&self->b, self->b.out->data));
	}
}

TEST_F(frame, a_write_outlives_its_pointer)
{
	memcpy(accelq_tensor_data(self->a.input), self->a.in->data, self->a.in->size);
	accelq_job_free(self->a.job);
	self->a.job = NULL;
	EXPECT_TRUE(trial_gives(&self->b, self->b.out->data));
}

TEST_F(frame, a_write_survives_a_read_by_the_other_job)
{
	char seen[PAGE];

	ASSERT_EQ(0, accelq_tensor_read(self->b.input, seen, self->b.in->size));
	memcpy(accelq_tensor_data(self->a.input), self->a.in->data, self->a.in->size);
	ASSERT_EQ(0, accelq_tensor_read(self->b.input, seen, self->b.in->size));
	EXPECT_EQ(0, memcmp(seen, self->a.in->data, self->a.in->size));
}

TEST_F(frame, a_write_survives_the_other_jobs_release)
{
	memcpy(accelq_tensor_data(self->a.input), self->a.in->data, self->a.in->size);
	accelq_job_free(self->b.job);
	self->b.job = NULL;
	EXPECT_TRUE(trial_gives(&self->a, self->a.out->data));
}

/* Makes @producer write to the frame, and opens @consumer, which reads what it writes. */
static int connect_through(int fd, struct trial *producer, struct trial *consumer)
{
	trial_open(producer, 0);
	trial_open(consumer, 1);
	return accelq_tensor_write(producer->input, producer->in->data, producer->in->size) ?:
		       accelq_tensor_import(producer->output, fd, 0)			    ?:
		       accelq_tensor_import(consumer->input, fd, 0);
}

/* A job whose end the library is never asked for is as any other device, such as a camera. */
static bool capture(struct trial *camera)
{
	struct pollfd fence = { .events = POLLIN };

	return !accelq_job_submit_fenced(camera->job, NULL, 0, &fence.fd) &&
	       poll(&fence, 1, -1) == 1;
}

TEST_F(frame, a_later_frame_is_read_afresh)
{
	struct trial camera, consumer;
	char seen[PAGE];

	ASSERT_EQ(0, connect_through(self->fd, &camera, &consumer));
	ASSERT_EQ(0, accelq_tensor_read(consumer.input, seen, consumer.in->size));
	ASSERT_TRUE(capture(&camera));
	ASSERT_EQ(0, accelq_tensor_read(consumer.input, seen, consumer.in->size));
	EXPECT_EQ(0, memcmp(seen, consumer.in->data, consumer.in->size));
}

TEST_F(frame, asking_for_the_pointer_again_shows_a_later_frame)
{
	struct trial camera, consumer;

	ASSERT_EQ(0, connect_through(self->fd, &camera, &consumer));
	ASSERT_NE(NULL, accelq_tensor_data(consumer.input));
	ASSERT_TRUE(capture(&camera));
	EXPECT_EQ(0,
		  memcmp(accelq_tensor_data(consumer.input), consumer.in->data, consumer.in->size));
}

TEST_F(frame, a_kept_input_shows_the_frame_of_the_last_run)
{
	struct trial camera, consumer;
	void *kept;

	ASSERT_EQ(0, connect_through(self->fd, &camera, &consumer));
	kept = accelq_tensor_data(consumer.input);
	ASSERT_TRUE(capture(&camera));
	EXPECT_TRUE(trial_gives(&consumer, consumer.out->data));
	EXPECT_EQ(0, memcmp(kept, consumer.in->data, consumer.in->size));
}

/* The lines that the pointer has dirtied must not be written back over the result. */
TEST_F(frame, a_kept_pointer_shows_another_jobs_result)
{
	struct trial producer, consumer;
	void *kept;

	ASSERT_EQ(0, connect_through(self->fd, &producer, &consumer));
	kept = accelq_tensor_data(consumer.input);
	memset(kept, 0x55, consumer.in->size);
	trial_run(&producer);
	EXPECT_EQ(0, memcmp(kept, consumer.in->data, consumer.in->size));
	EXPECT_TRUE(trial_gives(&consumer, consumer.out->data));
}

/* The test's own mapping is stale until it is synced, so the library synced nothing. */
TEST_F(frame, a_tensor_that_nobody_asked_for_is_not_synced)
{
	struct trial producer, consumer;

	ASSERT_EQ(0, connect_through(self->fd, &producer, &consumer));
	trial_run(&producer);
	EXPECT_TRUE(trial_gives(&consumer, consumer.out->data));
	EXPECT_NE(0, memcmp(self->own, consumer.in->data, consumer.in->size));
	ASSERT_EQ(0, sync_own(self->fd, DMA_BUF_SYNC_START));
	EXPECT_EQ(0, memcmp(self->own, consumer.in->data, consumer.in->size));
}

TEST(what_came_before_the_export_counts_too)
{
	for (int pointer = 0; pointer < 2; pointer++) {
		struct trial owner, other;
		void *kept = NULL;
		size_t offset;
		int fd;

		trial_open(&owner, 0);
		trial_open(&other, 0);
		if (pointer)
			kept = accelq_tensor_data(owner.input);
		else
			ASSERT_EQ(0,
				  accelq_tensor_write(owner.input, owner.in->data, owner.in->size));
		fd = accelq_tensor_export(owner.input, &offset);
		ASSERT_EQ(0, accelq_tensor_import(other.input, fd, offset));
		if (kept)
			memcpy(kept, owner.in->data, owner.in->size);
		EXPECT_TRUE(trial_gives(&other, other.out->data));
	}
}

TEST_HARNESS_MAIN
