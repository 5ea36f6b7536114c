// SPDX-License-Identifier: MIT
/* accelq infer: run a model on each set of input files. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "tools/infer/infer.h"

#define DEFAULT_TOP 5

struct infer {
	struct session session;
	struct accelq_image_options image;
	unsigned int means, scales, top;
	bool has_top, verbose, json, npy, dequantize;
	const char *output_dir;
	struct labels labels;
	const char **inputs;
	unsigned int num_inputs, runs;
};

static const struct argp_option option_table[] = {
	OPTION("input", OPT_INPUT, "FILE...", "Read the inputs from these files."),
	OPTION("output-dir", OPT_OUTPUT_DIR, "DIR",
	       "Write each output's raw elements to a file in DIR, named out0.bin and so on."),
	OPTION("npy", OPT_NPY, NULL, "Write out0.npy and so on instead of raw files."),
	OPTION("dequantize", OPT_DEQUANTIZE, NULL,
	       "Convert the outputs to float32 before writing them."),
	OPTION_DEFAULT("top", OPT_TOP, "K", "Print the K largest values of each output.",
		       "5 for a classifier if there is no --output-dir, and otherwise 0"),
	OPTION("labels", OPT_LABELS, "FILE",
	       "Read the names of the classes from FILE, one per line. --top then defaults to 5."),
	OPTION_DEFAULT(
		"mean", OPT_MEAN, "LIST",
		"Subtract this from the input before scaling it. Give one number, or one per channel, separated by commas.",
		"0"),
	OPTION_DEFAULT(
		"scale", OPT_SCALE, "LIST",
		"Multiply the input by this. Give one number or a fraction such as 1/255, or one per channel.",
		"1"),
	OPTION_DEFAULT("order", OPT_ORDER, "NAME",
		       "Pass a picture's colours to the model in this order, which is rgb or bgr.",
		       "rgb"),
	OPTION_DEFAULT(
		"fit", OPT_FIT, "NAME",
		"Choose how a picture is resized: stretch fills the input, letterbox keeps the aspect ratio and centres the picture, and top-left keeps the ratio and puts it in that corner.",
		"stretch"),
	OPTION_DEFAULT(
		"background", OPT_BACKGROUND, "N",
		"Use this grey level, from 0 to 255, for padding and behind transparent pixels.",
		"0"),
	OPTION("crop", OPT_CROP, "X,Y,W,H", "Use only this rectangle of a picture, in pixels."),
	OPTION("verbose", OPT_VERBOSE, NULL,
	       "Print the outputs' names and shapes, and the job's times."),
	OPTION("json", OPT_JSON, NULL,
	       "Print the outputs, their largest values and the times as JSON."),
	HELP_OPTION,
	{},
};

static const struct argp syntax = {
	.options = option_table,
	.children = session_children,
	.args_doc = "MODEL --input FILE...",
	.doc = "Run a model on input files.\n\n"
	       "Give one file for each input, in the order that \"accelq info MODEL\" lists\n"
	       "them. A file may be a picture, a .npy array or raw data. If you give several\n"
	       "such sets of files, the model runs once per set.\n"
	       "\vExample:\n"
	       "  accelq infer mnist.xmodel --scale 1/255 --input digits/*.png",
};

static struct accelq_rect parse_crop(const struct arg *arg)
{
	float v[4];
	bool good = parse_list(arg, v, COUNT(v)) == COUNT(v);

	for (size_t i = 0; good && i < COUNT(v); i++)
		good = v[i] == floorf(v[i]) && v[i] >= (i < 2 ? 0 : 1) &&
		       v[i] <= ACCELQ_IMAGE_MAX_SIDE;
	if (!good)
		fail(EXIT_USAGE, "--crop takes X,Y,W,H in whole pixels, not '%s'", arg->value);
	return (struct accelq_rect){ v[0], v[1], v[2], v[3] };
}

static bool image_option(struct infer *infer, const struct arg *arg)
{
	struct accelq_image_options *image = &infer->image;

	if (arg->key == OPT_MEAN)
		infer->means = parse_list(arg, image->norm.mean, ACCELQ_MAX_CHANNELS);
	else if (arg->key == OPT_SCALE)
		infer->scales = parse_list(arg, image->norm.scale, ACCELQ_MAX_CHANNELS);
	else if (arg->key == OPT_ORDER)
		image->order = parse_choice(arg, "rgb, bgr");
	else if (arg->key == OPT_FIT)
		image->fit = parse_choice(arg, "stretch, letterbox, top-left");
	else if (arg->key == OPT_BACKGROUND)
		image->background = parse_number(arg, 0, 255);
	else if (arg->key == OPT_CROP)
		image->region = parse_crop(arg);
	else
		return false;
	return true;
}

static bool output_option(struct infer *infer, const struct arg *arg)
{
	if (arg->key == OPT_OUTPUT_DIR)
		infer->output_dir = arg->value;
	else if (arg->key == OPT_NPY)
		infer->npy = true;
	else if (arg->key == OPT_DEQUANTIZE)
		infer->dequantize = true;
	else if (arg->key == OPT_TOP)
		infer->top = parse_number(arg, 0, 1000000);
	else if (arg->key == OPT_LABELS)
		labels_read(&infer->labels, arg->value);
	else if (arg->key == OPT_VERBOSE)
		infer->verbose = true;
	else if (arg->key == OPT_JSON)
		infer->json = true;
	else
		return false;
	infer->has_top |= arg->key == OPT_TOP;
	return true;
}

/* A list of one number goes with a list of any length. */
static void complete_norm(struct infer *infer)
{
	struct accelq_norm *norm = &infer->image.norm;

	if (infer->means > 1 && infer->scales > 1 && infer->means != infer->scales)
		fail(EXIT_USAGE, "--mean has %u numbers, but --scale has %u", infer->means,
		     infer->scales);
	norm->channels = MAX(infer->means, infer->scales);
	for (unsigned int c = 0; c < norm->channels; c++) {
		if (infer->means == 1)
			norm->mean[c] = norm->mean[0];
		if (infer->scales <= 1)
			norm->scale[c] = infer->scales ? norm->scale[0] : 1;
	}
}

static void parse(struct infer *infer, int argc, char **argv)
{
	bool in_inputs = false;

	for (const struct arg *arg = parse_args(&syntax, argc, argv, NULL); arg->key; arg++) {
		/* Operands that follow --input are more inputs. */
		in_inputs = arg->key == OPT_INPUT || (in_inputs && arg->key == OPERAND);
		if (in_inputs)
			infer->inputs[infer->num_inputs++] = arg->value;
		else if (session_option(&infer->session, arg) || image_option(infer, arg) ||
			 output_option(infer, arg))
			continue;
		else if (infer->session.path)
			fail(EXIT_USAGE,
			     "unexpected argument '%s'; give only one model, and put input files after --input",
			     arg->value);
		else
			infer->session.path = arg->value;
	}
	if (!infer->session.path)
		fail(EXIT_USAGE, "no model given before --input; try accelq infer --help");
	if ((infer->npy || infer->dequantize) && !infer->output_dir)
		fail(EXIT_USAGE, "--npy and --dequantize need --output-dir");
	complete_norm(infer);
}

/* Each output of a classifier is a single list of scores. */
static bool is_classifier(const struct accelq_model *model)
{
	const struct accelq_tensor_info *info;

	for (unsigned int k = 0; (info = accelq_model_output(model, k)); k++)
		for (unsigned int d = 0; d < info->num_dims; d++)
			if (info->shape[d] != 1 && info->shape[d] != info->elements)
				return false;
	return true;
}

/* Settles what depends on the model: the number of runs, and what is printed by default. */
static void fit_model(struct infer *infer)
{
	const struct session *session = &infer->session;
	unsigned int inputs = accelq_model_info(session->model)->num_inputs;

	infer->runs = inputs ? infer->num_inputs / inputs : 1;
	if (!infer->runs || infer->runs * inputs != infer->num_inputs)
		fail(EXIT_USAGE, "%s takes %u input file(s) per run, but --input gives %u",
		     session->path, inputs, infer->num_inputs);
	if (infer->labels.path)
		labels_fit(&infer->labels, session->model);

	if (!infer->has_top && infer->labels.path) {
		infer->top = DEFAULT_TOP;
	} else if (!infer->top && !infer->output_dir) {
		if (!infer->has_top && is_classifier(session->model))
			infer->top = DEFAULT_TOP;
		infer->verbose |= !infer->top || infer->runs == 1;
	}
}

static void print_top(json_t *top)
{
	json_t *entry;
	size_t i;

	json_array_foreach(top, i, entry)
		say("%8lld %12.6g  %s", json_integer_value(json_object_get(entry, "index")),
		    json_real_value(json_object_get(entry, "value")),
		    json_string_value(json_object_get(entry, "label")) ?: "");
}

static json_t *take_output(const struct infer *infer, struct accelq_tensor *tensor, unsigned int k,
			   const char *dir)
{
	const struct accelq_tensor_info *info = accelq_tensor_info(tensor);
	json_t *top = infer->top ? output_top(tensor, infer->top, &infer->labels) : NULL;
	bool several = accelq_model_info(infer->session.model)->num_outputs > 1;
	char file[32];

	snprintf(file, sizeof(file), "out%u%s", k, !dir ? "" : infer->npy ? ".npy" : ".bin");
	if (dir)
		output_write(tensor, text("%s/%s", dir, file), infer->npy, infer->dequantize);
	if (!infer->json && (infer->verbose || (top && several)))
		say("%s: %s, %s, %s", file, shape_text(info->shape, info->num_dims),
		    info->type == ACCELQ_INT8 ? text("fix point %d", info->fix_point) :
						type_name(info->type),
		    info->name);
	if (!infer->json)
		print_top(top);
	return json_pack("{s:o,s:o,s:s,s:i,s:o*}", "name", json_text(info->name), "shape",
			 json_shape(info->shape, info->num_dims), "type", type_name(info->type),
			 "fix_point", info->fix_point, "top", top);
}

static void report(const struct infer *infer, struct accelq_job *job, const char **paths,
		   const char *dir)
{
	const struct accelq_model_info *info = accelq_model_info(infer->session.model);
	const struct accelq_job_stats *stats = accelq_job_stats(job);
	double total_ns = stats->end_ns - stats->submit_ns;
	json_t *inputs = json_array(), *outputs = json_array();

	for (unsigned int k = 0; k < info->num_inputs; k++) {
		json_array_append_new(inputs, json_text(paths[k]));
		if (infer->runs > 1 && !infer->json && (infer->top || infer->verbose))
			say("%s:", paths[k]);
	}
	for (unsigned int k = 0; k < info->num_outputs; k++)
		json_array_append_new(outputs,
				      take_output(infer, accelq_job_output(job, k), k, dir));
	if (infer->json)
		print_json(json_pack("{s:O,s:O,s:f,s:f,s:i,s:i,s:i}", "inputs", inputs, "outputs",
				     outputs, "latency_us", total_ns / 1e3, "running_us",
				     stats->run_ns / 1e3, "core", stats->core, "calls",
				     info->num_calls, "preemptions", stats->preemptions),
			   infer->runs > 1);
	else if (infer->verbose)
		say("%.3f ms in total, %.3f ms on core %u, %u calls, %u preemptions",
		    total_ns / 1e6, stats->run_ns / 1e6, stats->core, info->num_calls,
		    stats->preemptions);
	json_decref(inputs);
	json_decref(outputs);
}

static void run(const struct infer *infer, struct accelq_job *job, unsigned int n)
{
	unsigned int inputs = infer->num_inputs / infer->runs;
	const char **paths = infer->inputs + (size_t)n * inputs;
	char *dir = NULL;

	for (unsigned int k = 0; k < inputs; k++)
		input_read(accelq_job_input(job, k), paths[k], &infer->image);
	if (infer->output_dir) {
		dir = must_copy(infer->runs > 1 && *infer->output_dir ?
					text("%s/%u", infer->output_dir, n) :
					infer->output_dir);
		make_dir(dir);
	}
	must(accelq_job_run(job));
	report(infer, job, paths, dir);
	fflush(stdout);
	free(dir);
}

int infer_main(int argc, char **argv)
{
	struct infer infer = { .session = SESSION_DEFAULTS };
	struct session *session = &infer.session;
	struct accelq_job *job;

	infer.inputs = must_alloc(argc, sizeof(*infer.inputs));
	parse(&infer, argc, argv);

	session_open(session);
	fit_model(&infer);
	must(accelq_job_create(session->model, session->queue, &job));
	for (unsigned int n = 0; n < infer.runs; n++)
		run(&infer, job, n);

	accelq_job_free(job);
	session_close(session);
	free(infer.labels.names);
	free(infer.labels.text);
	free(infer.inputs);
	return EXIT_SUCCESS;
}
