// SPDX-License-Identifier: GPL-2.0-only
/* Writes small generated networks as first inputs: files to one folder, their code to another. */
#include <err.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "selftests/harness/fuzz/code.h"

static void write_file(const char *dir, unsigned int number, const void *data, size_t size)
{
	char path[PATH_MAX];
	FILE *file;

	snprintf(path, sizeof(path), "%s/seed-%u", dir, number);
	file = fopen(path, "w");
	if (!file || fwrite(data, size, 1, file) != 1 || fclose(file))
		err(1, "%s", path);
}

int main(int argc, char **argv)
{
	if (argc != 3)
		errx(2, "usage: seeds XMODEL-DIR CODE-DIR");

	for (unsigned int i = 0; i < CODE_TARGETS; i++) {
		const struct netgen_config config = {
			.seed = i,
			.fingerprint = code_fingerprint(i),
			.duration_us = 4 + i % 5,
			.channels = 4 + i % 7,
			.inputs = 1 + (i % 5 == 1),
			.outputs = 1 + (i % 5 == 2),
			.subgraphs = 1 + (i % 7 == 3),
			.old_layout = i % 3 == 1,
			.layer_code = i % 4 == 2,
		};
		struct code_input input = {
			.target = i, .fused = i % 3 == 0, .calls = 1 + i % 4, .region_size = 1 << 24
		};
		struct netgen_model *net;
		size_t bytes;

		if (netgen_generate(&config, &net))
			errx(1, "cannot generate network %u", i);
		write_file(argv[1], i, net->xmodel, net->xmodel_size);
		bytes = net->subgraphs->code_bytes;
		if (bytes <= sizeof(input.words)) {
			memcpy(input.words, net->subgraphs->code, bytes);
			write_file(argv[2], i, &input, CODE_HEADER + bytes);
		}
		netgen_free(net);
	}
	return 0;
}
