// SPDX-License-Identifier: MIT
/* NumPy's .npy files: a signature, a version, a length, a Python dictionary, and the elements. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "tools/infer/infer.h"

#define MAGIC_SIZE (sizeof(NPY_MAGIC) - 1)
#define HEADER_ALIGN 64

static const struct {
	const char *name, *descr;
} types[] = {
	[ACCELQ_INT8] = { "int8", "|i1" },	 [ACCELQ_UINT8] = { "uint8", "|u1" },
	[ACCELQ_INT16] = { "int16", "<i2" },	 [ACCELQ_UINT16] = { "uint16", "<u2" },
	[ACCELQ_INT32] = { "int32", "<i4" },	 [ACCELQ_UINT32] = { "uint32", "<u4" },
	[ACCELQ_INT64] = { "int64", "<i8" },	 [ACCELQ_UINT64] = { "uint64", "<u8" },
	[ACCELQ_FLOAT32] = { "float32", "<f4" },
};

/* Without its dimensions of 1. Strides are in elements. */
struct view {
	unsigned int dims;
	uint32_t shape[ACCELQ_MAX_DIMS];
	size_t strides[ACCELQ_MAX_DIMS];
};

struct array {
	const uint8_t *data;
	char kind;
	unsigned int width;
	bool big_endian;
	struct view view;
	const char *shape_text;
};

const char *type_name(enum accelq_type type)
{
	return types[type].name;
}

static const char *value_of(const char *header, const char *key)
{
	const char *at = strstr(header, key);

	return at ? at + strlen(key) + strspn(at + strlen(key), "'\": ") : "";
}

static void parse_shape(struct array *a, const char *at, bool fortran, size_t room)
{
	struct view *v = &a->view;
	size_t elements = 1;
	char *end;

	a->shape_text = text("%.*s", (int)strcspn(at, ")") + 1, at);
	for (at++; *(at += strspn(at, "L, ")) != ')'; at = end) {
		unsigned long size = strtoul(at, &end, 10);

		if (end == at || !size || size > UINT32_MAX ||
		    (size > 1 && v->dims == ACCELQ_MAX_DIMS))
			fail(EXIT_FAILURE,
			     "its shape %s is empty, invalid or too large for any input",
			     a->shape_text);
		if (size > room / a->width / elements)
			fail(EXIT_FAILURE, "it is truncated");
		elements *= size;
		if (size > 1)
			v->shape[v->dims++] = size;
	}
	elements = 1;
	for (unsigned int i = 0; i < v->dims; i++) {
		unsigned int d = fortran ? i : v->dims - 1 - i;

		v->strides[d] = elements;
		elements *= v->shape[d];
	}
}

static struct array parse(const struct input *input)
{
	const uint8_t *bytes = (const uint8_t *)input->data;
	size_t start = MAGIC_SIZE + (bytes[MAGIC_SIZE] == 1 ? 4 : 6), length = 0;
	const char *header, *descr;
	struct array a = {};

	for (size_t i = start; i <= input->size && i > MAGIC_SIZE + 2; i--)
		length = length << 8 | bytes[i - 1];
	if (start + length >= input->size)
		fail(EXIT_FAILURE, "it is truncated");
	header = text("%.*s", (int)MIN(length, 4096), input->data + start);

	descr = value_of(header, "descr");
	if (strlen(descr) < 4 || *value_of(header, "shape") != '(')
		fail(EXIT_FAILURE, "its header is damaged");
	a = (struct array){ .data = bytes + start + length,
			    .big_endian = descr[0] == '>',
			    .kind = descr[1],
			    .width = strtoul(descr + 2, NULL, 10) };
	if (!strchr("biuf", a.kind) || !a.width || a.width > 8 || !powerof2(a.width) ||
	    (a.kind == 'f' && a.width == 1))
		fail(EXIT_FAILURE, "its elements are '%.*s', not integers or floats",
		     (int)strcspn(descr, "'\""), descr);
	parse_shape(&a, value_of(header, "shape"), *value_of(header, "fortran_order") == 'T',
		    input->size - start - length);
	return a;
}

static bool same_shape(const struct view *a, const struct view *b)
{
	return a->dims == b->dims && !memcmp(a->shape, b->shape, a->dims * sizeof(*a->shape));
}

/* A flat array fits as it is, and one with its channels first, as PyTorch has them, is turned. */
static void fit_view(struct array *a, const struct accelq_tensor_info *info)
{
	struct view wanted = {}, turned = a->view, *v = &a->view;

	for (unsigned int d = 0; d < info->num_dims; d++)
		if (info->shape[d] > 1)
			wanted.shape[wanted.dims++] = info->shape[d];
	if (same_shape(v, &wanted) || (v->dims == 1 && v->shape[0] == info->elements))
		return;

	for (unsigned int i = 0; v->dims >= 3 && i < 3; i++) {
		turned.shape[v->dims - 3 + i] = v->shape[v->dims - 3 + (i + 1) % 3];
		turned.strides[v->dims - 3 + i] = v->strides[v->dims - 3 + (i + 1) % 3];
	}
	if (!same_shape(&turned, &wanted))
		fail(EXIT_FAILURE, "its shape is %s, but input %s is %s", a->shape_text, info->name,
		     shape_text(info->shape, info->num_dims));
	*v = turned;
}

/* Copies the elements from dimension @d on, little-endian, and returns their end. */
static uint8_t *gather(const struct array *a, unsigned int d, size_t index, uint8_t *to)
{
	if (d < a->view.dims) {
		for (uint32_t i = 0; i < a->view.shape[d]; i++)
			to = gather(a, d + 1, index + i * a->view.strides[d], to);
		return to;
	}
	for (unsigned int i = 0; i < a->width; i++)
		*to++ = a->data[index * a->width + (a->big_endian ? a->width - 1 - i : i)];
	return to;
}

static float from_half(uint16_t bits)
{
	int exponent = bits >> 10 & 31, fraction = bits & 1023;
	float size = exponent == 31 ?
			     (fraction ? NAN : INFINITY) :
			     ldexpf(exponent ? fraction + 1024 : fraction, MAX(exponent, 1) - 25);

	return bits >> 15 ? -size : size;
}

static float real_value(const struct array *a, const uint8_t *element)
{
	unsigned int unused = 64 - 8 * a->width;
	union {
		uint64_t bits;
		double f8;
		float f4;
	} v = {};

	memcpy(&v, element, a->width);
	if (a->kind == 'f')
		return a->width == 8 ? (float)v.f8 : a->width == 4 ? v.f4 : from_half(v.bits);
	return a->kind == 'i' ? (float)((int64_t)(v.bits << unused) >> unused) : (float)v.bits;
}

static void quantize(struct accelq_tensor *tensor, const struct array *a, const uint8_t *elements,
		     const struct accelq_norm *norm)
{
	const struct accelq_tensor_info *info = accelq_tensor_info(tensor);
	float *values = must_alloc(info->elements, sizeof(*values));
	size_t beyond = 0;

	for (size_t i = 0; i < info->elements; i++) {
		values[i] = real_value(a, elements + i * a->width);
		beyond += fabsf(values[i]) > 2 * 128 * info->scale;
	}
	if (!norm->channels && info->type == ACCELQ_INT8 && beyond > info->elements / 20)
		warning("%s: %zu of %zu values far exceed the input's limit of %g; try --scale",
			fail_context, beyond, info->elements, 127 * info->scale);
	must(accelq_tensor_quantize(tensor, values, info->elements, norm));
	free(values);
}

void npy_read(struct accelq_tensor *tensor, const struct input *input,
	      const struct accelq_norm *norm)
{
	const struct accelq_tensor_info *info = accelq_tensor_info(tensor);
	uint8_t *elements;
	struct array a;

	fail_context = input->path;
	a = parse(input);
	fit_view(&a, info);
	elements = must_alloc(info->elements, a.width);
	gather(&a, 0, 0, elements);

	/* An int8 array is quantised already, so it was normalised before that. */
	if (a.kind == types[info->type].descr[1] && a.width == info->element_size &&
	    (info->type == ACCELQ_INT8 || !norm->channels))
		must(accelq_tensor_write(tensor, elements, info->elements * a.width));
	else
		quantize(tensor, &a, elements, norm);
	fail_context = NULL;
	free(elements);
}

void npy_write_header(FILE *file, const struct accelq_tensor_info *info, enum accelq_type type)
{
	const char *header =
		text("{'descr': '%s', 'fortran_order': False, 'shape': (", types[type].descr);
	unsigned int length;

	for (unsigned int d = 0; d < info->num_dims; d++)
		header = text("%s%u,", header, info->shape[d]);
	header = text("%s), }", header);
	length = roundup(MAGIC_SIZE + 4 + strlen(header) + 1, HEADER_ALIGN) - MAGIC_SIZE - 4;
	fprintf(file, "%s%c%c%c%c%-*s\n", NPY_MAGIC, 1, 0, length & 255, length >> 8, length - 1,
		header);
}
