// SPDX-License-Identifier: MIT
/* accelq-netgen: writes generated networks, with inputs and expected outputs, into a folder. */
#include <err.h>
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "isa/isa.h"
#include "dnndk.h"
#include "netgen.h"

static const char usage[] =
	"Usage: accelq-netgen [OPTION...] DIR [NAME]\n"
	"Writes models/, inputs/, expected/ and cases.tsv in DIR. With NAME, adds that one network\n"
	"to DIR. Without, writes the standard set, for which only --seed counts.\n"
	"\n"
	"  --seed N           default 0\n"
	"  --fingerprint HEX  default 0x0101000056010407\n"
	"  --us N             rough run time at 300 MHz, default 500\n"
	"  --params N         at least N weights\n"
	"  --code-bytes N     at least N bytes of code\n"
	"  --channels N       typical layer width, 4 to 64\n"
	"  --inputs N         1 to 8\n"
	"  --outputs N        1 to 8\n"
	"  --subgraphs N      1 to 4 DPU subgraphs\n"
	"  --old-layout       inputs and outputs inside the workspace region\n"
	"  --reused-input     the first input among the intermediate tensors, which reuse it\n"
	"  --layer-code       a program for each layer too\n"
	"  --elf              also as the DNNDK kernel NAME, in NAME.elf; needs ISA0\n";

static bool write_elf;

/* Writes the file that @format names. The name is valid until the next call. */
__attribute__((format(printf, 3, 4))) static const char *write_file(const void *data, size_t size,
								    const char *format, ...)
{
	static char path[PATH_MAX];
	va_list args;
	FILE *file;

	va_start(args, format);
	vsnprintf(path, sizeof(path), format, args);
	va_end(args);
	file = fopen(path, "w");
	if (!file || fwrite(data, 1, size, file) != size || fclose(file))
		err(1, "%s", path);
	return path;
}

/* What goes before an item of a column that holds a list. */
static char separator(bool first)
{
	if (first)
		return '\t';
	return ' ';
}

static void list_tensors(FILE *cases, const struct netgen_tensor *tensors, unsigned int count)
{
	for (const struct netgen_tensor *t = tensors; t < tensors + count; t++)
		fprintf(cases, "%c1x%ux%ux%u:fp%d:r%u+%u", separator(t == tensors), t->height,
			t->width, t->channels, t->fix_point, t->region, t->offset);
}

static void write_case(FILE *cases, const char *name, const struct netgen_model *model,
		       unsigned int index)
{
	const struct netgen_subgraph *subgraph = &model->subgraphs[index];

	fprintf(cases, "%s\t0x%016" PRIx64 "\t%u", name, model->fingerprint, index);
	for (unsigned int k = 0; k < subgraph->nr_inputs; k++)
		fprintf(cases, "%c%s", separator(!k),
			write_file(subgraph->inputs[k].data, subgraph->inputs[k].size,
				   "inputs/%s.sg%u.in%u.bin", name, index, k));
	list_tensors(cases, subgraph->inputs, subgraph->nr_inputs);
	list_tensors(cases, subgraph->outputs, subgraph->nr_outputs);
	fprintf(cases, "\texpected/%s.sg%u", name, index);
	for (unsigned int k = 0; k < subgraph->nr_outputs; k++) {
		const struct netgen_tensor *out = &subgraph->outputs[k];

		write_file(out->data, out->size, "expected/%s.sg%u.out%u.bin", name, index, k);
		fprintf(cases, "%c%08lx", separator(!k),
			crc32_z(0, (const Bytef *)out->data, out->size));
	}
	fputc('\n', cases);
	printf("%s, subgraph %u: %u us, %zu weights, %zu bytes of code\n", name, index,
	       subgraph->duration_us, subgraph->params, subgraph->code_bytes);
}

static void write_kernel(const char *name, const struct netgen_model *model)
{
	struct netgen_kernel kernel;
	size_t size;
	void *elf;

	netgen_kernel_make(&kernel, name, model, NETGEN_ABI_2_1, 0x141);
	elf = netgen_elf(&kernel, 1, false, &size);
	write_file(elf, size, "models/%s.elf", name);
	free(elf);
	netgen_kernel_free(&kernel);
}

static void write_network(FILE *cases, const char *name, const struct netgen_config *config)
{
	struct netgen_model *model;

	if (netgen_generate(config, &model))
		errx(1, "%s: the fingerprint is not supported, or a number is out of range", name);
	write_file(model->xmodel, model->xmodel_size, "models/%s.xmodel", name);
	if (write_elf)
		write_kernel(name, model);
	for (unsigned int i = 0; i < model->nr_subgraphs; i++)
		write_case(cases, name, model, i);
	netgen_free(model);
}

static void write_standard(FILE *cases, const char *stem, uint64_t seed,
			   struct netgen_config config)
{
	struct dpu_target target;
	char name[64];

	config.seed += seed << 8;
	config.fingerprint = config.fingerprint ?: NETGEN_B4096;
	dpu_target_init(&target, config.fingerprint);
	snprintf(name, sizeof(name), "%s.%s.isa%u", stem, target.name, target.isa);
	write_network(cases, name, &config);
}

static void write_standard_set(FILE *cases, uint64_t seed)
{
	static const struct {
		const char *stem;
		struct netgen_config config;
	} set[] = {
		{ "camera", { .seed = 1, .duration_us = 3000, .outputs = 3 } },
		{ "background", { .seed = 2, .duration_us = 16000, .outputs = 3 } },
		{ "tiny", { .seed = 3, .duration_us = 20 } },
		{ "old_layout",
		  { .seed = 4, .outputs = 2, .old_layout = true, .layer_code = true } },
		{ "two_subgraphs", { .seed = 5, .subgraphs = 2, .layer_code = true } },
		{ "eight_outputs", { .seed = 6, .duration_us = 1000, .outputs = 8 } },
	};

	for (size_t i = 0; i < sizeof(set) / sizeof(*set); i++)
		write_standard(cases, set[i].stem, seed, set[i].config);
	for (unsigned int size = 0; size < NETGEN_SIZES; size++)
		write_standard(cases, "mixed", seed,
			       (struct netgen_config){ .seed = 16 + size,
						       .fingerprint = netgen_fingerprint(size, 1),
						       .duration_us = 800,
						       .outputs = 2 });
	write_standard(
		cases, "mixed", seed,
		(struct netgen_config){ .seed = 32,
					.fingerprint = netgen_fingerprint(NETGEN_SIZES - 1, 0),
					.duration_us = 800 });
}

static uint64_t number(const struct option *option, int base, uint64_t max)
{
	uint64_t value;
	char *end;

	errno = 0;
	value = strtoull(optarg, &end, base);
	if (errno || end == optarg || *end || *optarg == '-' || value > max)
		errx(2, "--%s needs a number from 0 to %" PRIu64, option->name, max);
	return value;
}

static void parse_options(int argc, char **argv, struct netgen_config *config)
{
	/* The first seven fill counts[], in this order. */
	static const struct option options[] = {
		{ "us", required_argument, NULL, 'n' },
		{ "params", required_argument, NULL, 'n' },
		{ "code-bytes", required_argument, NULL, 'n' },
		{ "channels", required_argument, NULL, 'n' },
		{ "inputs", required_argument, NULL, 'n' },
		{ "outputs", required_argument, NULL, 'n' },
		{ "subgraphs", required_argument, NULL, 'n' },
		{ "seed", required_argument, NULL, 's' },
		{ "fingerprint", required_argument, NULL, 'f' },
		{ "old-layout", no_argument, NULL, 'o' },
		{ "reused-input", no_argument, NULL, 'r' },
		{ "layer-code", no_argument, NULL, 'l' },
		{ "elf", no_argument, NULL, 'e' },
		{ "help", no_argument, NULL, 'h' },
		{},
	};
	const struct {
		unsigned int *value, max;
	} counts[] = {
		{ &config->duration_us, NETGEN_MAX_US },
		{ &config->params, NETGEN_MAX_PARAMS },
		{ &config->code_bytes, NETGEN_MAX_CODE_BYTES },
		{ &config->channels, 64 },
		{ &config->inputs, NETGEN_MAX_TENSORS },
		{ &config->outputs, NETGEN_MAX_TENSORS },
		{ &config->subgraphs, NETGEN_MAX_SUBGRAPHS },
	};
	int option, i;

	while ((option = getopt_long(argc, argv, "", options, &i)) != -1) {
		switch (option) {
		case 'n':
			*counts[i].value = number(&options[i], 10, counts[i].max);
			break;
		case 's':
			config->seed = number(&options[i], 10, UINT64_MAX);
			break;
		case 'f':
			config->fingerprint = number(&options[i], 16, UINT64_MAX);
			break;
		case 'o':
			config->old_layout = true;
			break;
		case 'r':
			config->reused_input = true;
			break;
		case 'l':
			config->layer_code = true;
			break;
		case 'e':
			write_elf = true;
			break;
		case 'h':
			fputs(usage, stdout);
			exit(0);
		default:
			exit(2);
		}
	}
}

static void make_folder(const char *path)
{
	if (mkdir(path, 0777) && errno != EEXIST)
		err(1, "%s", path);
}

int main(int argc, char **argv)
{
	struct netgen_config config = {};
	const char *name;
	FILE *cases;

	parse_options(argc, argv, &config);
	if (argc - optind < 1 || argc - optind > 2) {
		fputs(usage, stderr);
		return 2;
	}
	name = argv[optind + 1];
	if (name && (!*name || strpbrk(name, "/ \t\n")))
		errx(2, "NAME must be a file name without white space");

	make_folder(argv[optind]);
	if (chdir(argv[optind]))
		err(1, "%s", argv[optind]);
	make_folder("models");
	make_folder("inputs");
	make_folder("expected");
	if (!name && unlink("cases.tsv") && errno != ENOENT)
		err(1, "cases.tsv");
	cases = fopen("cases.tsv", "a");
	if (!cases)
		err(1, "cases.tsv");
	if (!ftell(cases))
		fputs("model\tfingerprint\tsubgraph\tinput\tinput_tensors\toutput_tensors\t"
		      "expected_prefix\toutput_crc32\n",
		      cases);
	if (name)
		write_network(cases, name, &config);
	else
		write_standard_set(cases, config.seed);
	if (fclose(cases))
		err(1, "cases.tsv");
	return 0;
}
