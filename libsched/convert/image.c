// SPDX-License-Identifier: MIT
/*
 * A picture goes into a tensor row by row. Each row is resized straight from the picture's own
 * format, and only the pixels that remain go through the change of colours and the quantiser.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "libsched/base/addon.h"
#include "libsched/base/extents.h"
#include "libsched/convert/quantizer.h"
#include "libsched/convert/resample.h"

/* The bytes after a row that resizing or a change of colours may read and overwrite. */
#define SPILL MAX(RESAMPLE_SPILL, 3 * (size_t)COLOUR_GROUP)

#define invalid(...) accelq_private_error(-EINVAL, __VA_ARGS__)

/* The tensor, as a picture. */
struct canvas {
	char *data;
	uint32_t width, height, channels;
	size_t stride;
	bool bgr;
	struct accelq_tensor_info row;
	struct quantizer quantizer;
};

/* What turns the picture into rows of the canvas's colours. It has a resampler for each plane. */
struct painter {
	const struct picture *picture;
	uint32_t width;
	bool bgr, to_grey;
	unsigned int parts;
	struct resampler resamplers[COMPONENTS];
	uint8_t *yuv[COMPONENTS], *rgb;
};

static int check_options(const struct accelq_image_options *options)
{
	static const struct accelq_image_options zero;

	if (memcmp(options->reserved, zero.reserved, sizeof(zero.reserved)) != 0)
		return invalid("a reserved field of the options is not zero");
	if (options->fit > ACCELQ_FIT_TOP_LEFT)
		return invalid("fit %u is not one of the ACCELQ_FIT_* values", options->fit);
	if (options->background > UINT8_MAX)
		return invalid("the background must be from 0 to 255, not %u", options->background);
	return 0;
}

static int open_canvas(struct canvas *canvas, struct accelq_tensor *tensor,
		       const struct accelq_image_options *options)
{
	const struct accelq_tensor_info *info = accelq_tensor_info(tensor);
	const uint32_t *shape = info->shape;

	if (info->num_dims != 4 || shape[0] != 1 || (shape[3] != 1 && shape[3] != 3) ||
	    MAX(shape[1], shape[2]) > ACCELQ_IMAGE_MAX_SIDE)
		return invalid(
			"tensor %.200s cannot hold a picture, which needs the shape 1 x height x width x channels, with 1 or 3 channels and sides within ACCELQ_IMAGE_MAX_SIDE",
			info->name);
	if (options->order > (shape[3] == 3 ? ACCELQ_PIXELS_BGR : ACCELQ_PIXELS_GREY))
		return invalid("the channel order of tensor %s must be RGB or BGR", info->name);

	*canvas = (struct canvas){ .height = shape[1],
				   .width = shape[2],
				   .channels = shape[3],
				   .stride = info->strides[1],
				   .bgr = shape[3] == 3 && options->order == ACCELQ_PIXELS_BGR,
				   .row = *info };
	canvas->row.shape[1] = 1;
	canvas->row.elements = (size_t)shape[2] * shape[3];
	return quantizer_init(&canvas->quantizer, info, &options->norm, true) ?:
		       accelq_private_access(tensor, true, &canvas->data);
}

static struct accelq_placement place(const struct canvas *canvas, const struct accelq_rect *region,
				     enum accelq_fit fit)
{
	struct accelq_rect area = { 0, 0, canvas->width, canvas->height };
	float scale_x, scale_y;

	if (fit != ACCELQ_FIT_STRETCH) {
		area.width = MIN(canvas->width, region->width * canvas->height / region->height);
		area.height = MIN(canvas->height, region->height * canvas->width / region->width);
		area.width = MAX(area.width, 1);
		area.height = MAX(area.height, 1);
	}
	if (fit == ACCELQ_FIT_LETTERBOX) {
		area.x = (canvas->width - area.width) / 2;
		area.y = (canvas->height - area.height) / 2;
	}

	scale_x = (float)region->width / (float)area.width;
	scale_y = (float)region->height / (float)area.height;
	return (struct accelq_placement){ area, scale_x, scale_y,
					  (float)region->x - (float)area.x * scale_x,
					  (float)region->y - (float)area.y * scale_y };
}

/* The caller calls painter_fini() even if this returns false, for want of memory. */
static bool painter_init(struct painter *painter, const struct picture *picture,
			 const struct canvas *canvas, const struct accelq_rect *area)
{
	/* The first index says whether the picture is YUV, and the second whether blue is first. */
	static const uint8_t orders[2][2][COMPONENTS] = { { { 0, 1, 2 }, { 2, 1, 0 } },
							  { { 0, 2, 1 }, { 0, 1, 2 } } };
	const uint8_t *order = orders[!!picture->matrix][canvas->bgr];
	unsigned int count = picture->grey ? canvas->channels : COMPONENTS;
	size_t size = (size_t)area->width * COMPONENTS + SPILL;
	struct component wanted[COMPONENTS];

	*painter = (struct painter){ .picture = picture,
				     .width = area->width,
				     .bgr = canvas->bgr,
				     .to_grey = count > canvas->channels,
				     .rgb = calloc(1 + COMPONENTS, size) };
	if (!painter->rgb)
		return false;

	for (unsigned int c = 0; c < COMPONENTS; c++) {
		wanted[c] = picture->components[order[c]];
		painter->yuv[c] = painter->rgb + (1 + c) * size;
	}
	for (unsigned int first = 0, end = 1; end <= count; end++) {
		if (end < count && wanted[end].plane == wanted[first].plane)
			continue;
		if (!resampler_init(&painter->resamplers[painter->parts++], picture, &wanted[first],
				    end - first, area->width, area->height))
			return false;
		first = end;
	}
	return true;
}

static void painter_fini(struct painter *painter)
{
	for (unsigned int i = 0; i < painter->parts; i++)
		resampler_fini(&painter->resamplers[i]);
	free(painter->rgb);
}

static void paint_row(const struct painter *painter, uint8_t *to, uint32_t y)
{
	const struct yuv_matrix *matrix = painter->picture->matrix;
	uint8_t *colour = painter->to_grey ? painter->rgb : to;

	for (unsigned int i = 0; i < painter->parts; i++)
		resample_row(&painter->resamplers[i], matrix ? painter->yuv[i] : colour, y);
	if (matrix)
		yuv_to_colour(matrix, painter->bgr, colour, painter->yuv, painter->parts,
			      painter->width);
	if (painter->to_grey)
		rgb_to_grey(to, colour, painter->width);
}

/* Stores @row above and below @area. @stored has room for the elements of a row. */
static void paint_bars(const struct canvas *canvas, const struct accelq_rect *area,
		       const uint8_t *row, char *stored)
{
	/* The gaps in a row may belong to other tensors. */
	bool dense = extents_of(&canvas->row).count == 1;

	if (dense && area->height < canvas->height)
		quantizer_store(&canvas->quantizer, &canvas->row, stored, row);
	for (uint32_t y = 0; y < canvas->height; y++) {
		char *to = canvas->data + y * canvas->stride;

		if (y >= area->y && y < area->y + area->height)
			continue;
		if (dense)
			memcpy(to, stored, canvas->row.elements * canvas->row.element_size);
		else
			quantizer_store(&canvas->quantizer, &canvas->row, to, row);
	}
}

static bool paint(const struct canvas *canvas, const struct painter *painter,
		  const struct accelq_rect *area, uint8_t background)
{
	size_t size = canvas->row.elements + SPILL, left = (size_t)area->x * canvas->channels;
	size_t right = left + (size_t)area->width * canvas->channels;
	uint8_t *row = malloc(size + canvas->row.elements * canvas->row.element_size);

	if (!row)
		return false;
	memset(row, background, size);
	paint_bars(canvas, area, row, (char *)row + size);

	for (uint32_t y = 0; y < area->height; y++) {
		paint_row(painter, row + left, y);
		memset(row + right, background, SPILL);
		quantizer_store(&canvas->quantizer, &canvas->row,
				canvas->data + (area->y + y) * canvas->stride, row);
	}
	free(row);
	return true;
}

int accelq_tensor_set_image(struct accelq_tensor *tensor, const struct accelq_image *image,
			    const struct accelq_image_options *options,
			    struct accelq_placement *placement)
{
	struct accelq_image_options wanted = options ? *options : (struct accelq_image_options){};
	struct accelq_placement placed;
	struct canvas canvas = {};
	struct picture picture;
	struct painter painter;
	bool painted;
	int err;

	err = check_options(&wanted) ?: picture_init(&picture, image, &wanted.region);
	if (!err)
		err = open_canvas(&canvas, tensor, &wanted);
	if (err)
		return err;

	placed = place(&canvas, &picture.region, wanted.fit);
	painted = painter_init(&painter, &picture, &canvas, &placed.area) &&
		  paint(&canvas, &painter, &placed.area, wanted.background);
	painter_fini(&painter);
	if (!painted)
		return accelq_private_error(-ENOMEM,
					    "there is not enough memory to resize the picture");

	if (placement)
		*placement = placed;
	return accelq_private_wrote(tensor);
}
