/* SPDX-License-Identifier: MIT */
/* libaccelq: between real numbers and the elements of a tensor, whatever its type and strides. */
#ifndef ACCELQ_CONVERT_H
#define ACCELQ_CONVERT_H

#include "accelq.h"

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

#define ACCELQ_MAX_CHANNELS 4

/**
 * struct accelq_norm - a model's normalisation: it expects (x - @mean) * @scale for an input x
 * @channels: 0 for none; 1 for the same in every channel; or the tensor's last dimension
 * @mean: by channel, in the tensor's order
 * @scale: by channel too; it leaves out the tensor's own scale
 */
struct accelq_norm {
	uint32_t channels;
	float mean[ACCELQ_MAX_CHANNELS];
	float scale[ACCELQ_MAX_CHANNELS];
};

/**
 * accelq_tensor_quantize() - normalise real numbers and store them in a tensor
 * @tensor: of a job that is not in flight
 * @values: one for each element, with no gaps
 * @count: how many
 * @norm: or NULL for none
 *
 * Each is divided by the tensor's scale and truncated towards zero, as VART does. One that is out
 * of range saturates, and a NaN becomes 0. A float tensor gets the normalised value itself.
 *
 * Return: 0; -EINVAL if @count or @norm does not fit the tensor; or as accelq_tensor_write().
 */
int accelq_tensor_quantize(struct accelq_tensor *tensor, const float *values, size_t count,
			   const struct accelq_norm *norm);

/**
 * accelq_tensor_quantize_u8() - as accelq_tensor_quantize(), from bytes such as pixels
 * @tensor: of a job that is not in flight
 * @values: one for each element, with no gaps
 * @count: how many
 * @norm: or NULL for none
 *
 * Return: as accelq_tensor_quantize().
 */
int accelq_tensor_quantize_u8(struct accelq_tensor *tensor, const uint8_t *values, size_t count,
			      const struct accelq_norm *norm);

/**
 * accelq_tensor_dequantize() - read a tensor as real numbers
 * @tensor: of a job that is not in flight
 * @values: gets each element times the tensor's scale, with no gaps
 * @count: the tensor's number of elements
 *
 * Return: 0; -EINVAL if @count does not fit the tensor; or as accelq_tensor_read().
 */
int accelq_tensor_dequantize(struct accelq_tensor *tensor, float *values, size_t count);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif /* ACCELQ_CONVERT_H */
