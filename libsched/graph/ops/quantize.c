// SPDX-License-Identifier: MIT
/* The operators between fixed point and float. */
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "libsched/graph/ops/common.h"
#include "libsched/convert/fixed.h"

#define MAX_FIX_POINT 126

static const char *read_fix_point(const struct accelq_op *op, int *fix_point)
{
	int64_t value = op_int(op, "fix_point", INT64_MIN);

	if (value < -MAX_FIX_POINT || value > MAX_FIX_POINT)
		return "its fix_point is missing or out of range";
	*fix_point = (int)value;
	return NULL;
}

static const char *read_rounding(const struct accelq_op *op, enum fixed_rounding *rounding)
{
	const struct accelq_attr *attr = accelq_op_attr(op, "round_mode");
	const char *mode = attr && attr->bytes ? attr->bytes : "";

	if (!attr || !strcmp(mode, "DPU_ROUND"))
		*rounding = FIXED_HALF_UP;
	else if (!strcmp(mode, "STD_ROUND"))
		*rounding = FIXED_HALF_AWAY;
	else if (!strcmp(mode, "PY3_ROUND"))
		*rounding = FIXED_HALF_EVEN;
	else
		return "its round_mode is unknown";
	return NULL;
}

/* What the attributes ask for, stored as @type. */
static const char *read_format(const struct accelq_op *op, enum accelq_type type,
			       struct fixed_format *format)
{
	int64_t bits = op_int(op, "bit_width", 8), is_signed = op_int(op, "if_signed", 1);
	enum fixed_rounding rounding = FIXED_HALF_UP;
	const char *why;
	int fix_point = 0;
	double min, max;

	why = read_fix_point(op, &fix_point) ?: read_rounding(op, &rounding);
	fixed_format_init(format, type, fix_point, rounding);
	if (why)
		return why;
	if (bits < 1 || bits > 32 || is_signed < 0 || is_signed > 1)
		return "its bit_width or if_signed is out of range";

	min = is_signed ? -ldexp(1, (int)bits - 1) : 0;
	max = min + ldexp(1, (int)bits) - 1;
	if (min < format->min || max > format->max)
		return "its output cannot hold its bit_width";
	format->min = min;
	format->max = max;
	return NULL;
}

static bool is_float(const struct accelq_tensor_info *info)
{
	return info->type == ACCELQ_FLOAT32;
}

static const char *check_types(const struct accelq_op *op, bool float_in, bool float_out)
{
	const char *why = op_check_elementwise(op);

	if (why)
		return why;
	if (is_float(op->inputs[0]) != float_in)
		return float_in ? "its input must be float" : "its input must be fixed point";
	if (is_float(op->output) != float_out)
		return float_out ? "its output must be float" : "its output must be fixed point";
	return NULL;
}

static const char *check_fix2float(const struct accelq_op *op, void *data)
{
	int fix_point;

	return check_types(op, false, true) ?: read_fix_point(op, &fix_point);
}

static int run_fix2float(const struct accelq_op *op, const void *const *inputs, void *output,
			 void *data)
{
	float scale = ldexpf(1, -(int)op_int(op, "fix_point", 0));

	fixed_to_float(op->inputs[0]->type, scale, output, inputs[0], op->output->elements);
	return 0;
}

static const char *check_float2fix(const struct accelq_op *op, void *data)
{
	struct fixed_format format;

	return check_types(op, true, false) ?: read_format(op, op->output->type, &format);
}

static int run_float2fix(const struct accelq_op *op, const void *const *inputs, void *output,
			 void *data)
{
	struct fixed_format format;

	read_format(op, op->output->type, &format);
	fixed_from_float(&format, output, inputs[0], op->output->elements);
	return 0;
}

static const char *check_fix(const struct accelq_op *op, void *data)
{
	struct fixed_format format;

	return check_types(op, true, true) ?: read_format(op, ACCELQ_INT64, &format);
}

/* To fixed point and back. */
static int run_fix(const struct accelq_op *op, const void *const *inputs, void *output, void *data)
{
	struct fixed_format format;
	int64_t stored[FIXED_CHUNK];

	if (read_format(op, ACCELQ_INT8, &format))
		read_format(op, ACCELQ_INT64, &format);

	for (size_t i = 0; i < op->output->elements; i += FIXED_CHUNK) {
		size_t n = MIN(FIXED_CHUNK, op->output->elements - i);

		fixed_from_float(&format, stored, (const float *)inputs[0] + i, n);
		fixed_to_float(format.type, 1 / format.gain[0], (float *)output + i, stored, n);
	}
	return 0;
}

const struct accelq_operator ops_quantize[] = {
	{ .type = "fix", .check = check_fix, .run = run_fix },
	{ .type = "fix2float", .check = check_fix2float, .run = run_fix2float },
	{ .type = "float2fix", .check = check_float2fix, .run = run_float2fix },
	{},
};
