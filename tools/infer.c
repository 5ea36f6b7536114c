// SPDX-License-Identifier: MIT
/* accelq infer: run one DPU subgraph on raw int8 files. */
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "tools/cli.h"

static const char usage[] =
	"usage: accelq infer MODEL [OPTION...] --input FILE... --output-dir DIR\n"
	"\n"
	"Run a DPU subgraph of an .xmodel file on raw int8 inputs, one file for each, and\n"
	"write its raw int8 outputs to DIR/out0.bin, out1.bin and so on. Inputs and outputs\n"
	"go in the order in which they lie in the DPU's memory.\n"
	"\n"
	"  --subgraph N     which DPU subgraph, from 0 in data-flow order (0)\n"
	"  --priority P     0 to 255; 254 and 255 preempt (128)\n"
	"  --max-call-us N  how long this model may keep an urgent job waiting (250)\n"
	"  --cores MASK     the cores that may run it (all)\n"
	"  --device PATH    (/dev/accelq0)\n"
	"  --door NAME      io_uring or ioctl (io_uring, where the kernel has it)\n"
	"  --verbose        print the outputs' names and shapes, and the job's times\n"
	"\n"
	"example: accelq infer yolox.xmodel --priority 255 --input frame.bin --output-dir out\n";

struct infer {
	struct accelq_device_options device;
	struct accelq_model_options model;
	unsigned int priority, cores;
	bool verbose;
	const char *path, *output_dir;
	const char **inputs;
	unsigned int num_inputs;
};

static void *must_alloc(size_t size)
{
	void *memory = malloc(size);

	if (!memory)
		fail(EXIT_FAILURE, "out of memory");
	return memory;
}

static void parse(struct infer *infer, int argc, char **argv)
{
	static const struct option options[] = {
		{ "subgraph", required_argument, NULL, 's' },
		{ "priority", required_argument, NULL, 'p' },
		{ "max-call-us", required_argument, NULL, 'u' },
		{ "cores", required_argument, NULL, 'c' },
		{ "device", required_argument, NULL, 'd' },
		{ "door", required_argument, NULL, 'r' },
		{ "input", required_argument, NULL, 'i' },
		{ "output-dir", required_argument, NULL, 'o' },
		{ "verbose", no_argument, NULL, 'v' },
		{ "help", no_argument, NULL, 'h' },
		{},
	};
	bool in_inputs = false;
	int option;

	while ((option = next_option(argc, argv, options)) != -1) {
		/* Operands that follow --input are more inputs. */
		if (option == 1 && in_inputs)
			option = 'i';
		in_inputs = option == 'i';

		switch (option) {
		case 's':
			infer->model.subgraph = parse_number("--subgraph", optarg, 0, 65535);
			break;
		case 'p':
			infer->priority = parse_number("--priority", optarg, 0, 255);
			break;
		case 'u':
			infer->model.max_call_us =
				parse_number("--max-call-us", optarg, 1, 10000000);
			break;
		case 'c':
			infer->cores = parse_number("--cores", optarg, 1, 15);
			break;
		case 'd':
			infer->device.path = optarg;
			break;
		case 'r':
			infer->device.door = parse_door(optarg);
			break;
		case 'i':
			infer->inputs[infer->num_inputs++] = optarg;
			break;
		case 'o':
			infer->output_dir = optarg;
			break;
		case 'v':
			infer->verbose = true;
			break;
		case 'h':
			fputs(usage, stdout);
			exit(EXIT_SUCCESS);
		default:
			if (infer->path)
				fail(EXIT_USAGE, "one model at a time, not also '%s'", optarg);
			infer->path = optarg;
		}
	}
	if (optind < argc)
		fail(EXIT_USAGE, "unexpected '%s'; try accelq infer --help", argv[optind]);
	if (!infer->path)
		fail(EXIT_USAGE, "no model given before --input; try accelq infer --help");
	if (!infer->output_dir)
		fail(EXIT_USAGE, "--output-dir is missing; try accelq infer --help");
}

/* "1x28x28x1" */
static const char *shape_of(const struct accelq_tensor_info *info)
{
	static char text[ACCELQ_MAX_DIMS * sizeof("x4294967295")];
	int length = 0;

	for (unsigned int d = 0; d < info->num_dims; d++)
		length += snprintf(text + length, sizeof(text) - length, d ? "x%u" : "%u",
				   info->shape[d]);
	return text;
}

static void read_input(struct accelq_tensor *tensor, const char *path)
{
	const struct accelq_tensor_info *info = accelq_tensor_info(tensor);
	char *data = must_alloc(info->elements + 1);
	FILE *file = fopen(path, "rbe");
	const char *more = "";
	struct stat status;
	size_t size;

	if (!file)
		fail(EXIT_FAILURE, "%s: %m", path);

	size = fread(data, 1, info->elements + 1, file);
	if (ferror(file))
		fail(EXIT_FAILURE, "%s: %m", path);

	/* A pipe may have no end. */
	if (size > info->elements && !fstat(fileno(file), &status) && S_ISREG(status.st_mode))
		size = status.st_size;
	else if (size > info->elements)
		more = " or more";
	if (size != info->elements)
		fail(EXIT_FAILURE,
		     "%s has the wrong size: %zu bytes%s, but input %s takes %zu (%s, raw int8)",
		     path, size, more, info->name, info->elements, shape_of(info));

	must(accelq_tensor_write(tensor, data, size));
	fclose(file);
	free(data);
}

/* As mkdir -p. */
static void make_dir(const char *path)
{
	char *part = must_alloc(strlen(path) + 1);

	for (size_t length = 0; !length || path[length - 1]; length++) {
		part[length] = '\0';
		if ((!path[length] || (length && path[length] == '/')) && mkdir(part, 0777) &&
		    errno != EEXIST)
			fail(EXIT_FAILURE, "cannot make the folder '%s': %m", part);
		part[length] = path[length];
	}
	free(part);
}

static void write_output(struct accelq_tensor *tensor, const struct infer *infer, unsigned int k)
{
	const struct accelq_tensor_info *info = accelq_tensor_info(tensor);
	char *data = must_alloc(info->elements);
	FILE *file;
	char *path;

	if (asprintf(&path, "%s/out%u.bin", infer->output_dir, k) < 0)
		fail(EXIT_FAILURE, "out of memory");

	must(accelq_tensor_read(tensor, data, info->elements));
	file = fopen(path, "wbe");
	if (!file || fwrite(data, 1, info->elements, file) != info->elements || fclose(file))
		fail(EXIT_FAILURE, "%s: %m", path);
	if (infer->verbose)
		say("out%u.bin: %s, fix point %d, %s", k, shape_of(info), info->fix_point,
		    info->name);
	free(path);
	free(data);
}

int infer_main(int argc, char **argv)
{
	struct infer infer = { .priority = ACCELQ_PRIORITY_DEFAULT };
	const struct accelq_job_stats *stats;
	const struct accelq_model_info *info;
	struct accelq_device *device;
	struct accelq_model *model;
	struct accelq_queue *queue;
	struct accelq_job *job;

	infer.inputs = must_alloc(argc * sizeof(*infer.inputs));
	parse(&infer, argc, argv);

	must(accelq_open(&infer.device, &device));
	must(accelq_model_load(device, infer.path, &infer.model, &model));
	info = accelq_model_info(model);
	if (infer.num_inputs != info->num_inputs)
		fail(EXIT_USAGE, "%s takes %u input file(s), not %u", infer.path, info->num_inputs,
		     infer.num_inputs);

	must(accelq_queue_create(device, infer.priority, infer.cores, &queue));
	must(accelq_job_create(model, queue, &job));
	for (unsigned int k = 0; k < infer.num_inputs; k++)
		read_input(accelq_job_input(job, k), infer.inputs[k]);
	make_dir(infer.output_dir);

	must(accelq_job_run(job));
	for (unsigned int k = 0; k < info->num_outputs; k++)
		write_output(accelq_job_output(job, k), &infer, k);

	stats = accelq_job_stats(job);
	if (infer.verbose)
		say("%.3f ms in all, %.3f ms on core %u, %u calls, %u preemptions",
		    (double)(stats->end_ns - stats->submit_ns) / 1e6, (double)stats->run_ns / 1e6,
		    stats->core, info->num_calls, stats->preemptions);

	accelq_job_free(job);
	accelq_queue_free(queue);
	accelq_model_free(model);
	accelq_close(device);
	free(infer.inputs);
	return EXIT_SUCCESS;
}
