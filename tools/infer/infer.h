/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_INFER_H
#define TOOLS_INFER_H

#include <accelq_image.h>

#include "tools/cli.h"

/* A file in memory. */
struct input {
	const char *path;
	char *data;
	size_t size;
};

struct labels {
	const char *path;
	char *text, **names;
	size_t count;
};

/* input.c. Of @options, an array takes only the normalisation. */
void input_read(struct accelq_tensor *tensor, const char *path,
		const struct accelq_image_options *options);

/* picture.c. Returns NULL, or why the file cannot be decoded, as the end of a sentence about it. */
const char *picture_read(struct accelq_tensor *tensor, const struct input *input,
			 const struct accelq_image_options *options);

/* npy.c */
#define NPY_MAGIC "\x93NUMPY"

const char *type_name(enum accelq_type type);
void npy_read(struct accelq_tensor *tensor, const struct input *input,
	      const struct accelq_norm *norm);
void npy_write_header(FILE *file, const struct accelq_tensor_info *info, enum accelq_type type);

/* labels.c */
void labels_read(struct labels *labels, const char *path);
/* Leaves one label for each element of one of the model's outputs, or exits. */
void labels_fit(struct labels *labels, const struct accelq_model *model);

/* output.c */
void make_dir(const char *path);
void output_write(struct accelq_tensor *tensor, const char *path, bool npy, bool dequantize);
/* A list of the @k largest elements, with their labels if there is one for each. */
json_t *output_top(struct accelq_tensor *tensor, unsigned int k, const struct labels *labels);

#endif
