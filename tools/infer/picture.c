// SPDX-License-Identifier: MIT
/* A picture file, as a viewer would show it, into a tensor. */
#include <libexif/exif-data.h>
#include <stb_image.h>
#include <stdlib.h>
#include <string.h>

#include "tools/infer/infer.h"

struct picture {
	uint8_t *pixels;
	int width, height, channels;
};

/* stb_image would take other depths for 255, and a file that ends early for a whole one. */
static void check_pnm(const struct input *input, const struct picture *p)
{
	char *at = input->data + 2;
	long number = 0;

	for (int field = 0; field < 3; field++) {
		while (*(at += strspn(at, " \t\r\n")) == '#')
			at += strcspn(at, "\r\n");
		number = strtol(at, &at, 10);
	}
	if (number != 255)
		fail(EXIT_FAILURE,
		     "%s has values up to %ld, not 255: save it with 8 bits, or as PNG",
		     input->path, number);
	if (input->size - (at - input->data) <= (size_t)p->width * p->height * p->channels)
		fail(EXIT_FAILURE, "%s is truncated", input->path);
}

static struct picture decode(const struct input *input)
{
	const stbi_uc *data = (const stbi_uc *)input->data;
	bool pnm = data[0] == 'P';
	struct picture p = {};

	if (stbi_info_from_memory(data, (int)input->size, &p.width, &p.height, &p.channels)) {
		if (p.width > ACCELQ_IMAGE_MAX_SIDE || p.height > ACCELQ_IMAGE_MAX_SIDE)
			fail(EXIT_FAILURE, "%s is %dx%d, past the limit of %d pixels a side",
			     input->path, p.width, p.height, ACCELQ_IMAGE_MAX_SIDE);
		if (pnm)
			check_pnm(input, &p);
	}
	p.pixels =
		stbi_load_from_memory(data, (int)input->size, &p.width, &p.height, &p.channels, 0);
	if (!p.pixels)
		fail(EXIT_FAILURE, "%s is no readable JPEG, PNG, or binary PGM or PPM: %s",
		     input->path, stbi_failure_reason());
	return p;
}

/* Lays grey or colour with alpha over a background, in place. */
static void flatten(struct picture *p, unsigned int background)
{
	const uint8_t *from = p->pixels;
	uint8_t *to = p->pixels;

	p->channels--;
	for (size_t i = 0; i < (size_t)p->width * p->height; i++, from += p->channels + 1) {
		unsigned int alpha = from[p->channels];

		for (int c = 0; c < p->channels; c++)
			*to++ = (from[c] * alpha + background * (255 - alpha) + 127) / 255;
	}
}

/* Exif's number, 1 to 8, for how the camera was held. */
static int orientation_of(const struct input *input)
{
	ExifData *exif = exif_data_new_from_data((const unsigned char *)input->data, input->size);
	ExifEntry *entry =
		exif ? exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION) : NULL;
	int orientation = 1;

	if (entry && entry->format == EXIF_FORMAT_SHORT && entry->size >= 2)
		orientation = exif_get_short(entry->data, exif_data_get_byte_order(exif));
	exif_data_unref(exif);
	return orientation >= 1 && orientation <= 8 ? orientation : 1;
}

static void turn_upright(struct picture *p, int orientation)
{
	bool transpose = orientation >= 5;
	bool mirror_x = orientation == 2 || orientation == 3 || orientation >= 7;
	bool mirror_y =
		orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
	struct picture upright = { must_alloc((size_t)p->width * p->height, p->channels),
				   transpose ? p->height : p->width,
				   transpose ? p->width : p->height, p->channels };
	const uint8_t *from = p->pixels;

	for (int y = 0; y < p->height; y++) {
		for (int x = 0; x < p->width; x++, from += p->channels) {
			size_t u = mirror_x ? p->width - 1 - x : x,
			       v = mirror_y ? p->height - 1 - y : y;
			size_t at = transpose ? u * upright.width + v : v * upright.width + u;

			memcpy(upright.pixels + at * p->channels, from, p->channels);
		}
	}
	free(p->pixels);
	*p = upright;
}

static void require_pixel_range(const struct accelq_tensor_info *info,
				const struct accelq_norm *norm, const char *path)
{
	/* A limit of 254 still counts as fitting. */
	if (!norm->channels && info->type == ACCELQ_INT8 && 128 * info->scale < 255)
		fail(EXIT_USAGE,
		     "%s holds values up to 255, but input %s only up to %g: give the model's --mean and --scale, such as --scale 1/255",
		     path, info->name, 127 * info->scale);
}

void picture_read(struct accelq_tensor *tensor, const struct input *input,
		  const struct accelq_image_options *options)
{
	struct picture p = decode(input);
	int orientation = orientation_of(input);
	struct accelq_image image;

	require_pixel_range(accelq_tensor_info(tensor), &options->norm, input->path);
	if (p.channels % 2 == 0)
		flatten(&p, options->background);
	if (orientation != 1)
		turn_upright(&p, orientation);

	image = (struct accelq_image){ .data = p.pixels,
				       .width = p.width,
				       .height = p.height,
				       .pixels = p.channels == 1 ? ACCELQ_PIXELS_GREY :
								   ACCELQ_PIXELS_RGB };
	if (accelq_tensor_set_image(tensor, &image, options, NULL))
		fail(EXIT_FAILURE, "%s: %s", input->path, accelq_error());
	free(p.pixels);
}
