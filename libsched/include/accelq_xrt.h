/* SPDX-License-Identifier: MIT */
/* The library libaccelq-xrt lets tensors and XRT's buffer objects share memory without a copy. */
#ifndef ACCELQ_XRT_H
#define ACCELQ_XRT_H

#include <xrt/xrt_bo.h>
#include <xrt/xrt_device.h>

#include "accelq.h"

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/**
 * accelq_tensor_import_xrt() - make a tensor use the memory of an XRT buffer object
 * @tensor: This is a tensor of a job that is not in flight.
 * @bo: This must be a whole buffer object, and not a sub-buffer. It may be freed afterwards.
 * @offset: The tensor's first element is at this byte of the buffer object.
 *
 * XRT sets no fences, so wait for the FPGA kernel that fills @bo before you submit the job.
 *
 * Return: 0, or a negative errno as for accelq_tensor_import(). -EIO means that XRT cannot export
 * the buffer object.
 */
int accelq_tensor_import_xrt(struct accelq_tensor *tensor, xrtBufferHandle bo, size_t offset);

/**
 * accelq_tensor_export_xrt() - get an XRT buffer object for the memory that holds a tensor
 * @tensor: This is a tensor of a job.
 * @device: This is the XRT device whose kernels will use the memory.
 * @bo: This gets a buffer object, which the caller must free with xrtBOFree(). It may outlive the
 *	job.
 * @offset: This gets the offset in bytes of the tensor's first element in the buffer object.
 *
 * Return: 0, or a negative errno as for accelq_tensor_export(). -EIO means that XRT cannot import
 * the memory.
 */
int accelq_tensor_export_xrt(struct accelq_tensor *tensor, xrtDeviceHandle device,
			     xrtBufferHandle *bo, size_t *offset);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif /* ACCELQ_XRT_H */
