// SPDX-License-Identifier: GPL-2.0-only
/* Writes small generated networks as first inputs: as .xmodel files, code and .elf files. */
#include <err.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "selftests/harness/fuzz/code.h"
#include "selftests/harness/netgen/dnndk.h"

static void write_file(const char *dir, unsigned int number, const void *data, size_t size)
{
	char path[PATH_MAX];
	FILE *file;

	snprintf(path, sizeof(path), "%s/seed-%u", dir, number);
	file = fopen(path, "w");
	if (!file || fwrite(data, size, 1, file) != 1 || fclose(file))
		err(1, "%s", path);
}

/* The files have every ABI, target, class and mode, and every other one has two kernels. */
static void write_kernels(const char *dir)
{
	static const uint32_t abis[] = { NETGEN_ABI_2_1, NETGEN_ABI_2_0, NETGEN_ABI_1_7 };

	for (unsigned int i = 0; i < 12; i++) {
		const struct netgen_config config = {
			.seed = i,
			.fingerprint = netgen_fingerprint(i % NETGEN_SIZES, 0),
			.duration_us = 4,
			.channels = 4,
			.outputs = 1 + i % 2,
			.old_layout = i % 6,
			.layer_code = i % 4 == 1,
		};
		struct netgen_kernel kernels[2];
		struct netgen_model *net;
		size_t size;
		void *elf;

		if (netgen_generate(&config, &net))
			errx(1, "cannot generate kernel %u", i);
		netgen_kernel_make(kernels, "net_0", net, abis[i % 3], i % 3 ? 0x140 : 0x141);
		kernels[1] = kernels[0];
		kernels[1].name = "net_2";
		elf = netgen_elf(kernels, 1 + i % 2, i % 5 == 0, &size);
		write_file(dir, i, elf, size);
		free(elf);
		netgen_kernel_free(kernels);
		netgen_free(net);
	}
}

int main(int argc, char **argv)
{
	if (argc != 4)
		errx(2, "usage: seeds XMODEL-DIR CODE-DIR ELF-DIR");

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
	write_kernels(argv[3]);
	return 0;
}
