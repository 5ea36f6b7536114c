// SPDX-License-Identifier: MIT
#include <errno.h>
#include <math.h>
#include <string.h>

#include "libsched/base/addon.h"
#include "libsched/convert/quantizer.h"
#include "libsched/base/extents.h"

static int check_norm(const struct accelq_tensor_info *info, const struct accelq_norm *norm)
{
	uint32_t last = info->num_dims ? info->shape[info->num_dims - 1] : 1;

	if (norm->channels > ACCELQ_MAX_CHANNELS)
		return accelq_private_error(
			-EINVAL, "the normalisation can have at most %d channels, not %u",
			ACCELQ_MAX_CHANNELS, norm->channels);
	if (norm->channels > 1 && norm->channels != last)
		return accelq_private_error(
			-EINVAL, "tensor %s has %u channels, but the normalisation has %u",
			info->name, last, norm->channels);

	for (uint32_t c = 0; c < norm->channels; c++)
		if (!isfinite(norm->mean[c]) || !isnormal(norm->scale[c]))
			return accelq_private_error(
				-EINVAL,
				"channel %u needs a finite mean and a finite, non-zero scale", c);
	return 0;
}

/* Element i of a run is in channel @first + i * @step. */
static void set_format(struct fixed_format *format, const struct accelq_tensor_info *info,
		       const struct accelq_norm *norm, unsigned int first, unsigned int step)
{
	fixed_format_init(format, info->type, info->fix_point, FIXED_TRUNCATE);
	for (unsigned int i = 0; i < FIXED_PERIOD; i++) {
		format->mean[i] = norm->mean[(first + i * step) % norm->channels];
		format->gain[i] *= norm->scale[(first + i * step) % norm->channels];
	}
}

/* The tables come from the arithmetic that floats go through, so both give the same results. */
static void fill_tables(struct quantizer *quantizer, const struct accelq_tensor_info *info,
			const struct accelq_norm *norm)
{
	struct fixed_format format;
	float levels[LOOKUP_SIZE];

	for (int i = 0; i < LOOKUP_SIZE; i++)
		levels[i] = (float)i;
	for (unsigned int c = 0; c < norm->channels; c++) {
		set_format(&format, info, norm, c, 0);
		fixed_from_float(&format, quantizer->tables[c], levels, LOOKUP_SIZE);
	}
	/* One table is faster than several that are all the same. */
	if (!memcmp(quantizer->tables, quantizer->tables + 1, (norm->channels - 1) * LOOKUP_SIZE))
		quantizer->channels = 1;
}

int quantizer_init(struct quantizer *quantizer, const struct accelq_tensor_info *info,
		   const struct accelq_norm *norm, bool from_bytes)
{
	static const struct accelq_norm none = { .channels = 1, .scale = { 1 } };
	int err;

	if (!norm || !norm->channels)
		norm = &none;
	err = check_norm(info, norm);
	if (err)
		return err;

	quantizer->channels = norm->channels;
	quantizer->from_bytes = from_bytes;
	quantizer->by_table = from_bytes && info->element_size == 1;
	if (quantizer->by_table)
		fill_tables(quantizer, info, norm);
	else
		for (unsigned int first = 0; first < norm->channels; first++)
			set_format(&quantizer->formats[first], info, norm, first, 1);
	return 0;
}

void quantizer_store(const struct quantizer *quantizer, const struct accelq_tensor_info *part,
		     char *to, const void *from)
{
	struct extents extents = extents_of(part);

	/* An extent is either whole pixels or a single element, so no table wraps round. */
	for (size_t n = 0, i = 0; n < extents.count; n++, i += extents.length) {
		unsigned int first = i % quantizer->channels;
		char *run = to + extent_offset(part, extents, n);

		if (quantizer->by_table)
			look_up(&quantizer->tables[first], quantizer->channels - first,
				(uint8_t *)run, (const uint8_t *)from + i, extents.length);
		else if (quantizer->from_bytes)
			fixed_from_bytes(&quantizer->formats[first], run, (const uint8_t *)from + i,
					 extents.length);
		else
			fixed_from_float(&quantizer->formats[first], run, (const float *)from + i,
					 extents.length);
	}
}
