/* SPDX-License-Identifier: MIT */
/* libaccelq-xrt: share memory between tensors and XRT's buffer objects, with no copy. */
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
 * accelq_tensor_import_xrt() - put a tensor in an XRT buffer object
 * @tensor: of a job that is not in flight
 * @bo: a whole buffer object, not a sub-buffer; it may be freed afterwards
 * @offset: of the tensor's first element in it
 *
 * XRT sets no fences: wait for the FPGA kernel that fills @bo before submitting the job.
 *
 * Return: 0; -EIO if XRT cannot export @bo; or as accelq_tensor_import().
 */
int accelq_tensor_import_xrt(struct accelq_tensor *tensor, xrtBufferHandle bo, size_t offset);

/**
 * accelq_tensor_export_xrt() - get an XRT buffer object for the memory that holds a tensor
 * @tensor: a job's tensor
 * @device: the XRT device whose kernels will use it
 * @bo: gets a buffer object for the caller to free with xrtBOFree(); it may outlive the job
 * @offset: gets the offset of the tensor's first element in it
 *
 * Return: 0; -EIO if XRT cannot import the memory; or as accelq_tensor_export().
 */
int accelq_tensor_export_xrt(struct accelq_tensor *tensor, xrtDeviceHandle device,
			     xrtBufferHandle *bo, size_t *offset);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif /* ACCELQ_XRT_H */
