// SPDX-License-Identifier: MIT
/* accelq info: the devices, or a model file. */
#include <glob.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "isa/isa.h"
#include "libsched/include/accelq_kernel.h"
#include "tools/cli.h"
#include "tools/estimate.h"

#define PAGE 4096
/* These are parts of a fingerprint. */
#define STOCK_ISA1 0x0101000014010000ULL
#define SIZE_AND_GROUPS 0x300000fULL

struct info {
	const char *path, *device;
	struct estimate_settings settings;
	const char *dpu_name; /* This is the DPU of @settings, or NULL if there is none. */
	bool dpu_given; /* The user has named that DPU. */
	long subgraph; /* or -1 */
	bool disassemble, cut, json;
};

/* With --json the lines are left out, and otherwise the JSON is thrown away. */
#define show(info, ...) ((info)->json ? (void)0 : say(__VA_ARGS__))

static const struct {
	uint32_t bit;
	const char *name;
} features[] = {
	{ DPU_FEAT_AUGMENT, "augmentation" },  { DPU_FEAT_MEAN, "mean" },
	{ DPU_FEAT_CONV_LEAKY, "conv-leaky" }, { DPU_FEAT_CONV_RELU6, "conv-relu6" },
	{ DPU_FEAT_DEPTHWISE, "depthwise" },   { DPU_FEAT_ALU_LEAKY, "alu-leaky" },
	{ DPU_FEAT_ALU_RELU6, "alu-relu6" },   { DPU_FEAT_ARGMAX, "argmax" },
	{ DPU_FEAT_AVERAGE, "average" },       { DPU_FEAT_MULTIPLY, "multiply" },
	{ DPU_FEAT_MAX_REDUCE, "max-reduce" },
};

static const struct argp_option option_table[] = {
	OPTION_DEFAULT("max-call-us", OPT_MAX_CALL_US, "N",
		       "Cut the model into calls of at most about N microseconds.", "250"),
	OPTION_DEFAULT("clock-mhz", OPT_CLOCK_MHZ, "N",
		       "Estimate times for a DPU that runs at N MHz.", "300"),
	OPTION_DEFAULT(
		"start-us", OPT_START_US, "N",
		"Assume that each start of a core costs N microseconds. \"accelq check\" measures this cost.",
		"10"),
	OPTION("subgraph", OPT_SUBGRAPH, "N",
	       "Describe only this DPU subgraph, counted from 0 in data-flow order."),
	OPTION("disassemble", OPT_DISASSEMBLE, NULL,
	       "List the model's DPU instructions instead of describing it."),
	OPTION("cut", OPT_CUT, NULL,
	       "With --disassemble, list the instructions of every call, stub and span."),
	OPTION("device", OPT_DEVICE, "PATH",
	       "Describe only this device. With MODEL, fail unless this device can run the model."),
	OPTION("fingerprint", OPT_FINGERPRINT, "HEX",
	       "Fail unless a DPU with this fingerprint can run the model."),
	OPTION("json", OPT_JSON, NULL, "Print JSON, which also lists each call."),
	HELP_OPTION,
	{},
};

static const struct argp syntax = {
	.options = option_table,
	.args_doc = "[MODEL]",
	.doc = "Describe the devices, or a model.\n\n"
	       "Without MODEL, the command prints each device's cores, decoded fingerprint\n"
	       "and limits. With MODEL, it prints the model's tensors, memory and estimated\n"
	       "times, and needs no device. If /dev/accelq0 exists, it also says whether that\n"
	       "device can run the model.\n\n"
	       "accelq cuts a model's code into short pieces, named calls, so that an urgent\n"
	       "job can preempt it between two of them. The \"worst wait\" is the longest that\n"
	       "the model can delay such a job.\n"
	       "\vExample:\n"
	       "  accelq info yolox.xmodel --max-call-us 100",
};

static struct dpu_target target_of(uint64_t fingerprint)
{
	struct dpu_target target;
	const char *why = dpu_target_init(&target, fingerprint);

	if (why)
		fail(EXIT_FAILURE, "fingerprint 0x%016" PRIx64 ": %s", fingerprint, why);
	return target;
}

static json_t *show_target(const struct info *info, uint64_t fingerprint)
{
	struct dpu_target t = target_of(fingerprint);
	json_int_t bank_bytes = t.banks * DPU_BANK_LINES * t.line_bytes;
	json_t *names = json_array();
	const char *all = "";

	for (size_t i = 0; i < COUNT(features); i++) {
		if (t.features & features[i].bit) {
			json_array_append_new(names, json_string(features[i].name));
			all = text("%s %s", all, features[i].name);
		}
	}
	show(info, "  fingerprint  0x%016" PRIx64 ": DPUCZDX8G %s, ISA%u", fingerprint, t.name,
	     t.isa);
	show(info, "  geometry     %u rows x %u channels, %u ALU rows, %u image groups, %s on chip",
	     t.rows, t.line_bytes, t.pool_rows, t.groups, size_text(bank_bytes));
	show(info, "  features    %s", all);
	return json_pack("{s:s,s:s,s:i,s:i,s:i,s:i,s:i,s:I,s:o}", "fingerprint",
			 text("0x%016" PRIx64, fingerprint), "size", t.name, "isa", t.isa, "rows",
			 t.rows, "channels", t.line_bytes, "alu_rows", t.pool_rows, "image_groups",
			 t.groups, "bank_bytes", bank_bytes, "features", names);
}

static json_t *show_limits(const struct info *info, unsigned int number)
{
	static const char *const files[] = { "call_limit_us", "timeout_ms", "fence_timeout_ms",
					     "user_memory_mb" };
	json_t *limits = json_object();
	uint64_t value;

	for (size_t i = 0; i < COUNT(files); i++) {
		if (device_read(number, files[i], &value)) {
			json_object_set_new(limits, files[i], json_integer(value));
			show(info, "  %-12s %s = %" PRIu64, i ? "" : "limits", files[i], value);
		}
	}
	return limits;
}

static json_t *show_device(const struct info *info, const char *path)
{
	struct accelq_device_info about;
	struct accelq_device *device;
	json_t *cores = json_array(), *target;
	const char *interface;

	must(accelq_open(&(struct accelq_device_options){ .path = path }, &device));
	must(accelq_device_info(device, &about));
	accelq_close(device);

	interface = about.door == ACCELQ_DOOR_URING ? "io_uring" : "ioctl";
	show(info, "%s: %u core%s at %u MHz, with jobs submitted through %s", path, about.num_cores,
	     about.num_cores > 1 ? "s" : "", about.clock_mhz, interface);
	target = show_target(info, about.fingerprint);
	if (about.vendor_only)
		show(info,
		     "  vendor_only  is set, so models are not cut and the banks are not cleared");
	for (unsigned int c = 0; c < about.num_cores; c++) {
		bool online = about.online_cores >> c & 1;

		show(info, "  core %u       %s", c, online ? "online" : "offline");
		json_array_append_new(cores, json_pack("{s:i,s:b}", "core", c, "online", online));
	}
	return json_pack("{s:o,s:i,s:s,s:b,s:o,s:o,s:o}", "path", json_text(path), "clock_mhz",
			 about.clock_mhz, "door", interface, "vendor_only", about.vendor_only,
			 "target", target, "cores", cores, "limits",
			 show_limits(info, device_number(path)));
}

static json_t *show_devices(const struct info *info)
{
	json_t *devices = json_array();
	glob_t found = {};

	if (info->device || glob("/dev/accelq[0-9]*", 0, NULL, &found))
		json_array_append_new(devices, show_device(info, info->device ?: DEFAULT_DEVICE));
	for (size_t i = 0; i < found.gl_pathc; i++)
		json_array_append_new(devices, show_device(info, found.gl_pathv[i]));
	globfree(&found);
	return json_pack("{s:o}", "devices", devices);
}

static json_t *show_tensors(const struct info *info, const char *kind,
			    const struct model_tensor *tensors, size_t count)
{
	json_t *list = json_array();

	for (const struct model_tensor *t = tensors; t < tensors + count; t++) {
		show(info, "  %-12s %s int8, fix point %d, %s", kind,
		     shape_text(t->shape, t->n_dims), t->fix_point, t->name);
		json_array_append_new(list, json_pack("{s:o,s:o,s:i,s:i,s:i,s:i}", "name",
						      json_text(t->name), "shape",
						      json_shape(t->shape, t->n_dims), "fix_point",
						      t->fix_point, "bytes", t->bytes, "region",
						      t->region, "offset", t->offset));
	}
	return list;
}

static size_t pages_of(size_t words)
{
	return roundup(words * sizeof(uint32_t), PAGE);
}

static size_t span_bytes(const struct cut *cut)
{
	size_t bytes = 0;

	for (size_t i = 0; i < cut->n_spans; i++)
		bytes += pages_of(cut->spans[i].n_words);
	return bytes;
}

/* As the driver allocates it, to within a few pages. */
static json_t *show_memory(const struct info *info, const struct model_dpu *dpu,
			   const struct cut *cut)
{
	json_int_t code = pages_of(dpu->code.n_words), weights = 0, tensors = 0;
	json_int_t workspace = cut->spill_size;

	/* Weights that end in the spill area are copied for each core. */
	if (cut->spill_size && dpu->regions[cut->spill_region].data)
		workspace += cut->spill_offset;
	for (const struct cut_call *c = cut->calls; cut->words && c < cut->calls + cut->n_calls;
	     c++)
		code += pages_of(c->restore.n_words) + pages_of(c->work.n_words) +
			pages_of(c->save.n_words);
	code += span_bytes(cut);
	for (const struct model_region *r = dpu->regions; r < dpu->regions + MODEL_REGIONS; r++) {
		if (r->roles == MODEL_CONST)
			weights += r->size;
		else if (r->roles == MODEL_WORKSPACE)
			workspace += r->size;
		else if (r->roles)
			tensors += r->size;
	}
	show(info, "  memory       %s of weights and %s of code, which all jobs share",
	     size_text(weights), size_text(code));
	show(info, "               %s per queue on each of its cores, and %s per job",
	     size_text(workspace), size_text(tensors));
	return json_pack("{s:I,s:I,s:I,s:I}", "weights", weights, "code", code, "per_queue_core",
			 workspace, "per_job", tensors);
}

static json_t *show_spans(const struct info *info, const struct cut *cut)
{
	json_t *spans = json_array();
	unsigned int longest = 0;

	for (size_t i = 0; i < cut->n_spans; i++) {
		const struct cut_span *span = &cut->spans[i];

		longest = MAX(longest, span->n_calls);
		json_array_append_new(spans,
				      json_pack("{s:i,s:i,s:I}", "first_call", span->first_call,
						"calls", span->n_calls, "code_bytes",
						4 * (json_int_t)span->n_words));
	}
	if (longest)
		show(info,
		     "  spans        %zu, which join up to %u calls each and take %s of the code",
		     cut->n_spans, longest, size_text(span_bytes(cut)));
	return spans;
}

static json_t *show_cut(const struct info *info, const struct estimate *estimate)
{
	const struct estimate_settings *s = &info->settings;
	double cost = 100 * (estimate->cut_ns / estimate->uncut_ns - 1);
	json_t *calls = json_array();

	show(info, "  time         %s, estimated at %u MHz and %u us per start",
	     time_text(estimate->uncut_ns), s->device.clock_mhz, s->start_us);
	show(info,
	     "  cut          %zu call%s with --max-call-us %u: worst wait %s, run time %+.1f%%",
	     estimate->cut->n_calls, estimate->cut->n_calls > 1 ? "s" : "", s->max_call_us,
	     time_text(estimate->worst_wait_ns), cost);
	for (const struct cut_call *c = estimate->cut->calls;
	     c < estimate->cut->calls + estimate->cut->n_calls; c++)
		json_array_append_new(calls,
				      json_pack("{s:I,s:f,s:f,s:f}", "code_bytes",
						4 * (json_int_t)c->work.n_words, "restore_us",
						estimate_piece_ns(s, &c->restore) / 1e3, "run_us",
						estimate_piece_ns(s, &c->work) / 1e3, "save_us",
						estimate_piece_ns(s, &c->save) / 1e3));
	return json_pack("{s:i,s:f,s:f,s:f,s:o,s:o}", "max_call_us", s->max_call_us, "time_us",
			 estimate->cut_ns / 1e3, "worst_wait_us", estimate->worst_wait_ns / 1e3,
			 "cost_percent", cost, "calls", calls, "spans",
			 show_spans(info, estimate->cut));
}

/*
 * A model that the default device refuses may be meant for another board. It is then described for
 * its own DPU, and @refusal gets the cause, which the caller frees.
 */
static struct estimate must_estimate(const struct info *info, const struct model_dpu *dpu,
				     size_t number, char **refusal)
{
	struct estimate_settings own = info->settings;
	struct estimate estimate;
	int err;

	progress("cutting DPU subgraph %zu", number);
	*refusal = NULL;
	err = estimate_make(dpu, &info->settings, &estimate);
	if (err && info->dpu_name && !info->dpu_given &&
	    dpu->fingerprint != own.device.fingerprint) {
		*refusal = strdup(accelq_error());
		own.device.fingerprint = 0;
		err = estimate_make(dpu, &own, &estimate);
	}
	if (err)
		fail(EXIT_FAILURE, "%s: DPU subgraph %zu: %s", info->path, number, accelq_error());
	return estimate;
}

/* Says what would become of ISA0 code on the stock ISA1 design of its size. */
static void show_conversion(const struct info *info, const struct model_dpu *dpu)
{
	struct accelq_info_args device = info->settings.device;
	struct dpu_fit *fit;

	device.fingerprint = STOCK_ISA1 | (dpu->fingerprint & SIZE_AND_GROUPS) |
			     target_of(dpu->fingerprint).rows / 2 << 8;
	if (accelq_private_fit(dpu, &device, &fit)) {
		show(info, "  on ISA1      refused: %s", accelq_error());
		return;
	}
	show(info, "  on ISA1      the code is converted when it is loaded, as on 0x%016" PRIx64,
	     (uint64_t)device.fingerprint);
	accelq_private_fit_free(fit);
}

static json_t *show_fit(const struct info *info, const struct model_dpu *dpu, unsigned int changes,
			const char *refusal)
{
	static const struct {
		unsigned int change;
		const char *name, *text;
	} kinds[] = {
		{ DPU_FIT_CONVERTED, "converted", "the code is converted from ISA0 to ISA1" },
		{ DPU_FIT_RENUMBERED, "renumbered",
		  "the banks in the code are renumbered for this DPU" },
		{ DPU_FIT_INPUTS_MOVED, "inputs-moved",
		  "the inputs are moved out of the memory that the code writes" },
		{ DPU_FIT_INPUTS_COPIED, "inputs-copied",
		  "the DPU first copies the inputs into the memory that the code writes" },
	};
	json_t *names = json_array();

	if (refusal)
		show(info, "  refused by   %s: %s", info->dpu_name, refusal);
	else if (info->dpu_name)
		show(info, "  runs on      %s", info->dpu_name);
	else if (!target_of(dpu->fingerprint).isa)
		show_conversion(info, dpu);
	for (size_t i = 0; i < COUNT(kinds); i++) {
		if (changes & kinds[i].change) {
			show(info, "  at load      %s", kinds[i].text);
			json_array_append_new(names, json_string(kinds[i].name));
		}
	}
	return json_pack("{s:o*,s:o*,s:o}", "dpu",
			 info->dpu_name ? json_text(info->dpu_name) : NULL, "refusal",
			 refusal ? json_text(refusal) : NULL, "changes", names);
}

static json_t *show_kernel(const struct info *info, const struct accelq_kernel *kernel)
{
	bool debug = kernel->flags & ACCELQ_KERNEL_DEBUG;
	const int32_t *means = kernel->means;

	show(info, "DPU subgraph %u: DNNDK kernel %s, %u nodes%s, means %d,%d,%d", kernel->subgraph,
	     kernel->name, kernel->num_nodes, debug ? " in debug mode" : "", means[0], means[1],
	     means[2]);
	return json_pack("{s:o,s:i,s:b,s:[iii]}", "name", json_text(kernel->name), "nodes",
			 kernel->num_nodes, "debug", debug, "means", means[0], means[1], means[2]);
}

static json_t *show_dpu(const struct info *info, const struct model_dpu *dpu, size_t number)
{
	json_t *json = json_pack("{s:s,s:I}", "device", "DPU", "subgraph", (json_int_t)number);
	char *refusal;
	struct estimate estimate = must_estimate(info, dpu, number, &refusal);

	if (dpu->kernel)
		json_object_set_new(json, "kernel", show_kernel(info, dpu->kernel));
	else
		show(info, "DPU subgraph %zu: %zu operators", number, dpu->subgraph->n_ops);
	json_object_set_new(json, "target", show_target(info, dpu->fingerprint));
	json_object_set_new(json, "load", show_fit(info, dpu, estimate.fit->changes, refusal));
	json_object_set_new(json, "inputs",
			    show_tensors(info, "input", dpu->inputs, dpu->n_inputs));
	json_object_set_new(json, "outputs",
			    show_tensors(info, "output", dpu->outputs, dpu->n_outputs));
	json_object_set_new(json, "memory", show_memory(info, &estimate.fit->dpu, estimate.cut));
	json_object_set_new(json, "time_us", json_real(estimate.uncut_ns / 1e3));
	json_object_set_new(json, "cut", show_cut(info, &estimate));
	estimate_free(&estimate);
	free(refusal);
	return json;
}

/* The graph's inputs, or operators that run on the CPU. */
static json_t *show_other(const struct info *info, const struct model_subgraph *subgraph)
{
	bool cpu = subgraph->device == MODEL_CPU;
	json_t *ops = json_array();

	for (size_t i = 0; i < subgraph->n_ops; i++) {
		const struct model_op *op = subgraph->ops[i];
		unsigned int dims = MIN(op->output.n_dims, ACCELQ_MAX_DIMS);
		const uint32_t *shape = op->output.shape;
		bool missing = accelq_private_lacks_operator(op);

		show(info, "%s%s: %s, %s", cpu ? text("CPU %s", op->type) : "Graph input",
		     missing ? " (not built in)" : "", shape_text(shape, dims), op->output.name);
		json_array_append_new(ops,
				      json_pack("{s:o,s:o,s:o,s:b}", "type", json_text(op->type),
						"name", json_text(op->output.name), "shape",
						json_shape(shape, dims), "missing", missing));
	}
	return json_pack("{s:s,s:o}", "device", cpu ? "CPU" : "USER", "operators", ops);
}

static void list_code(const struct info *info, const struct dpu_target *target, size_t number,
		      const uint32_t *code, size_t n_words)
{
	unsigned int words;

	for (size_t at = 0; at < n_words; at += words) {
		const struct dpu_format *format;
		struct dpu_insn insn;
		const char *why = dpu_decode(target, code + at, n_words - at, &insn, &words);

		if (why)
			fail(EXIT_FAILURE, "%s: DPU subgraph %zu, byte %zu: %s", info->path, number,
			     at * sizeof(uint32_t), why);
		format = dpu_format(target, insn.opcode);
		printf("%06zx  %-8s dpdon=%x dpdby=%x", at * sizeof(uint32_t), format->name,
		       insn.dpdon, insn.dpdby);
		for (unsigned int f = 0; f < format->nr_fields; f++)
			printf(" %s=%u", format->fields[f].name,
			       dpu_field_get(&insn, &format->fields[f]));
		putchar('\n');
	}
}

/* Calls and stubs come in the order in which they run if the job is preempted at every cut. */
static void list_cut(const struct info *info, const struct dpu_target *target, size_t number,
		     const struct cut *cut)
{
	static const char *const names[] = { "Restore stub of call", "Call", "Save stub of call" };

	for (size_t k = 0; k < cut->n_calls; k++) {
		const struct cut_call *call = &cut->calls[k];
		const struct cut_piece *pieces[] = { &call->restore, &call->work, &call->save };

		for (size_t i = 0; i < COUNT(pieces); i++) {
			if (pieces[i]->n_words)
				printf("; %s %zu\n", names[i], k);
			list_code(info, target, number, pieces[i]->words, pieces[i]->n_words);
		}
	}
	for (size_t i = 0; i < cut->n_spans; i++) {
		const struct cut_span *span = &cut->spans[i];

		printf("; Span of calls %u to %u\n", span->first_call,
		       span->first_call + span->n_calls - 1);
		list_code(info, target, number, span->words, span->n_words);
	}
}

/* The file's own code is listed, unless the user asks for what a DPU would run. */
static void disassemble(const struct info *info, const struct model_dpu *dpu, size_t number)
{
	struct estimate estimate = {};
	struct dpu_target target;
	char *refusal = NULL;

	if (info->cut || info->dpu_given) {
		estimate = must_estimate(info, dpu, number, &refusal);
		dpu = &estimate.fit->dpu;
	}
	target = target_of(dpu->fingerprint);
	say("; DPU subgraph %zu. Bits of dpdon and dpdby: 1 load, 2 save, 4 conv, 8 misc.", number);
	if (info->cut)
		list_cut(info, &target, number, estimate.cut);
	else
		list_code(info, &target, number, dpu->code.words, dpu->code.n_words);
	estimate_free(&estimate);
	free(refusal);
}

/* Returns why the whole graph would be refused, or NULL. Its subgraphs can be run all the same. */
static json_t *show_graph(const struct info *info, const struct model_file *model)
{
	if (info->disassemble || info->subgraph >= 0 || !model->n_ops ||
	    !accelq_private_graph(model))
		return NULL;

	show(info, "The model cannot be loaded as a whole graph: %s", accelq_error());
	return json_text(accelq_error());
}

static json_t *show_model(const struct info *info)
{
	struct model_file *model = must_read_model(info->path);
	json_t *subgraphs = json_array(), *refusal;

	if (info->subgraph >= (long)model->n_dpus)
		fail(EXIT_FAILURE,
		     "%s: there is no DPU subgraph %ld; the model has %zu, numbered from 0",
		     info->path, info->subgraph, model->n_dpus);
	for (size_t i = 0; i < model->n_subgraphs; i++) {
		const struct model_dpu *dpu = model->subgraphs[i]->dpu;
		long number = dpu ? dpu - model->dpus : -1;

		if (info->subgraph >= 0 && number != info->subgraph)
			continue;
		if (!info->disassemble)
			json_array_append_new(subgraphs,
					      dpu ? show_dpu(info, dpu, number) :
						    show_other(info, model->subgraphs[i]));
		else if (dpu)
			disassemble(info, dpu, number);
	}
	refusal = show_graph(info, model);
	accelq_private_file_free(model);
	return json_pack("{s:o,s:o,s:o*}", "path", json_text(info->path), "subgraphs", subgraphs,
			 "graph_refusal", refusal);
}

static void use_fingerprint(struct info *info, const struct arg *arg)
{
	info->settings.device.fingerprint = target_of(parse_fingerprint(arg)).fingerprint;
	info->dpu_name = arg->value;
	info->dpu_given = true;
}

/* Only a device that the user has named needs to exist. */
static void use_device(struct info *info)
{
	const char *path = info->device ?: DEFAULT_DEVICE;
	struct accelq_device *device = NULL;
	struct accelq_device_info about;
	int err = accelq_open(&(struct accelq_device_options){ .path = path }, &device);

	if (!err)
		err = accelq_device_info(device, &about);
	accelq_close(device);
	if (info->device)
		must(err);
	if (err)
		return;

	info->settings.device.fingerprint = about.fingerprint;
	info->settings.device.call_limit_us = about.call_limit_us;
	if (about.vendor_only)
		info->settings.device.flags |= ACCELQ_INFO_VENDOR_ONLY;
	info->dpu_name = path;
	info->dpu_given = info->device;
}

int info_main(int argc, char **argv)
{
	struct info info = {
		.subgraph = -1,
		.settings = { .max_call_us = ACCELQ_DEFAULT_CALL_US,
			      .start_us = ASSUMED_START_US,
			      .device = { .clock_mhz = ASSUMED_CLOCK_MHZ,
					  .call_limit_us = ASSUMED_CALL_LIMIT_US,
					  .flags = ACCELQ_INFO_STUBS } },
	};
	const char *needs_model = NULL;
	json_t *json;

	for (const struct arg *arg = parse_args(&syntax, argc, argv, NULL); arg->key; arg++) {
		if (*arg->name && arg->key != OPT_JSON && arg->key != OPT_DEVICE)
			needs_model = arg->name;

		if (arg->key == OPT_MAX_CALL_US)
			info.settings.max_call_us = parse_number(arg, 1, 10000000);
		else if (arg->key == OPT_CLOCK_MHZ)
			info.settings.device.clock_mhz = parse_number(arg, 1, 4095);
		else if (arg->key == OPT_START_US)
			info.settings.start_us = parse_number(arg, 0, 10000);
		else if (arg->key == OPT_SUBGRAPH)
			info.subgraph = parse_number(arg, 0, 65535);
		else if (arg->key == OPT_DISASSEMBLE)
			info.disassemble = true;
		else if (arg->key == OPT_CUT)
			info.cut = true;
		else if (arg->key == OPT_DEVICE)
			info.device = arg->value;
		else if (arg->key == OPT_FINGERPRINT)
			use_fingerprint(&info, arg);
		else if (arg->key == OPT_JSON)
			info.json = true;
		else if (!info.path)
			info.path = arg->value;
		else
			unexpected(argv[0], arg->value);
	}
	if (needs_model && !info.path)
		fail(EXIT_USAGE, "--%s needs a model; try accelq info --help", needs_model);
	if (info.device && info.dpu_given)
		fail(EXIT_USAGE, "give --fingerprint or --device, not both");
	if (info.cut && !info.disassemble)
		fail(EXIT_USAGE, "--cut needs --disassemble");
	if (info.disassemble && info.json)
		fail(EXIT_USAGE, "give --disassemble or --json, not both");

	if (info.path && !info.dpu_given)
		use_device(&info);
	json = info.path ? show_model(&info) : show_devices(&info);
	if (info.json)
		print_json(json, false);
	else
		json_decref(json);
	return EXIT_SUCCESS;
}
