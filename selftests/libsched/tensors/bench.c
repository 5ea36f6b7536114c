// SPDX-License-Identifier: GPL-2.0-only
/* For "make bench": conversion, pictures and import, on the input of a model. */
#include <accelq_image.h>
#include <err.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "selftests/libsched/tensors/bench_input.h"

#define WIDTH 1920
#define HEIGHT 1080
#define ROUNDS 5

static const struct accelq_tensor_info *info;
static struct accelq_norm norm = { .mean = { 104, 107, 123 } };
static struct accelq_tensor *tensor;
static uint8_t *bytes, *picture;
static int8_t *stored;
static float *floats;
static size_t other_offset;
static int other_fd;

/* The loops that an application would write. Unlike the library, they do not saturate. */
static __always_inline void plain_loop(bool from_bytes)
{
	const float mean[] = { norm.mean[0], norm.mean[1], norm.mean[2] };
	const float gain = norm.scale[0] / info->scale;
	const size_t count = info->elements;
	const uint8_t *u8 = bytes;
	const float *f32 = floats;
	int8_t *out = stored;

	for (size_t i = 0; i < count; i += 3) {
#pragma GCC unroll 3
		for (size_t c = 0; c < 3; c++)
			out[i + c] =
				(int8_t)(((from_bytes ? u8[i + c] : f32[i + c]) - mean[c]) * gain);
	}
}

static void plain_quantize(void)
{
	plain_loop(false);
}

static void plain_quantize_u8(void)
{
	plain_loop(true);
}

static void plain_dequantize(void)
{
	const size_t count = info->elements;
	const float scale = info->scale;
	const int8_t *in = stored;
	float *out = floats;

	for (size_t i = 0; i < count; i++)
		out[i] = in[i] * scale;
}

static void quantize(void)
{
	must(accelq_tensor_quantize(tensor, floats, info->elements, &norm));
}

static void quantize_u8(void)
{
	must(accelq_tensor_quantize_u8(tensor, bytes, info->elements, &norm));
}

static void dequantize(void)
{
	must(accelq_tensor_dequantize(tensor, floats, info->elements));
}

static void set_image(enum accelq_pixels pixels, struct accelq_rect region)
{
	const struct accelq_image image = {
		.data = picture, .width = WIDTH, .height = HEIGHT, .pixels = pixels
	};
	const struct accelq_image_options options = { .region = region,
						      .fit = ACCELQ_FIT_LETTERBOX,
						      .norm = norm };

	must(accelq_tensor_set_image(tensor, &image, &options, NULL));
}

static void letterbox_nv12(void)
{
	set_image(ACCELQ_PIXELS_NV12, (struct accelq_rect){});
}

static void letterbox_bgr(void)
{
	set_image(ACCELQ_PIXELS_BGR, (struct accelq_rect){});
}

static void crop_nv12(void)
{
	set_image(ACCELQ_PIXELS_NV12, (struct accelq_rect){ 700, 300, 500, 500 });
}

static void import(void)
{
	must(accelq_tensor_import(tensor, other_fd, other_offset));
}

static double now_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

/* The first rounds take the page faults. The figure is the median of the others. */
static void measure(const char *name, void (*work)(void))
{
	double times[ROUNDS + 1];

	work();
	work();
	times[0] = now_us();
	for (int i = 0; i < ROUNDS; i++) {
		work();
		times[i + 1] = now_us();
	}
	for (int i = 0; i < ROUNDS; i++)
		printf("%s_us\t%.1f\n", name, times[i + 1] - times[i]);
}

/* Times both, and makes sure that they did the same work. */
static void compare(const char *name, void (*work)(void), void (*plain)(void), void *result,
		    size_t size)
{
	void *copy = malloc(size);
	char plain_name[32];

	if (!copy)
		err(1, "%s", name);
	measure(name, work);
	memcpy(copy, result, size);
	memset(result, 0, size);
	snprintf(plain_name, sizeof(plain_name), "plain_%s", name);
	measure(plain_name, plain);
	if (memcmp(copy, result, size))
		errx(1, "%s differs from the plain loop", name);
	free(copy);
}

int main(int argc, char **argv)
{
	struct accelq_job *job, *other;
	struct accelq_model *model;

	if (argc < 2)
		errx(2, "usage: tensors_bench MODEL.xmodel...");
	model = load_picture_model(argv + 1);
	info = accelq_model_input(model, 0);
	must(accelq_job_create(model, NULL, &job));
	must(accelq_job_create(model, NULL, &other));
	tensor = accelq_job_input(job, 0);
	stored = accelq_tensor_data(tensor);
	floats = calloc(info->elements, sizeof(*floats));
	bytes = malloc(info->elements);
	picture = malloc(WIDTH * HEIGHT * 3);
	if (!floats || !bytes || !picture)
		err(1, "allocating inputs");
	memset(picture, 100, WIDTH * HEIGHT * 3);
	for (size_t i = 0; i < info->elements; i++) {
		bytes[i] = i * 7;
		floats[i] = bytes[i];
	}
	for (; norm.channels < 3; norm.channels++)
		norm.scale[norm.channels] = 0.8F * info->scale;

	compare("quantize", quantize, plain_quantize, stored, info->size);
	compare("quantize_u8", quantize_u8, plain_quantize_u8, stored, info->size);
	compare("dequantize", dequantize, plain_dequantize, floats,
		info->elements * sizeof(*floats));
	measure("letterbox_nv12", letterbox_nv12);
	measure("letterbox_bgr", letterbox_bgr);
	measure("crop_nv12", crop_nv12);

	other_fd = accelq_tensor_export(accelq_job_input(other, 0), &other_offset);
	measure("import", import);
	return 0;
}
