// SPDX-License-Identifier: MIT
/* Telling what kind of file an input is. */
#include <fnmatch.h>
#include <magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "tools/infer/infer.h"

#define MAX_INPUT_FILE (1 << 30)
/* libmagic needs no more of a file to recognise a picture. */
#define HEAD_SIZE 4096

/* These are patterns for fnmatch(), of media types and of file names. */
#define BUILT_IN_TYPES "jpeg|png|webp|?(x-ms-)bmp|x-portable-@(bit|gr[ae]y|pix)map"
/* Raw data does not look like one of these by chance, as it can look like a TGA or ICO file. */
#define DISTINCT_TYPES BUILT_IN_TYPES "|gif|tiff|avif|hei[cf]*|jp2|jxl|x-exr|x-portable-*|svg+xml"
#define BUILT_IN_NAMES "jp?(e)g|png|webp|bmp|p[bgpn]m"
#define OTHER_NAMES "gif|tif?(f)|avif|hei[cf]|jp2|jxl|exr|hdr|p[af]m|svg|ico|tga|pcx|psd|qoi|dds"
#define BUILT_IN_TEXT "JPEG, PNG, WebP, BMP, PBM, PGM or PPM"

static bool matches(const char *pattern, const char *string)
{
	return !fnmatch(pattern, string, FNM_EXTMATCH | FNM_CASEFOLD);
}

/* Returns the media type after "image/", or "" for a file that is no picture. */
static const char *picture_type(const struct input *input)
{
	/* Its database is loaded once, for all files. */
	static magic_t magic;
	const char *type = NULL;
	bool loaded = magic;

	if (!loaded) {
		magic = magic_open(MAGIC_MIME_TYPE | MAGIC_NO_CHECK_CDF | MAGIC_NO_CHECK_ELF);
		loaded = magic && !magic_load(magic, NULL);
	}
	if (loaded)
		type = magic_buffer(magic, input->data, MIN(input->size, HEAD_SIZE));
	if (!type)
		fail(EXIT_FAILURE, "libmagic cannot tell what %s is: %s", input->path,
		     (magic ? magic_error(magic) : NULL) ?: "out of memory");
	return text("%s", matches("image/*", type) ? type + strlen("image/") : "");
}

static void read_rest(struct input *input, FILE *file)
{
	input->data = read_more(file, input->path, input->data, &input->size, MAX_INPUT_FILE);
	if (input->size > MAX_INPUT_FILE)
		fail(EXIT_FAILURE, "%s is larger than the limit of %s", input->path,
		     size_text(MAX_INPUT_FILE));
}

/* Returns false if the file is no picture. */
static bool try_picture(struct accelq_tensor *tensor, struct input *input, FILE *file,
			const struct accelq_image_options *options, size_t raw_size)
{
	bool named = matches("*.@(" BUILT_IN_NAMES "|" OTHER_NAMES ")", input->path);
	bool may_be_raw = !named && input->size == raw_size;
	const char *type = picture_type(input), *why;
	bool jpeg = !strcmp(type, "jpeg");

	if (may_be_raw ? !matches("@(" DISTINCT_TYPES ")", type) : !named && !*type)
		return false;
	if (*type ? !matches("@(" BUILT_IN_TYPES ")", type) :
		    matches("*.@(" OTHER_NAMES ")", input->path))
		fail(EXIT_FAILURE,
		     "%s is a picture in the format %s, which accelq cannot read; save it as %s",
		     input->path, *type ? text("image/%s", type) : strrchr(input->path, '.') + 1,
		     BUILT_IN_TEXT);
	if (!HAVE_PICTURES)
		lacks("pictures", text("read the picture %s", input->path));

	read_rest(input, file);
	why = picture_read(tensor, input, options);
	/* JPEG's signature has only three bytes, so raw data may start with it. */
	if (why && !(may_be_raw && jpeg))
		fail(EXIT_FAILURE, "%s %s", input->path, why);
	return !why;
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
	     "%s has the wrong size: %zu bytes%s, but input %s takes %zu bytes of raw data (%s, %s), a picture or a .npy file",
	     input->path, size, more, info->name, raw_size, shape_text(info->shape, info->num_dims),
	     type_name(info->type));
}

static void raw_read(struct accelq_tensor *tensor, const struct input *input, FILE *file,
		     const struct accelq_norm *norm, size_t raw_size)
{
	if (input->size != raw_size)
		refuse_size(accelq_tensor_info(tensor), input, file);
	if (norm->channels)
		fail(EXIT_USAGE, "%s is raw data, to which --mean and --scale do not apply",
		     input->path);
	must(accelq_tensor_write(tensor, input->data, raw_size));
}

void input_read(struct accelq_tensor *tensor, const char *path,
		const struct accelq_image_options *options)
{
	const struct accelq_tensor_info *info = accelq_tensor_info(tensor);
	size_t raw_size = info->elements * info->element_size;
	struct input input = { .path = path };
	FILE *file = must_open(path, "rbe");

	input.data = read_more(file, path, NULL, &input.size, MAX(raw_size, HEAD_SIZE));
	if (!strncmp(input.data, NPY_MAGIC, strlen(NPY_MAGIC))) {
		read_rest(&input, file);
		npy_read(tensor, &input, &options->norm);
	} else if (!try_picture(tensor, &input, file, options, raw_size)) {
		raw_read(tensor, &input, file, &options->norm, raw_size);
	}
	fclose(file);
	free(input.data);
}
