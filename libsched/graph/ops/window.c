// SPDX-License-Identifier: MIT
#include <string.h>
#include <sys/param.h>

#include "libsched/graph/ops/window.h"

/* With tensors of at most 1 GiB, this keeps every position far from an overflow. */
#define MAX_STEP (1 << 30)

/* Leaves @values as they are if the attribute is missing. */
static bool read_list(const struct accelq_op *op, const char *key, int64_t least, size_t count,
		      int64_t *const *values)
{
	const struct accelq_attr *attr = accelq_op_attr(op, key);

	if (!attr)
		return true;
	if (!attr->ints || attr->count != count)
		return false;
	for (size_t i = 0; i < count; i++) {
		if (attr->ints[i] < least || attr->ints[i] > MAX_STEP)
			return false;
		*values[i] = attr->ints[i];
	}
	return true;
}

/* As in TensorFlow, the smaller half of the padding that the output needs comes first. */
static void pad_same(struct op_slide *s, bool transposed)
{
	int64_t many = transposed ? s->out : s->in, few = transposed ? s->in : s->out;
	int64_t total = MAX(0, (few - 1) * s->stride + (s->kernel - 1) * s->dilation + 1 - many);

	if (s->before || s->after)
		return;
	s->before = total / 2;
	s->after = total - s->before;
}

const char *op_window_read(const struct accelq_op *op, const struct accelq_tensor_info *in,
			   struct op_window *window)
{
	const struct accelq_tensor_info *out = op->output;
	struct op_slide *y = &window->y, *x = &window->x;

	if (in->num_dims != 4 || out->num_dims != 4 || in->shape[0] != out->shape[0])
		return "its input and output must have four dimensions, and the same batch";
	if (MIN(y->kernel, x->kernel) < 1 || MAX(y->kernel, x->kernel) > MAX_STEP)
		return "its kernel is missing or out of range";

	*y = (struct op_slide){ in->shape[1], out->shape[1], y->kernel, 1, 1, 0, 0 };
	*x = (struct op_slide){ in->shape[2], out->shape[2], x->kernel, 1, 1, 0, 0 };
	if (!read_list(op, "stride", 1, 2, (int64_t *[]){ &x->stride, &y->stride }) ||
	    !read_list(op, "dilation", 1, 2, (int64_t *[]){ &x->dilation, &y->dilation }) ||
	    !read_list(op, "pad", -MAX_STEP, 4,
		       (int64_t *[]){ &x->before, &x->after, &y->before, &y->after }))
		return "its stride, dilation or pad is out of range";

	if (!strcmp(op_text(op, "pad_mode", ""), "SAME")) {
		pad_same(y, window->transposed);
		pad_same(x, window->transposed);
	}
	return NULL;
}
