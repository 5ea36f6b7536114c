// SPDX-License-Identifier: MIT
/* An operator's output, arguments and attributes. */
#include <stdbool.h>
#include <string.h>

#include "libsched/model/xmodel/internal.h"

static enum model_number number_of(const Xir__Tensor *tensor)
{
	switch (tensor->type) {
	case XIR__TYPE__INT:
	case XIR__TYPE__FIXED:
		return MODEL_SIGNED;
	case XIR__TYPE__UINT:
	case XIR__TYPE__UFIXED:
		return MODEL_UNSIGNED;
	case XIR__TYPE__FLOAT:
		return MODEL_FLOAT;
	default:
		return MODEL_OTHER;
	}
}

static struct model_value value_of(const Xir__Tensor *tensor)
{
	const Xir__Value *fix_point = xmodel_attr(tensor, "fix_point", I32);

	return (struct model_value){ .name = tensor->name,
				     .shape = tensor->dims,
				     .n_dims = tensor->n_dims,
				     .number = number_of(tensor),
				     .bits = tensor->bits,
				     .fix_point = fix_point ? fix_point->i32 : 0 };
}

static void read_ints(struct arena *arena, const Xir__Value *value, int64_t scalar,
		      struct accelq_attr *attr)
{
	bool list = value->kind_case == XIR__VALUE__KIND_INTS;
	int64_t *ints;

	attr->count = list ? value->ints->n_items : 1;
	ints = arena_array(arena, attr->count, sizeof(*ints));
	for (size_t i = 0; ints && i < attr->count; i++)
		ints[i] = list ? value->ints->items[i] : scalar;
	attr->ints = ints;
}

static void read_floats(struct arena *arena, const Xir__Value *value, double scalar,
			struct accelq_attr *attr)
{
	bool list = value->kind_case == XIR__VALUE__KIND_FLOATS;
	double *floats;

	attr->count = list ? value->floats->n_items : 1;
	floats = arena_array(arena, attr->count, sizeof(*floats));
	for (size_t i = 0; floats && i < attr->count; i++)
		floats[i] = list ? value->floats->items[i] : scalar;
	attr->floats = floats;
}

/* Returns false for a kind of value that struct accelq_attr has no place for. */
static bool read_attr(struct arena *arena, const Xir__Value *value, struct accelq_attr *attr)
{
	switch (value->kind_case) {
	case XIR__VALUE__KIND_FLAG:
		read_ints(arena, value, value->flag, attr);
		return true;
	case XIR__VALUE__KIND_I32:
		read_ints(arena, value, value->i32, attr);
		return true;
	case XIR__VALUE__KIND_U32:
		read_ints(arena, value, value->u32, attr);
		return true;
	case XIR__VALUE__KIND_I64:
	case XIR__VALUE__KIND_U64:
	case XIR__VALUE__KIND_INTS:
		read_ints(arena, value, value->i64, attr);
		return true;
	case XIR__VALUE__KIND_F32:
		read_floats(arena, value, value->f32, attr);
		return true;
	case XIR__VALUE__KIND_F64:
	case XIR__VALUE__KIND_FLOATS:
		read_floats(arena, value, value->f64, attr);
		return true;
	case XIR__VALUE__KIND_TEXT:
		attr->count = strlen(value->text);
		attr->bytes = value->text;
		return true;
	case XIR__VALUE__KIND_BLOB:
		attr->count = value->blob->bytes.len;
		attr->bytes = (const char *)value->blob->bytes.data ?: "";
		return true;
	default:
		return false;
	}
}

static int read_arguments(struct model_file *file, const Xir__Op *pb, struct model_op *op)
{
	const char **arg = arena_array(file->arena, op->n_inputs, sizeof(*arg));

	op->input_args = arg;
	op->attrs = arena_array(file->arena, pb->n_attrs, sizeof(*op->attrs));
	if (!arg || !op->attrs)
		return xmodel_failure(file);

	for (size_t a = 0; a < pb->n_args; a++)
		for (size_t k = 0; k < pb->args[a]->n_ops; k++)
			*arg++ = pb->args[a]->name;
	for (size_t i = 0; i < pb->n_attrs; i++) {
		const Xir__Attr *attr = pb->attrs[i];

		if (attr->value && read_attr(file->arena, attr->value, &op->attrs[op->n_attrs]))
			op->attrs[op->n_attrs++].key = attr->key;
	}
	return arena_error(file->arena) ? xmodel_failure(file) : 0;
}

int xmodel_read_ops(struct xmodel *x)
{
	int err = 0;

	for (size_t i = 0; i < x->file->n_ops && !err; i++) {
		struct model_op *op = &x->file->ops[i];
		const Xir__Op *pb = x->pb->ops[i];

		op->name = pb->name;
		op->type = pb->type;
		op->output = value_of(pb->output);
		if (op->subgraph->device != MODEL_DPU)
			err = read_arguments(x->file, pb, op);
	}
	return err;
}
