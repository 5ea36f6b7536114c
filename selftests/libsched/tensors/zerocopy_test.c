// SPDX-License-Identifier: GPL-2.0-only
/*
 * Tensors in the buffers of real exporters, and real importers of ours. Each test maps the buffer
 * through its owner, and looks at the RAM whose address the DPU was given.
 */
#include <err.h>
#include <fcntl.h>
#include <linux/dma-heap.h>
#include <linux/udmabuf.h>
#include <linux/videodev2.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <xf86drm.h>
#include <xf86drmMode.h>

#include "kselftest_harness.h"
#include "libsched/include/accelq_convert.h"
#include "selftests/libsched/tensors/shared.h"

#define PAGE 4096
#define CAPTURE V4L2_BUF_TYPE_VIDEO_CAPTURE
#define VIVID_HDMI 3

/* For the steps that are not under test. */
#define TRY(call) try(call, #call)

static int try(int ret, const char *what)
{
	if (ret < 0)
		err(1, "%s", what);
	return ret;
}

#define REFUSED(error, words, call)                             \
	do {                                                    \
		EXPECT_EQ(error, call);                         \
		EXPECT_NE(NULL, strstr(accelq_error(), words)); \
	} while (0)

/* A camera with grey frames of one page, and room for buffers of @memory. */
static int open_camera(enum v4l2_memory memory)
{
	struct v4l2_requestbuffers request = { .count = 2, .type = CAPTURE, .memory = memory };
	struct v4l2_format format = {
		.type = CAPTURE,
		.fmt.pix = { .width = 64, .height = 64, .pixelformat = V4L2_PIX_FMT_GREY },
	};
	int camera = TRY(open("/dev/video0", O_RDWR));

	TRY(ioctl(camera, VIDIOC_S_INPUT, &(int){ VIVID_HDMI }));
	TRY(ioctl(camera, VIDIOC_S_FMT, &format));
	TRY(ioctl(camera, VIDIOC_REQBUFS, &request));
	return camera;
}

/* One frame into buffer 0, or into @fd. vivid will not start with a single buffer queued. */
static void capture(int camera, enum v4l2_memory memory, int fd)
{
	struct v4l2_buffer buffer = { .type = CAPTURE, .memory = memory, .m.fd = fd };
	struct v4l2_buffer second = buffer;

	second.index = 1;
	if (memory == V4L2_MEMORY_DMABUF)
		second.m.fd = spare_buffer();
	TRY(ioctl(camera, VIDIOC_QBUF, &buffer));
	TRY(ioctl(camera, VIDIOC_QBUF, &second));
	TRY(ioctl(camera, VIDIOC_STREAMON, &buffer.type));
	TRY(ioctl(camera, VIDIOC_DQBUF, &buffer));
	TRY(ioctl(camera, VIDIOC_STREAMOFF, &buffer.type));
}

static struct buffer camera_buffer(int camera, int mode)
{
	struct v4l2_exportbuffer export = { .type = CAPTURE, .flags = mode };
	struct v4l2_buffer info = { .type = CAPTURE, .memory = V4L2_MEMORY_MMAP };

	TRY(ioctl(camera, VIDIOC_QUERYBUF, &info));
	TRY(ioctl(camera, VIDIOC_EXPBUF, &export));
	return (struct buffer){ export.fd, map_shared(camera, info.length, info.m.offset),
				info.length };
}

static struct buffer from_v4l2(int mode)
{
	return camera_buffer(open_camera(V4L2_MEMORY_MMAP), mode);
}

/* vgem's pages are scattered, so only a buffer of one is sure to be contiguous. */
static struct buffer from_drm(int mode)
{
	int card = TRY(open("/dev/dri/card0", O_RDWR)), fd;
	uint64_t size, offset;
	uint32_t handle, pitch;

	TRY(drmModeCreateDumbBuffer(card, 32, 32, 32, 0, &handle, &pitch, &size));
	TRY(drmModeMapDumbBuffer(card, handle, &offset));
	TRY(drmPrimeHandleToFD(card, handle, mode, &fd));
	return (struct buffer){ fd, map_shared(card, size, offset), size };
}

static struct buffer from_heap(int mode)
{
	struct dma_heap_allocation_data data = { .len = 4 * PAGE, .fd_flags = mode };

	TRY(ioctl(TRY(open("/dev/dma_heap/reserved", O_RDONLY)), DMA_HEAP_IOCTL_ALLOC, &data));
	return (struct buffer){ data.fd, mode == O_RDWR ? map_shared(data.fd, data.len, 0) : NULL,
				data.len };
}

/* udmabuf's fds are always writable. */
static struct buffer from_udmabuf(int mode)
{
	(void)mode;
	return udmabuf_buffer();
}

FIXTURE(exporter)
{
	struct trial trial;
};

FIXTURE_VARIANT(exporter)
{
	struct buffer (*create)(int mode);
};

/* clang-format off */
FIXTURE_VARIANT_ADD(exporter, v4l2) { from_v4l2 };
FIXTURE_VARIANT_ADD(exporter, drm) { from_drm };
FIXTURE_VARIANT_ADD(exporter, udmabuf) { from_udmabuf };
FIXTURE_VARIANT_ADD(exporter, heap) { from_heap };
/* clang-format on */

FIXTURE_SETUP(exporter)
{
	trial_open(&self->trial, 0);
}

FIXTURE_TEARDOWN(exporter)
{
	trial_close(&self->trial);
}

TEST_F(exporter, input_at_any_offset)
{
	struct buffer buffer = variant->create(O_RDWR);
	struct trial *trial = &self->trial;
	size_t last = buffer.size - trial->in->size;
	const size_t offsets[] = { 0, 1, 63, last / 2 | 1, last };

	for (size_t i = 0; i < ARRAY_SIZE(offsets); i++) {
		memset(buffer.view, 0x7f, buffer.size);
		memcpy(buffer.view + offsets[i], trial->in->data, trial->in->size);
		ASSERT_EQ(0, accelq_tensor_import(trial->input, buffer.fd, offsets[i]));
		EXPECT_TRUE(trial_gives(trial, trial->out->data));
		EXPECT_TRUE(is_memory_of(trial->input_address, buffer.view + offsets[i],
					 trial->in->size));
	}
	REFUSED(-EINVAL, "in a buffer of", accelq_tensor_import(trial->input, buffer.fd, last + 1));
	EXPECT_TRUE(trial_gives(trial, trial->out->data));
}

TEST_F(exporter, output_at_any_offset)
{
	struct buffer buffer = variant->create(O_RDWR);
	struct trial *trial = &self->trial;
	const size_t offsets[] = { 0, 3, buffer.size - trial->out->size };
	char *expected = malloc(buffer.size);

	ASSERT_EQ(0, accelq_tensor_write(trial->input, trial->in->data, trial->in->size));
	for (size_t i = 0; i < ARRAY_SIZE(offsets); i++) {
		memset(buffer.view, 0x7f, buffer.size);
		memset(expected, 0x7f, buffer.size);
		memcpy(expected + offsets[i], trial->out->data, trial->out->size);
		ASSERT_EQ(0, accelq_tensor_import(trial->output, buffer.fd, offsets[i]));
		trial_run(trial);
		EXPECT_EQ(0, memcmp(expected, buffer.view, buffer.size));
		EXPECT_TRUE(is_memory_of(trial->output_address, buffer.view + offsets[i],
					 trial->out->size));
	}
	free(expected);
}

TEST_F(exporter, the_cpu_shares_it_after_its_fd_is_closed)
{
	struct buffer buffer = variant->create(O_RDWR);
	struct trial *trial = &self->trial;

	ASSERT_EQ(0, accelq_tensor_import(trial->input, buffer.fd, 5));
	close(buffer.fd);
	ASSERT_EQ(0, accelq_tensor_write(trial->input, trial->in->data, trial->in->size));
	EXPECT_EQ(0, memcmp(trial->in->data, buffer.view + 5, trial->in->size));
	EXPECT_TRUE(trial_gives(trial, trial->out->data));
}

FIXTURE(read_only)
{
	struct trial trial;
};

FIXTURE_VARIANT(read_only)
{
	struct buffer (*create)(int mode);
};

/* clang-format off */
FIXTURE_VARIANT_ADD(read_only, v4l2) { from_v4l2 };
FIXTURE_VARIANT_ADD(read_only, drm) { from_drm };
/* clang-format on */

FIXTURE_SETUP(read_only)
{
	trial_open(&self->trial, 0);
}

FIXTURE_TEARDOWN(read_only)
{
	trial_close(&self->trial);
}

TEST_F(read_only, is_only_an_input)
{
	struct buffer buffer = variant->create(O_RDONLY);
	struct trial *trial = &self->trial;

	REFUSED(-EACCES, "read-only", accelq_tensor_import(trial->output, buffer.fd, 0));
	memcpy(buffer.view, trial->in->data, trial->in->size);
	ASSERT_EQ(0, accelq_tensor_import(trial->input, buffer.fd, 0));
	REFUSED(-EACCES, "read-only",
		accelq_tensor_quantize_u8(trial->input, (uint8_t *)trial->in->data, trial->in->size,
					  NULL));
	EXPECT_TRUE(trial_gives(trial, trial->out->data));
	EXPECT_TRUE(is_memory_of(trial->input_address, buffer.view, trial->in->size));
}

/* Whether the job's input is the frame at @view: it gives what a copy of that frame gives. */
static bool runs_on_frame(struct trial *trial, char *view)
{
	struct trial copy;
	bool right;

	trial_open(&copy, 0);
	if (accelq_tensor_write(copy.input, view, copy.in->size))
		errx(1, "%s", accelq_error());
	trial_run(&copy);
	right = trial_gives(trial, accelq_tensor_data(copy.output)) &&
		is_memory_of(trial->input_address, view, trial->in->size) &&
		!is_memory_of(copy.input_address, view, trial->in->size);
	trial_close(&copy);
	return right && memcmp(view, view + 1, trial->in->size - 1) != 0;
}

TEST(a_frame_in_the_cameras_buffer)
{
	int camera = open_camera(V4L2_MEMORY_MMAP);
	struct buffer buffer = camera_buffer(camera, O_RDONLY);
	struct trial trial;

	trial_open(&trial, 0);
	ASSERT_EQ(0, accelq_tensor_import(trial.input, buffer.fd, 0));
	capture(camera, V4L2_MEMORY_MMAP, 0);
	EXPECT_TRUE(runs_on_frame(&trial, buffer.view));
	trial_close(&trial);
}

/* V4L2 captures to a buffer's first byte, so the tensor is moved there. */
TEST(a_frame_in_our_buffer)
{
	struct trial trial;
	size_t offset;
	int fd;

	trial_open(&trial, 0);
	fd = accelq_tensor_export(trial.input, &offset);
	ASSERT_EQ(0, accelq_tensor_import(trial.input, fd, 0));
	capture(open_camera(V4L2_MEMORY_DMABUF), V4L2_MEMORY_DMABUF, fd);
	EXPECT_TRUE(runs_on_frame(&trial, map_shared(fd, PAGE, 0)));
	trial_close(&trial);
}

TEST(drm_imports_our_output)
{
	int card = TRY(open("/dev/dri/card0", O_RDWR)), fd;
	struct trial trial;
	uint32_t handle;
	size_t offset;
	char *view;

	trial_open(&trial, 0);
	fd = accelq_tensor_export(trial.output, &offset);
	ASSERT_EQ(0, drmPrimeFDToHandle(card, fd, &handle));
	close(fd);
	ASSERT_EQ(0, accelq_tensor_write(trial.input, trial.in->data, trial.in->size));
	trial_run(&trial);

	ASSERT_EQ(0, drmPrimeHandleToFD(card, handle, DRM_RDWR, &fd));
	view = (char *)map_shared(fd, offset + trial.out->size, 0) + offset;
	EXPECT_EQ(0, memcmp(trial.out->data, view, trial.out->size));
	EXPECT_TRUE(is_memory_of(trial.output_address, view, trial.out->size));
	trial_close(&trial);
}

struct parcel {
	size_t offset;
	uint64_t address;
};

/* Sends or receives @parcel with an fd, and returns that. */
static int pass(int socket, struct parcel *parcel, int fd)
{
	union {
		struct cmsghdr header;
		char bytes[CMSG_SPACE(sizeof(int))];
	} control = { .header = { .cmsg_len = CMSG_LEN(sizeof(int)),
				  .cmsg_level = SOL_SOCKET,
				  .cmsg_type = SCM_RIGHTS } };
	struct msghdr message = { .msg_iov = &(struct iovec){ parcel, sizeof(*parcel) },
				  .msg_iovlen = 1,
				  .msg_control = &control,
				  .msg_controllen = sizeof(control) };

	memcpy(CMSG_DATA(&control.header), &fd, sizeof(fd));
	TRY(fd < 0 ? recvmsg(socket, &message, 0) : sendmsg(socket, &message, 0));
	memcpy(&fd, CMSG_DATA(&control.header), sizeof(fd));
	return fd;
}

TEST(an_output_feeds_another_process)
{
	struct parcel parcel = {};
	int sockets[2], status;
	struct trial trial;

	TRY(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, sockets));
	if (!TRY(fork())) {
		trial_open(&trial, 0);
		TRY(accelq_tensor_write(trial.input, trial.in->data, trial.in->size));
		trial_run(&trial);
		parcel.address = trial.output_address;
		pass(sockets[0], &parcel, TRY(accelq_tensor_export(trial.output, &parcel.offset)));
		_exit(0);
	}
	TRY(wait(&status));
	ASSERT_EQ(0, status);

	status = pass(sockets[1], &parcel, -1);
	trial_open(&trial, 1);
	ASSERT_EQ(0, accelq_tensor_import(trial.input, status, parcel.offset));
	EXPECT_TRUE(trial_gives(&trial, trial.out->data));
	EXPECT_EQ(parcel.address, trial.input_address);
	trial_close(&trial);
}

/* The same page twice cannot be contiguous. */
TEST(a_scattered_buffer_is_refused)
{
	struct udmabuf_create_list *list = calloc(1, sizeof(*list) + 2 * sizeof(list->list[0]));
	struct udmabuf_create_item page = { .memfd = sealed_memfd(0, PAGE), .size = PAGE };
	struct trial trial;
	int fd;

	list->count = 2;
	list->list[0] = page;
	list->list[1] = page;
	fd = TRY(ioctl(TRY(open("/dev/udmabuf", O_RDWR)), UDMABUF_CREATE_LIST, list));
	free(list);

	trial_open(&trial, 0);
	ASSERT_EQ(0, accelq_tensor_write(trial.input, trial.in->data, trial.in->size));
	REFUSED(-EINVAL, "not contiguous for the device", accelq_tensor_import(trial.input, fd, 0));
	REFUSED(-EINVAL, "not a dma-buf", accelq_tensor_import(trial.input, page.memfd, 0));
	EXPECT_TRUE(trial_gives(&trial, trial.out->data));
	trial_close(&trial);
}

TEST_HARNESS_MAIN
