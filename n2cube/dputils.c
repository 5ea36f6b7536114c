// SPDX-License-Identifier: MIT
/*
 * libdputils takes pictures from whichever OpenCV the program was built with, and resizes them with
 * that one too. So it links none, and knows only what OpenCV 3 and 4 have in common.
 */
#include <stdlib.h>

#include "n2cube/internal.h"

/* The flags of a picture hold the type of a value, and above that its channels less one. */
#define CV_DEPTH_MASK 7
#define CV_CHANNELS_MASK 0xff8
#define CV_8S 1
#define CV_MAT_MAGIC 0x42420000
#define CV_INTER_LINEAR 1

/* This is the start of a cv::Mat. */
struct mat {
	int flags, dims, rows, cols;
	uint8_t *data;
	const void *unused[6];
	const size_t *steps;
};

/* This is the CvMat of OpenCV's C interface. */
struct c_mat {
	int type, step;
	int *refcount;
	int header_refcount;
	uint8_t *data;
	int rows, cols;
};

void cvResize(const struct c_mat *from, struct c_mat *to, int method) __attribute__((weak));

static int channels_of(const struct mat *image)
{
	return (image->flags & CV_CHANNELS_MASK) / (CV_DEPTH_MASK + 1) + 1;
}

/* Returns pixels with no gaps, which the caller frees. */
static uint8_t *resize(const struct mat *image, int height, int width)
{
	int channels = channels_of(image);
	int type = CV_MAT_MAGIC | (image->flags & CV_CHANNELS_MASK);
	struct c_mat from = { type,	   (int)image->steps[0], NULL,	     0,
			      image->data, image->rows,		 image->cols };
	struct c_mat to = { type, width * channels, NULL, 0, NULL, height, width };

	if (!cvResize)
		n2cube_die("resizing a picture needs a program that links OpenCV's imgproc");
	to.data = malloc((size_t)height * to.step);
	if (!to.data)
		n2cube_die("out of memory");
	cvResize(&from, &to, CV_INTER_LINEAR);
	return to.data;
}

int dpuSetInputImageWithScale(DPUTask *task, const char *node, const struct mat *image,
			      float *means, float scale, int index)
{
	int height = dpuGetInputTensorHeight(task, node, index);
	int width = dpuGetInputTensorWidth(task, node, index);
	int channels = channels_of(image), err;
	uint8_t *resized = NULL;

	if (height < 0)
		return height;
	if (!image->data || image->dims != 2 || (image->flags & CV_DEPTH_MASK) > CV_8S)
		return n2cube_fail(N2CUBE_VALUE,
				   "the picture for node '%s' is empty, or is not made of bytes",
				   node);

	if (image->rows != height || image->cols != width ||
	    image->steps[0] != (size_t)width * channels)
		resized = resize(image, height, width);
	err = pyc_dpuSetInputData(task, node, resized ?: image->data, height, width, channels,
				  means, scale, index);
	free(resized);
	return err;
}

int dpuSetInputImage(DPUTask *task, const char *node, const struct mat *image, float *means,
		     int index)
{
	return dpuSetInputImageWithScale(task, node, image, means, 1, index);
}

int dpuSetInputImage2(DPUTask *task, const char *node, const struct mat *image, int index)
{
	float means[3];

	return dpuGetKernelMean(task, means, channels_of(image) == 1 ? 1 : 3) ?:
		       dpuSetInputImage(task, node, image, means, index);
}

/* The Python package of DNNDK 3.1 checks its arguments with these two. */
int paraCheck(DPUTask *task, const char *node, int index)
{
	int size = dpuGetInputTensorSize(task, node, index);

	return size < 0 ? size : 0;
}

int inputMeanValueCheck(const float *means)
{
	return require(means);
}
