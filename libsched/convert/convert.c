// SPDX-License-Identifier: MIT
/* Whole tensors from and to real numbers. */
#include <errno.h>

#include "libsched/base/addon.h"
#include "libsched/convert/quantizer.h"
#include "libsched/base/extents.h"
#include "libsched/base/error.h"

static int begin(struct accelq_tensor *tensor, size_t count, bool write, char **data)
{
	const struct accelq_tensor_info *info = accelq_tensor_info(tensor);

	*data = NULL;
	if (count != info->elements)
		return error_set(-EINVAL, "tensor %s has %zu elements, not %zu", info->name,
				 info->elements, count);
	return accelq_private_access(tensor, write, data);
}

static int quantize(struct accelq_tensor *tensor, const void *values, bool bytes, size_t count,
		    const struct accelq_norm *norm)
{
	const struct accelq_tensor_info *info = accelq_tensor_info(tensor);
	struct quantizer quantizer;
	char *data;
	int err =
		begin(tensor, count, true, &data) ?: quantizer_init(&quantizer, info, norm, bytes);

	if (!err)
		quantizer_store(&quantizer, info, data, values);
	return err ?: accelq_private_wrote(tensor);
}

int accelq_tensor_quantize(struct accelq_tensor *tensor, const float *values, size_t count,
			   const struct accelq_norm *norm)
{
	return quantize(tensor, values, false, count, norm);
}

int accelq_tensor_quantize_u8(struct accelq_tensor *tensor, const uint8_t *values, size_t count,
			      const struct accelq_norm *norm)
{
	return quantize(tensor, values, true, count, norm);
}

int accelq_tensor_dequantize(struct accelq_tensor *tensor, float *values, size_t count)
{
	const struct accelq_tensor_info *info = accelq_tensor_info(tensor);
	struct extents extents = extents_of(info);
	char *data;
	int err = begin(tensor, count, false, &data);

	for (size_t n = 0; n < extents.count && !err; n++)
		fixed_to_float(info->type, info->scale, values + n * extents.length,
			       data + extent_offset(info, extents, n), extents.length);
	return err;
}
