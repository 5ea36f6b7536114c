// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "libsched/base/addon.h"
#include "selftests/libsched/tensors/plain.h"

const struct accelq_tensor_info *accelq_tensor_info(const struct accelq_tensor *tensor)
{
	return &tensor->info;
}

int accelq_private_access(struct accelq_tensor *tensor, bool write, char **data)
{
	(void)write;
	*data = tensor->data;
	return 0;
}

int accelq_private_wrote(struct accelq_tensor *tensor)
{
	(void)tensor;
	return 0;
}

void *guarded(size_t size)
{
	size_t page = sysconf(_SC_PAGESIZE), pages = roundup(size, page);
	char *map = mmap(NULL, pages + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			 -1, 0);

	if (map == MAP_FAILED || mprotect(map + pages, page, PROT_NONE))
		abort();
	return memset(map + pages - size, UNTOUCHED, size);
}

struct accelq_tensor make(const struct accelq_tensor_info *info)
{
	return (struct accelq_tensor){ *info, guarded(info->size) };
}
