/* SPDX-License-Identifier: MIT */
/*
 * These functions of libaccelq convert between real numbers and the elements of a tensor. They work
 * with any type of element and any strides.
 */
#ifndef ACCELQ_CONVERT_H
#define ACCELQ_CONVERT_H

#include "accelq.h"

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

#define ACCELQ_MAX_CHANNELS 4

/**
 * struct accelq_norm - the normalisation that a model expects of its input
 * @channels: This is 0 for no normalisation, or 1 to use the first mean and scale for every
 *	channel. Otherwise it must equal the tensor's last dimension.
 * @mean: This gives the mean of each channel, in the tensor's order of channels.
 * @scale: This gives the factor for each channel. Do not include the tensor's own scale in it.
 *
 * For an input value x, the model gets (x - @mean) * @scale.
 */
struct accelq_norm {
	uint32_t channels;
	float mean[ACCELQ_MAX_CHANNELS];
	float scale[ACCELQ_MAX_CHANNELS];
};

/**
 * accelq_tensor_quantize() - normalise real numbers and store them in a tensor
 * @tensor: This is a tensor of a job that is not in flight.
 * @values: This holds one value for each element of the tensor, with no gaps between them.
 * @count: This is the number of values.
 * @norm: This is the normalisation to apply, or NULL for none.
 *
 * Each normalised value is divided by the tensor's scale and truncated towards zero, as VART does.
 * A value that is out of range saturates, and a NaN becomes 0. A float tensor gets the normalised
 * value itself.
 *
 * Return: 0, or a negative errno as for accelq_tensor_write(). -EINVAL means that @count or @norm
 * does not fit the tensor.
 */
int accelq_tensor_quantize(struct accelq_tensor *tensor, const float *values, size_t count,
			   const struct accelq_norm *norm);

/**
 * accelq_tensor_quantize_u8() - normalise bytes, such as pixels, and store them in a tensor
 * @tensor: This is a tensor of a job that is not in flight.
 * @values: This holds one value for each element of the tensor, with no gaps between them.
 * @count: This is the number of values.
 * @norm: This is the normalisation to apply, or NULL for none.
 *
 * The values are converted in the same way as by accelq_tensor_quantize().
 *
 * Return: 0, or one of the errors of accelq_tensor_quantize().
 */
int accelq_tensor_quantize_u8(struct accelq_tensor *tensor, const uint8_t *values, size_t count,
			      const struct accelq_norm *norm);

/**
 * accelq_tensor_dequantize() - read a tensor as real numbers
 * @tensor: This is a tensor of a job that is not in flight.
 * @values: This gets each element multiplied by the tensor's scale, with no gaps between the
 *	values.
 * @count: This must be the tensor's number of elements.
 *
 * Return: 0, or a negative errno as for accelq_tensor_read(). -EINVAL means that @count does not
 * fit the tensor.
 */
int accelq_tensor_dequantize(struct accelq_tensor *tensor, float *values, size_t count);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif /* ACCELQ_CONVERT_H */
