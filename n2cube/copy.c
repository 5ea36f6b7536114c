// SPDX-License-Identifier: MIT
/* Copies between a program's arrays and a task's tensors, with N2Cube's rounding. */
#include <string.h>
#include <sys/param.h>

#include "n2cube/internal.h"
#include "n2cube/normalize.h"

enum layout {
	HWC,
	CHW,
};

/* Converts @count elements, which are adjacent in @array, and @step bytes apart in @tensor. */
typedef void convert_fn(int8_t *restrict tensor, size_t step, void *restrict array, size_t count,
			float scale);

static void set_int8(int8_t *restrict tensor, size_t step, void *restrict array, size_t count,
		     float scale)
{
	if (step == 1)
		memcpy(tensor, array, count);
	for (size_t i = 0; step > 1 && i < count; i++)
		tensor[i * step] = ((const int8_t *)array)[i];
}

static void get_int8(int8_t *restrict tensor, size_t step, void *restrict array, size_t count,
		     float scale)
{
	if (step == 1)
		memcpy(array, tensor, count);
	for (size_t i = 0; step > 1 && i < count; i++)
		((int8_t *)array)[i] = tensor[i * step];
}

static void set_float(int8_t *restrict tensor, size_t step, void *restrict array, size_t count,
		      float scale)
{
	int low = 0, high = 0;

	for (size_t i = 0; i < count; i++) {
		int value = (int)(((const float *)array)[i] * scale);

		low = MIN(low, value);
		high = MAX(high, value);
		tensor[i * step] = (int8_t)value;
	}
	if (low < INT8_MIN || high > INT8_MAX)
		n2cube_die(
			"an input value times the tensor's scale of %g is %d, which is outside -128 to 127; preprocess the input in the same way as when the model was quantised",
			scale, high > INT8_MAX ? high : low);
}

static void get_float(int8_t *restrict tensor, size_t step, void *restrict array, size_t count,
		      float scale)
{
	for (size_t i = 0; i < count; i++)
		((float *)array)[i] = (float)tensor[i * step] * scale;
}

/* The array is made of runs: the channels of CHW, and the pixels of HWC unless those touch. */
static void convert_runs(const struct task_tensor *t, enum layout layout, convert_fn *convert,
			 char *array, size_t element_size, size_t size)
{
	size_t channels = t->info->shape[3], pixel_step = t->info->strides[2];
	size_t length = pixel_step == channels ? size : channels;
	int8_t *run = t->address;

	if (layout == CHW)
		length = t->info->elements / channels;
	for (size_t done = 0; done < size; done += length, run += layout == CHW ? 1 : pixel_step)
		convert(run, layout == CHW ? pixel_step : 1, array + done * element_size,
			MIN(length, size - done), t->scale);
}

static int copy(DPUTask *task, const char *node, int index, enum layout layout, convert_fn *convert,
		void *array, int size)
{
	enum side side = convert == set_int8 || convert == set_float ? INPUT : OUTPUT;
	bool floats = convert == set_float || convert == get_float;
	struct task_tensor *t;
	int err = tensor_find(task, node, side, index, &t);
	size_t elements;

	if (!t)
		return err;
	if (!array || !size)
		return n2cube_fail(N2CUBE_NULL, "node '%s' was given no data, or a size of 0",
				   node);

	/* Of the functions for outputs, N2Cube refuses too large a size in only one. */
	elements = t->info->elements;
	if (size < 0 || (side == INPUT && (size_t)size != elements) ||
	    (layout == HWC && !floats && (size_t)size > elements))
		return n2cube_fail(N2CUBE_SIZE, "the tensor of node '%s' has %zu elements, not %d",
				   node, elements, size);

	convert_runs(t, layout, convert, array, floats ? sizeof(float) : 1,
		     MIN((size_t)size, elements));
	return 0;
}

int dpuSetInputTensorInHWCInt8(DPUTask *task, const char *node, int8_t *data, int size, int index)
{
	return copy(task, node, index, HWC, set_int8, data, size);
}

int dpuSetInputTensorInHWCFP32(DPUTask *task, const char *node, float *data, int size, int index)
{
	return copy(task, node, index, HWC, set_float, data, size);
}

int dpuSetInputTensorInCHWInt8(DPUTask *task, const char *node, int8_t *data, int size, int index)
{
	return copy(task, node, index, CHW, set_int8, data, size);
}

int dpuSetInputTensorInCHWFP32(DPUTask *task, const char *node, float *data, int size, int index)
{
	return copy(task, node, index, CHW, set_float, data, size);
}

int dpuGetOutputTensorInHWCInt8(DPUTask *task, const char *node, int8_t *data, int size, int index)
{
	return copy(task, node, index, HWC, get_int8, data, size);
}

int dpuGetOutputTensorInHWCFP32(DPUTask *task, const char *node, float *data, int size, int index)
{
	return copy(task, node, index, HWC, get_float, data, size);
}

int dpuGetOutputTensorInCHWInt8(DPUTask *task, const char *node, int8_t *data, int size, int index)
{
	return copy(task, node, index, CHW, get_int8, data, size);
}

int dpuGetOutputTensorInCHWFP32(DPUTask *task, const char *node, float *data, int size, int index)
{
	return copy(task, node, index, CHW, get_float, data, size);
}

int pyc_dpuSetInputData(DPUTask *task, const char *node, uint8_t *pixels, int height, int width,
			int channels, float *means, float scale, int index)
{
	struct task_tensor *t;
	int err = tensor_find(task, node, INPUT, index, &t);
	size_t pixel_step;

	if (!t)
		return err;
	if (require(pixels) || require(means))
		return N2CUBE_NULL;
	if (channels != 1 && channels != 3)
		return n2cube_fail(N2CUBE_VALUE, "a picture needs 1 or 3 channels, not %d",
				   channels);
	if (channels != dpuGetTensorChannel(t))
		return n2cube_fail(N2CUBE_CHANNELS, "node '%s' takes %d channels, not %d", node,
				   dpuGetTensorChannel(t), channels);
	if (height != dpuGetTensorHeight(t) || width != dpuGetTensorWidth(t))
		return n2cube_fail(N2CUBE_SIZE, "node '%s' takes %d x %d pixels, not %d x %d", node,
				   dpuGetTensorWidth(t), dpuGetTensorHeight(t), width, height);

	scale *= t->scale;
	pixel_step = t->info->strides[2];
	if (channels == 3 && pixel_step == 3) {
		dpuProcessNormalizion(t->address, pixels, height, width, means, scale, 3 * width);
		return 0;
	}
	for (size_t i = 0; i < (size_t)height * width; i++)
		for (int c = 0; c < channels; c++)
			t->address[i * pixel_step + c] = normalize(*pixels++, means[c], scale);
	return 0;
}
