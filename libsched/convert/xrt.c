// SPDX-License-Identifier: MIT
/* XRT's buffer objects are dma-bufs underneath. */
#include <errno.h>
#include <sys/param.h>
#include <unistd.h>

#include "libsched/base/addon.h"
#include "libsched/include/accelq_xrt.h"

int accelq_tensor_import_xrt(struct accelq_tensor *tensor, xrtBufferHandle bo, size_t offset)
{
	size_t size, page = sysconf(_SC_PAGESIZE);
	/* The buffer object owns this fd. */
	int fd = xrtBOExport(bo);

	if (fd < 0)
		return accelq_private_error(-EIO, "XRT could not export the buffer object");

	/* For a sub-buffer, XRT exports the parent and does not tell the offset. */
	size = xrtBOSize(bo);
	if (xrtBOAddress(bo) % page || lseek(fd, 0, SEEK_END) > (off_t)roundup(size, page))
		return accelq_private_error(
			-EINVAL,
			"the buffer object is a sub-buffer; pass its parent and an offset instead");
	return accelq_tensor_import(tensor, fd, offset);
}

int accelq_tensor_export_xrt(struct accelq_tensor *tensor, xrtDeviceHandle device,
			     xrtBufferHandle *bo, size_t *offset)
{
	int fd = accelq_tensor_export(tensor, offset);

	if (fd < 0)
		return fd;

	*bo = xrtBOImport(device, fd);
	close(fd);
	return *bo ? 0 : accelq_private_error(-EIO, "XRT could not import the tensor's memory");
}
