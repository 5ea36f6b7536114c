// SPDX-License-Identifier: MIT
#include <errno.h>
#include <math.h>

#include "libsched/base/addon.h"
#include "libsched/convert/quantizer.h"
#include "libsched/base/extents.h"

static int check_norm(const struct accelq_tensor_info *info, const struct accelq_norm *norm)
{
	uint32_t last = info->num_dims ? info->shape[info->num_dims - 1] : 1;

	if (norm->channels > ACCELQ_MAX_CHANNELS)
		return accelq_private_error(-EINVAL, "a norm has at most %d channels, not %u",
					    ACCELQ_MAX_CHANNELS, norm->channels);
	if (norm->channels > 1 && norm->channels != last)
		return accelq_private_error(-EINVAL, "tensor %s has %u channels, and the norm %u",
					    info->name, last, norm->channels);

	for (uint32_t c = 0; c < norm->channels; c++)
		if (!isfinite(norm->mean[c]) || !isnormal(norm->scale[c]))
			return accelq_private_error(
				-EINVAL,
				"channel %u needs a finite mean and a finite, non-zero scale", c);
	return 0;
}

int quantizer_init(struct quantizer *quantizer, const struct accelq_tensor_info *info,
		   const struct accelq_norm *norm)
{
	static const struct accelq_norm none = { .channels = 1, .scale = { 1 } };
	int err;

	if (!norm || !norm->channels)
		norm = &none;
	err = check_norm(info, norm);
	if (err)
		return err;

	quantizer->channels = norm->channels;
	for (unsigned int first = 0; first < norm->channels; first++) {
		struct fixed_format *format = &quantizer->formats[first];

		fixed_format_init(format, info->type, info->fix_point, FIXED_TRUNCATE);
		for (unsigned int i = 0; i < FIXED_PERIOD; i++) {
			format->mean[i] = norm->mean[(first + i) % norm->channels];
			format->gain[i] *= norm->scale[(first + i) % norm->channels];
		}
	}
	return 0;
}

void quantizer_store(const struct quantizer *quantizer, const struct accelq_tensor_info *part,
		     char *to, const void *from, bool bytes)
{
	struct extents extents = extents_of(part);

	for (size_t n = 0, i = 0; n < extents.count; n++, i += extents.length) {
		const struct fixed_format *format = &quantizer->formats[i % quantizer->channels];
		char *run = to + extent_offset(part, extents, n);

		if (bytes)
			fixed_from_bytes(format, run, (const uint8_t *)from + i, extents.length);
		else
			fixed_from_float(format, run, (const float *)from + i, extents.length);
	}
}
