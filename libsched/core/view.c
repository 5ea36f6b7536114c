// SPDX-License-Identifier: MIT
/*
 * A view is a second mapping of a tensor's dma-buf, which lasts until its owner frees it. The CPU's
 * caches go by physical address, so what keeps the job's own mapping coherent does so for both.
 */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "libsched/core/internal.h"

/* @map is NULL for a tensor in ordinary memory. */
struct view {
	struct accelq_view shown;
	char *map;
	size_t size;
};

/* Replaces the address in the job's own mapping with the same place in a new one. */
static int map_again(struct view *view, const struct accelq_tensor *tensor)
{
	const struct buffer *buffer = &tensor->run->buffers[tensor->layout->region];
	size_t offset = (char *)view->shown.data - buffer->map;
	int fd = buffer_export(tensor->run->device, buffer), err = 0;
	char *map;

	if (fd < 0)
		return fd;

	map = mmap(NULL, buffer->size, PROT_READ | (buffer->read_only ? 0 : PROT_WRITE), MAP_SHARED,
		   fd, 0);
	if (map == MAP_FAILED)
		err = error_errno(-errno, "cannot map a tensor");
	else
		*view = (struct view){ { map + offset, buffer->read_only }, map, buffer->size };
	close(fd);
	return err;
}

int accelq_tensor_view(struct accelq_tensor *tensor, struct accelq_view **view)
{
	struct view *made = calloc(1, sizeof(*made));
	int err;

	if (!made)
		return error_errno(-ENOMEM, "cannot map a tensor");

	err = tensor_keep(tensor, &made->shown.data);
	if (!err && !tensor->host) {
		fork_hold_off();
		err = map_again(made, tensor);
		fork_allow();
	}
	if (err)
		free(made);
	else
		*view = &made->shown;
	return err;
}

void accelq_view_free(struct accelq_view *view)
{
	struct view *made = (struct view *)view;

	if (made && made->map)
		munmap(made->map, made->size);
	free(made);
}
