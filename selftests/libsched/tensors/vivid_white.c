// SPDX-License-Identifier: GPL-2.0-only
/* Makes vivid's first camera show plain white, so that a test knows every pixel. */
#include <err.h>
#include <fcntl.h>
#include <linux/videodev2.h>
#include <string.h>
#include <sys/ioctl.h>

/* Menus and their entries are found by name, as vivid does not publish its numbers. */
static void choose(int fd, const char *menu, const char *entry)
{
	struct v4l2_queryctrl control = { .id = V4L2_CTRL_FLAG_NEXT_CTRL };

	for (; !ioctl(fd, VIDIOC_QUERYCTRL, &control); control.id |= V4L2_CTRL_FLAG_NEXT_CTRL) {
		struct v4l2_querymenu item = { .id = control.id };

		if (strcmp((char *)control.name, menu) != 0)
			continue;
		for (; !ioctl(fd, VIDIOC_QUERYMENU, &item); item.index++)
			if (!strcmp((char *)item.name, entry) &&
			    !ioctl(fd, VIDIOC_S_CTRL,
				   &(struct v4l2_control){ item.id, item.index }))
				return;
	}
	errx(1, "cannot set %s to %s", menu, entry);
}

int main(void)
{
	int fd = open("/dev/video0", O_RDWR);

	choose(fd, "Test Pattern", "100% White");
	choose(fd, "OSD Text Mode", "None");
	return 0;
}
