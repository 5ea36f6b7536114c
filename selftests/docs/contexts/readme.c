// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include "context.h"

int main(void)
{
	struct accelq_description *description;

	accelq_describe("yolox.xmodel", NULL, &description);
	check_no_error();

	size_t frame_size = description->inputs[0]->size;
	void *frame = calloc(1, frame_size);

#include SAMPLE
	return !result;
}
