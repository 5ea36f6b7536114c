// SPDX-License-Identifier: MIT
/* Opening a model file, and choosing the reader for it. */
#include <elf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "libsched/model/reader.h"

#define MIB ((size_t)1 << 20)

/* A format has either a reader, or advice for the user who brought it. */
static const struct format {
	const char *magic;
	int (*read)(struct model_file *file, const void *data, size_t size);
	const char *advice;
} formats[] = {
	{ ELFMAG, dnndk_read, NULL },
	{ "version https://git-lfs", NULL,
	  "this is a Git LFS pointer, not an xmodel: run git lfs pull" },
	/* An .xmodel file has no magic number, so it comes last. */
	{ "", xmodel_read, NULL },
};

static const struct format *format_of(const void *data, size_t size)
{
	const struct format *format = formats;

	while (size < strlen(format->magic) || memcmp(data, format->magic, strlen(format->magic)))
		format++;
	return format;
}

/*
 * Two bytes of a file can decode to a hundred. A real graph grows about four times, and weights,
 * which are most of a large file, do not grow at all.
 */
static size_t memory_limit(size_t size)
{
	return MIB + size + (size < 16 * MIB ? 32 * size : 512 * MIB);
}

static int check_size(uint64_t size)
{
	if (!size)
		return error_set(-ENOEXEC, "the file is empty");
	if (size > MODEL_MAX_FILE_SIZE)
		return error_set(-EFBIG,
				 "the file is too large: it has %" PRIu64
				 " bytes, and the limit is 1 GiB",
				 size);
	return 0;
}

static struct model_file *create(size_t size)
{
	struct model_file *file = calloc(1, sizeof(*file));

	if (file)
		file->arena = arena_create(memory_limit(size));
	if (file && file->arena)
		return file;

	free(file);
	error_set(-ENOMEM, "out of memory");
	return NULL;
}

static int hand_over(struct model_file *file, int err, struct model_file **out)
{
	if (err)
		model_file_free(file);
	else
		*out = file;
	return err;
}

int model_file_parse(const void *data, size_t size, struct model_file **out)
{
	const struct format *format;
	struct model_file *file;
	int err = check_size(size);

	if (err)
		return err;

	format = format_of(data, size);
	if (!format->read)
		return error_set(-ENOEXEC, "%s", format->advice);
	file = create(size);
	return file ? hand_over(file, format->read(file, data, size), out) : -ENOMEM;
}

int model_file_from_parts(const struct accelq_subgraph *parts,
			  const struct accelq_subgraph_layer *layers, size_t n_layers,
			  struct model_file **out)
{
	size_t size = parts->code_size;
	struct model_file *file;

	for (size_t i = 0; i < n_layers; i++)
		size += layers[i].code_size;
	file = create(size < MODEL_MAX_FILE_SIZE ? size : 0);
	return file ? hand_over(file, parts_read(file, parts, layers, n_layers), out) : -ENOMEM;
}

void model_file_free(struct model_file *file)
{
	if (!file)
		return;
	arena_destroy(file->arena);
	free(file);
}

static int system_error(void)
{
	return error_set(-errno, "%m");
}

/* The file is read, not mapped, as a mapped file that someone truncates would kill the process. */
static int parse_file(int fd, struct model_file **file)
{
	size_t size = 0;
	struct stat st;
	char *data;
	int err;

	if (fstat(fd, &st))
		return system_error();
	if (S_ISDIR(st.st_mode))
		return error_set(-EISDIR, "this is a directory, not an xmodel");
	if (!S_ISREG(st.st_mode))
		return error_set(-ENOEXEC, "this is not a regular file");
	err = check_size(st.st_size);
	if (err)
		return err;
	data = malloc(st.st_size);
	if (!data)
		return error_set(-ENOMEM, "out of memory");

	while (size < (size_t)st.st_size) {
		ssize_t n = TEMP_FAILURE_RETRY(read(fd, data + size, st.st_size - size));

		if (n < 0)
			err = system_error();
		if (n <= 0)
			break;
		size += n;
	}
	if (!err)
		err = model_file_parse(data, size, file);
	free(data);
	return err;
}

int model_file_open(const char *path, struct model_file **file)
{
	/* Without O_NONBLOCK, opening a FIFO waits for a writer. */
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	int err = fd < 0 ? system_error() : parse_file(fd, file);

	if (fd >= 0)
		close(fd);
	return err ? error_set(err, "%.4096s: %s", path, error_get()) : 0;
}
