// SPDX-License-Identifier: MIT
/*
 * Classify a camera's frames: camera MODEL.xmodel /dev/video0 FRAMES
 *
 * Two jobs take turns, so the CPU prepares one frame while the DPU works on the one before. The
 * camera gives NV12 through V4L2's multi-planar interface, as AMD's capture pipelines do.
 */
#include <accelq_image.h>
#include <fcntl.h>
#include <linux/videodev2.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "classifier.h"

#define TYPE V4L2_BUF_TYPE_VIDEO_CAPTURE_MPLANE
#define BUFFERS 4

static int camera;
static struct accelq_image frames[VIDEO_MAX_FRAME];
static struct v4l2_plane plane;
static struct v4l2_buffer buffer = {
	.type = TYPE, .memory = V4L2_MEMORY_MMAP, .m.planes = &plane, .length = 1
};

#define control(request, arg)                    \
	do {                                     \
		if (ioctl(camera, request, arg)) \
			err(1, #request);        \
	} while (0)

static void start_camera(const char *path)
{
	struct v4l2_requestbuffers request = { .count = BUFFERS,
					       .type = TYPE,
					       .memory = V4L2_MEMORY_MMAP };
	struct v4l2_format format = {
		.type = TYPE,
		.fmt.pix_mp = { .width = 640, .height = 360, .pixelformat = V4L2_PIX_FMT_NV12 },
	};

	camera = open(path, O_RDWR);
	if (camera < 0)
		err(1, "%s", path);
	control(VIDIOC_S_FMT, &format);
	if (format.fmt.pix_mp.pixelformat != V4L2_PIX_FMT_NV12)
		errx(1, "%s cannot capture frames in the format NV12", path);
	control(VIDIOC_REQBUFS, &request);

	for (buffer.index = 0; buffer.index < request.count; buffer.index++) {
		void *data;

		control(VIDIOC_QUERYBUF, &buffer);
		data = mmap(NULL, plane.length, PROT_READ, MAP_SHARED, camera, plane.m.mem_offset);
		if (data == MAP_FAILED)
			err(1, "cannot map a frame");
		frames[buffer.index] = (struct accelq_image){
			.data = data,
			.width = format.fmt.pix_mp.width,
			.height = format.fmt.pix_mp.height,
			.pixels = ACCELQ_PIXELS_NV12,
			.stride = format.fmt.pix_mp.plane_fmt[0].bytesperline,
		};
		control(VIDIOC_QBUF, &buffer);
	}
	control(VIDIOC_STREAMON, &request.type);
}

static void submit_frame(struct accelq_job *job)
{
	const struct accelq_image_options options = { .norm = classifier_norm };

	control(VIDIOC_DQBUF, &buffer);
	if (accelq_tensor_set_image(accelq_job_input(job, 0), &frames[buffer.index], &options,
				    NULL) ||
	    accelq_job_submit(job))
		errx(1, "%s", accelq_error());
	control(VIDIOC_QBUF, &buffer);
}

int main(int argc, char **argv)
{
	long count = argc == 4 ? strtol(argv[3], NULL, 10) : 0;
	struct accelq_device *device;
	struct accelq_model *model;
	struct accelq_job *jobs[2];

	if (count < 1)
		errx(2, "usage: camera MODEL.xmodel /dev/video0 FRAMES");
	if (accelq_open(NULL, &device) || accelq_model_load(device, argv[1], NULL, &model) ||
	    accelq_job_create(model, NULL, &jobs[0]) || accelq_job_create(model, NULL, &jobs[1]))
		errx(1, "%s", accelq_error());

	start_camera(argv[2]);
	submit_frame(jobs[0]);
	for (long n = 0; n < count; n++) {
		if (n + 1 < count)
			submit_frame(jobs[(n + 1) % 2]);
		if (accelq_job_wait(jobs[n % 2], ACCELQ_FOREVER))
			errx(1, "%s", accelq_error());
		printf("frame %ld: ", n);
		classifier_print(jobs[n % 2]);
	}
	return 0;
}
