// SPDX-License-Identifier: MIT
/* What any user may read about a device or a process. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "tools/cli.h"

/* Without its last line end, or "". */
static const char *read_short(const char *path)
{
	FILE *file = fopen(path, "re");
	char data[1024];
	int size = 0;

	if (file) {
		size = fread(data, 1, sizeof(data), file);
		fclose(file);
	}
	return text("%.*s", size ? size - 1 : 0, data);
}

static const char *text_after(const char *all, const char *key)
{
	const char *at = strstr(all, key);

	return at ? text("%s", at + strlen(key)) : NULL;
}

/* A container may have the device but no /sys. */
static const char *number_in_fdinfo(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
	const char *number;

	if (fd < 0)
		fail(EXIT_FAILURE, "%s: %m", path);
	number = text_after(read_short(text("/proc/self/fdinfo/%d", fd)), "accelq-device:");
	close(fd);
	return number;
}

unsigned int device_number(const char *path)
{
	char link[4096] = "";
	struct stat status;
	const char *name;

	if (stat(path, &status)) {
		if (errno != ENOENT)
			fail(EXIT_FAILURE, "%s: %m", path);
		fail(EXIT_FAILURE,
		     "%s does not exist: is accelq.ko loaded, and bound to a DPU? In a container, also pass the device in, as with podman run --device",
		     path);
	}
	if (S_ISCHR(status.st_mode) &&
	    readlink(text("/sys/dev/char/%u:%u", major(status.st_rdev), minor(status.st_rdev)),
		     link, sizeof(link) - 1) < 0)
		name = number_in_fdinfo(path);
	else
		name = text_after(link, "/misc/accelq");
	if (!name)
		fail(EXIT_FAILURE, "%s is not an accelq device", path);
	return strtoul(name, NULL, 10);
}

bool device_read(unsigned int device, const char *file, uint64_t *value)
{
	const char *digits = read_short(text("/sys/class/misc/accelq%u/%s", device, file));

	*value = strtoull(digits, NULL, 10);
	return *digits;
}

const char *process_name(int pid)
{
	return read_short(text("/proc/%d/comm", pid));
}
