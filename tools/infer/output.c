// SPDX-License-Identifier: MIT
/* Outputs as files, and their largest values by name. */
#include <errno.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "tools/infer/infer.h"

/* As mkdir -p. */
void make_dir(const char *path)
{
	char *part = must_alloc(strlen(path) + 1, 1);

	for (size_t length = 0; !length || path[length - 1]; length++) {
		if ((!path[length] || (length && path[length] == '/')) && mkdir(part, 0777) &&
		    errno != EEXIST)
			fail(EXIT_FAILURE, "cannot make the folder '%s': %m", part);
		part[length] = path[length];
	}
	free(part);
}

void output_write(struct accelq_tensor *tensor, const char *path, bool npy, bool dequantize)
{
	const struct accelq_tensor_info *info = accelq_tensor_info(tensor);
	size_t width = dequantize ? sizeof(float) : info->element_size;
	void *data = must_alloc(info->elements, width);
	FILE *file = must_open(path, "wbe");

	must(dequantize ? accelq_tensor_dequantize(tensor, data, info->elements) :
			  accelq_tensor_read(tensor, data, info->elements * width));
	if (npy)
		npy_write_header(file, info, dequantize ? ACCELQ_FLOAT32 : info->type);
	fwrite(data, width, info->elements, file);
	must_close(file, path);
	free(data);
}

struct ranked {
	float value;
	size_t index;
};

/* Ties go to the lowest index, as with argmax. */
static int largest_first(const void *a, const void *b)
{
	const struct ranked *x = a, *y = b;

	return (x->value < y->value) - (x->value > y->value) ?: (x->index > y->index ? 1 : -1);
}

json_t *output_top(struct accelq_tensor *tensor, unsigned int k, const struct labels *labels)
{
	size_t count = accelq_tensor_info(tensor)->elements;
	struct ranked *ranking = must_alloc(count, sizeof(*ranking));
	float *values = must_alloc(count, sizeof(*values));
	json_t *list = json_array();

	must(accelq_tensor_dequantize(tensor, values, count));
	/* JSON has neither infinities nor NaN, which goes last. */
	for (size_t i = 0; i < count; i++)
		ranking[i] = (struct ranked){ fminf(fmaxf(values[i], -FLT_MAX), FLT_MAX), i };
	qsort(ranking, count, sizeof(*ranking), largest_first);

	for (const struct ranked *r = ranking; r < ranking + MIN(k, count); r++)
		json_array_append_new(list,
				      json_pack("{s:I,s:f,s:o*}", "index", (json_int_t)r->index,
						"value", (double)r->value, "label",
						labels->count == count ?
							json_text(labels->names[r->index]) :
							NULL));
	free(ranking);
	free(values);
	return list;
}
