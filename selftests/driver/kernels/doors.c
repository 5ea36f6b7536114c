// SPDX-License-Identifier: MIT
/* For a library that was built with a liburing from before uring_cmd. */
#include <accelq.h>
#include <err.h>
#include <errno.h>
#include <string.h>

int main(void)
{
	struct accelq_device_options uring = { .door = ACCELQ_DOOR_URING };
	struct accelq_device_info info;
	struct accelq_device *device;

	if (accelq_open(&uring, &device) != -EOPNOTSUPP || !strstr(accelq_error(), "liburing"))
		errx(1, "asking for the io_uring door gave \"%s\"", accelq_error());
	if (accelq_open(NULL, &device) || accelq_device_info(device, &info))
		errx(1, "%s", accelq_error());

	accelq_close(device);
	return info.door != ACCELQ_DOOR_IOCTL;
}
