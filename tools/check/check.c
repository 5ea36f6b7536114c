// SPDX-License-Identifier: MIT
/* accelq check: its options and its report. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tools/check/bug_report.h"
#include "tools/check/check.h"

static const char *const verdict_names[] = { "ok", "warn", "FAIL" };

static struct {
	json_t *results; /* NULL without --json */
	const char *device, *model;
	size_t subgraph;
	unsigned int counts[COUNT(verdict_names)];
} summary;

static const struct argp_option option_table[] = {
	OPTION_DEFAULT("max-call-us", OPT_MAX_CALL_US, "N",
		       "Cut the models into calls of at most about N microseconds.", "250"),
	OPTION_DEFAULT("cores", OPT_CORES, "MASK",
		       "Test only the DPU cores in this mask, where bit 0 stands for core 0.",
		       "all"),
	OPTION_DEFAULT("device", OPT_DEVICE, "PATH", "Use this device.", "/dev/accelq0"),
	OPTION("json", OPT_JSON, NULL, "Print JSON."),
	OPTION("report", OPT_REPORT, "FILE",
	       "Also write the results, the system's details and the kernel's log to FILE."),
	HELP_OPTION,
	{},
};

static const struct argp syntax = {
	.options = option_table,
	.args_doc = "[MODEL...]",
	.doc = "Test whether a board's DPU behaves as accelq assumes.\n\n"
	       "Run this first on a new board, with the models that the board will run. The\n"
	       "tests use priority 255, so they need root, CAP_SYS_NICE or a non-zero\n"
	       "RLIMIT_RTPRIO. They delay the jobs of other processes.\n"
	       "\vExample:\n"
	       "  accelq check yolox.xmodel pointpillars.xmodel",
};

void report(const struct rig *rig, const char *test, enum verdict verdict, json_t *figures,
	    const char *detail)
{
	json_t *result;

	if (rig->status) {
		verdict = VERDICT_FAIL;
		detail = rig_failure(rig);
	}
	summary.counts[verdict]++;
	result = json_pack("{s:o,s:s,s:s,s:o}", "core",
			   rig->core == NO_CORE ? json_null() : json_integer(rig->core), "test",
			   test, "verdict", verdict_names[verdict], "detail", json_text(detail));
	if (summary.model)
		json_object_update_new(result,
				       json_pack("{s:o,s:I}", "model", json_text(summary.model),
						 "subgraph", (json_int_t)summary.subgraph));
	if (figures && !rig->status)
		json_object_update(result, figures);
	json_decref(figures);

	if (summary.results) {
		json_array_append_new(summary.results, result);
		return;
	}
	json_decref(result);
	say("  %-4s  %-6s  %-9s  %s", verdict_names[verdict],
	    rig->core == NO_CORE ? "" : text("core %u", rig->core), test, detail);
	fflush(stdout);
}

void report_model(struct rig *rig, const char *why)
{
	rig->core = NO_CORE;
	report(rig, "model", VERDICT_FAIL, NULL, why);
}

/* The tests go round the library, so this is what shows that a program could use the subgraph. */
static int load_as_a_program_would(const char *path, const struct estimate_settings *settings)
{
	const struct accelq_model_options options = { .subgraph = summary.subgraph,
						      .max_call_us = settings->max_call_us };
	struct accelq_device *device = NULL;
	struct accelq_model *model = NULL;
	struct accelq_job *job = NULL;
	int err = accelq_open(&(struct accelq_device_options){ .path = summary.device }, &device);

	if (!err)
		err = accelq_model_load(device, path, &options, &model);
	if (!err)
		err = accelq_job_create(model, NULL, &job);
	accelq_job_free(job);
	accelq_model_free(model);
	accelq_close(device);
	return err;
}

static void check_dpu(struct rig *rig, unsigned int cores, const struct model_dpu *dpu,
		      const struct estimate_settings *settings)
{
	struct estimate estimate = {};
	int err;

	rig_clear_status(rig);
	err = vendor_only(rig) ? accelq_private_fit(dpu, &settings->device, &estimate.fit) :
				 estimate_make(dpu, settings, &estimate);
	if (err) {
		report_model(rig, accelq_error());
		return;
	}

	/* Without a core no job can be made, and report_offline() has said so. */
	if (cores && load_as_a_program_would(summary.model, settings))
		report_model(rig, accelq_error());
	else
		check_subgraph(rig, cores, &estimate.fit->dpu, vendor_only(rig) ? NULL : &estimate);
	estimate_free(&estimate);
}

static void check_model(struct rig *rig, unsigned int cores, const char *path,
			const struct estimate_settings *settings)
{
	struct model_file *model;

	summary.model = path;
	summary.subgraph = 0;
	if (accelq_private_file_open(path, &model)) {
		if (!summary.results)
			say("%s", path);
		rig_clear_status(rig);
		report_model(rig, accelq_error());
		return;
	}

	fail_context = path;
	for (; summary.subgraph < model->n_dpus; summary.subgraph++) {
		if (!summary.results)
			say("%s, DPU subgraph %zu", path, summary.subgraph);
		check_dpu(rig, cores, &model->dpus[summary.subgraph], settings);
	}
	fail_context = NULL;
	accelq_private_file_free(model);
}

/* Returns the cores that can be tested. */
static unsigned int report_offline(struct rig *rig, unsigned int cores)
{
	rig->status = -ENODEV;
	for (rig->core = 0; rig->core < rig->device.num_cores; rig->core++)
		if ((cores & ~rig->device.online_cores) >> rig->core & 1)
			report(rig, "online", VERDICT_FAIL, NULL, "");
	return cores & rig->device.online_cores;
}

int check_main(int argc, char **argv)
{
	struct estimate_settings settings = { .max_call_us = ACCELQ_DEFAULT_CALL_US,
					      .start_us = ASSUMED_START_US };
	const char **paths = must_alloc(argc, sizeof(*paths)), *device = DEFAULT_DEVICE;
	unsigned int cores = 0, *counts = summary.counts;
	static struct rig rig;
	const char *report_path = NULL;
	size_t num_paths = 0;

	for (const struct arg *arg = parse_args(&syntax, argc, argv, NULL); arg->key; arg++) {
		if (arg->key == OPT_MAX_CALL_US)
			settings.max_call_us = parse_number(arg, 1, 10000000);
		else if (arg->key == OPT_CORES)
			cores = parse_cores(arg);
		else if (arg->key == OPT_DEVICE)
			device = arg->value;
		else if (arg->key == OPT_JSON)
			summary.results = json_array();
		else if (arg->key == OPT_REPORT)
			report_path = arg->value;
		else
			paths[num_paths++] = arg->value;
	}

	if (report_path)
		bug_report_begin(report_path, argv);
	if (access(device, F_OK) && errno == ENOENT)
		blame_rivals(device);
	rig_open(&rig, device);
	if (cores >> rig.device.num_cores)
		fail(EXIT_USAGE,
		     "--cores %#x names a core that does not exist; the mask of all cores of %s is %#x",
		     cores, device, (1U << rig.device.num_cores) - 1);
	cores = cores ?: (1U << rig.device.num_cores) - 1;
	/* The right to these priorities is also checked before any test runs. */
	rig_use_core(&rig, __builtin_ctz(cores));
	settings.device = rig.device;
	summary.device = device;

	if (!summary.results)
		say("%s: %u x %s at %u MHz", device, rig.device.num_cores, rig.target.name,
		    rig.device.clock_mhz);
	check_zocl(&rig, cores, device);
	cores = report_offline(&rig, cores);
	check_hardware(&rig, cores);
	for (size_t i = 0; i < num_paths; i++)
		check_model(&rig, cores, paths[i], &settings);

	if (summary.results)
		print_json(json_pack("{s:i,s:i,s:i,s:o}", "ok", counts[VERDICT_OK], "warnings",
				     counts[VERDICT_WARN], "failures", counts[VERDICT_FAIL],
				     "results", summary.results),
			   false);
	else
		say("%u ok, %u warnings, %u failures%s", counts[VERDICT_OK], counts[VERDICT_WARN],
		    counts[VERDICT_FAIL],
		    num_paths ? "" : "; to test your models too, give their files as arguments");
	free(paths);
	return counts[VERDICT_FAIL] ? EXIT_FAILURE : EXIT_SUCCESS;
}
