// SPDX-License-Identifier: MIT
/* Find objects with YOLOX, list them, and draw their boxes: detect MODEL.xmodel IMAGE OUT.png */
#include <err.h>
#include <stb_easy_font.h>
#include <stb_image.h>
#include <stb_image_write.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "yolox.h"

static uint8_t *rgb;
static int width, height;

static void fill(int left, int top, int right, int bottom, const char *colour)
{
	for (int y = MAX(top, 0); y < MIN(bottom, height); y++)
		for (int x = MAX(left, 0); x < MIN(right, width); x++)
			memcpy(&rgb[((size_t)y * width + x) * 3], colour, 3);
}

static void draw(struct box box)
{
	static const char green[] = { 0, 120, 40 }, white[] = "\377\377\377";
	static struct {
		float x, y, unused[2];
	} strokes[500][4];
	int x = box.left, y = box.top, pen = 1 + width / 640, count;
	char label[32];

	fill(x, y, box.right, y + pen, green);
	fill(x, y, x + pen, box.bottom, green);
	fill(x, box.bottom - pen, box.right, box.bottom, green);
	fill(box.right - pen, y, box.right, box.bottom, green);

	snprintf(label, sizeof(label), "%s %.2f", yolox_class_name(box.class), box.score);
	fill(x, y, x + (stb_easy_font_width(label) + 4) * pen,
	     y + (stb_easy_font_height(label) + 1) * pen, green);
	stb_easy_font_spacing(0);
	count = stb_easy_font_print(2, 2, label, NULL, strokes, sizeof(strokes));
	for (int i = 0; i < count; i++)
		fill(x + strokes[i][0].x * pen, y + strokes[i][0].y * pen,
		     x + strokes[i][2].x * pen, y + strokes[i][2].y * pen, white);
}

int main(int argc, char **argv)
{
	struct box boxes[YOLOX_MAX_BOXES];
	struct accelq_device *device;
	struct accelq_model *model;
	struct accelq_job *job;
	int count;

	if (argc != 4)
		errx(2, "usage: detect MODEL.xmodel IMAGE OUT.png");
	rgb = stbi_load(argv[2], &width, &height, NULL, 3);
	if (!rgb)
		errx(1, "%s: %s", argv[2], stbi_failure_reason());
	if (accelq_open(NULL, &device) || accelq_model_load(device, argv[1], NULL, &model) ||
	    accelq_job_create(model, NULL, &job))
		errx(1, "%s", accelq_error());

	count = yolox_detect(
		job, &(struct accelq_image){ .data = rgb, .width = width, .height = height },
		boxes);
	for (const struct box *box = boxes; box < boxes + count; box++) {
		printf("%.4f  %6.1f %6.1f %6.1f %6.1f  %2d %s\n", box->score, box->left, box->top,
		       box->right, box->bottom, box->class, yolox_class_name(box->class));
		draw(*box);
	}

	/* One filter for all rows, instead of trying five on each. */
	stbi_write_force_png_filter = 1;
	if (!stbi_write_png(argv[3], width, height, 3, rgb, 0))
		err(1, "%s", argv[3]);
	return 0;
}
