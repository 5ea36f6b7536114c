// SPDX-License-Identifier: MIT
/* Telling what kind of file an input is. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "tools/infer/infer.h"

#define MAX_INPUT_FILE (1 << 30)
#define PNG_MAGIC "\x89PNG\r\n\x1a\n"

static bool starts_with(const struct input *input, const char *magic)
{
	return !strncmp(input->data, magic, strlen(magic));
}

/* Raw data may begin with a short signature by chance, so there its size or name must agree. */
static bool is_picture(const struct input *input, size_t raw_size)
{
	const char *suffix = strrchr(input->path, '.') ?: "";
	bool named = *suffix && strcasestr(".jpg .jpeg .png .pgm .ppm .pnm ", text("%s ", suffix));
	bool pnm = input->data[0] == 'P' && input->data[1] >= '1' && input->data[1] <= '7';

	return named || starts_with(input, PNG_MAGIC) ||
	       ((pnm || starts_with(input, "\xff\xd8\xff")) && input->size != raw_size);
}

static void refuse_size(const struct accelq_tensor_info *info, const struct input *input,
			FILE *file)
{
	size_t raw_size = info->elements * info->element_size, size = input->size;
	const char *more = "";
	struct stat status;

	/* A pipe may have no end. */
	if (!fstat(fileno(file), &status) && S_ISREG(status.st_mode))
		size = status.st_size;
	else if (!feof(file))
		more = " or more";
	fail(EXIT_FAILURE,
	     "%s has the wrong size: %zu bytes%s, but input %s takes %zu (%s, raw %s), or a JPEG, PNG, PGM, PPM or .npy file",
	     input->path, size, more, info->name, raw_size, shape_text(info->shape, info->num_dims),
	     type_name(info->type));
}

void input_read(struct accelq_tensor *tensor, const char *path,
		const struct accelq_image_options *options)
{
	const struct accelq_tensor_info *info = accelq_tensor_info(tensor);
	size_t raw_size = info->elements * info->element_size;
	struct input input = { .path = path };
	FILE *file = must_open(path, "rbe");
	bool npy, picture;

	input.data = read_more(file, path, NULL, &input.size, MAX(raw_size, sizeof(PNG_MAGIC)));
	npy = starts_with(&input, NPY_MAGIC);
	picture = !npy && is_picture(&input, raw_size);
	if (npy || picture)
		input.data = read_more(file, path, input.data, &input.size, MAX_INPUT_FILE);
	if (input.size > MAX_INPUT_FILE)
		fail(EXIT_FAILURE, "%s is past the limit of %s", path, size_text(MAX_INPUT_FILE));

	if (npy)
		npy_read(tensor, &input, &options->norm);
	else if (picture && HAVE_PICTURES)
		picture_read(tensor, &input, options);
	else if (picture)
		lacks("pictures", "read pictures");
	else if (input.size != raw_size)
		refuse_size(info, &input, file);
	else if (options->norm.channels)
		fail(EXIT_USAGE, "%s is raw data, to which --mean and --scale do not apply", path);
	else
		must(accelq_tensor_write(tensor, input.data, raw_size));
	fclose(file);
	free(input.data);
}
