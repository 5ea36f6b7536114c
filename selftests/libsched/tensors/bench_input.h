/* SPDX-License-Identifier: GPL-2.0-only */
/* What the benchmarks of tensors and of pictures share. Any failure ends the program. */
#ifndef SELFTESTS_BENCH_INPUT_H
#define SELFTESTS_BENCH_INPUT_H

#include <accelq.h>
#include <err.h>

static inline void must(int ret)
{
	if (ret < 0)
		errx(1, "%s", accelq_error());
}

/* The first of @paths that takes a dense picture of three channels. */
static inline struct accelq_model *load_picture_model(char **paths)
{
	struct accelq_device *device;
	struct accelq_model *model;

	must(accelq_open(NULL, &device));
	for (; *paths; paths++) {
		const struct accelq_tensor_info *info;

		must(accelq_model_load(device, *paths, NULL, &model));
		info = accelq_model_input(model, 0);
		if (info->num_dims == 4 && info->shape[3] == 3 && info->size == info->elements)
			return model;
		accelq_model_free(model);
	}
	errx(1, "no model takes a picture of three channels");
}

#endif
