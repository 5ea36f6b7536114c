// SPDX-License-Identifier: MIT
/* accelq check: its options and its report. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tools/check/check.h"

static const char *const verdict_names[] = { "ok", "warn", "FAIL" };

static struct {
	json_t *results; /* NULL without --json */
	const char *model;
	size_t subgraph;
	unsigned int counts[COUNT(verdict_names)];
} summary;

static const struct argp_option option_table[] = {
	OPTION_DEFAULT("max-call-us", OPT_MAX_CALL_US, "N",
		       "Cut the models into calls of at most N microseconds.", "250"),
	OPTION_DEFAULT("cores", OPT_CORES, "MASK",
		       "Test only these cores, where 1 stands for core 0.", "all"),
	OPTION_DEFAULT("device", OPT_DEVICE, "PATH", "Use this device.", "/dev/accelq0"),
	OPTION("json", OPT_JSON, NULL, "Print JSON."),
	HELP_OPTION,
	{},
};

static const struct argp syntax = {
	.options = option_table,
	.args_doc = "[MODEL...]",
	.doc = "Test a board against what accelq assumes of it.\n\n"
	       "Run this first on a new board, with the models that it will run. It needs the\n"
	       "right to use priority 255, and it holds up other jobs meanwhile.\n"
	       "\vExample:\n"
	       "  accelq check yolox.xmodel pointpillars.xmodel",
};

void report(const struct rig *rig, const char *test, enum verdict verdict, json_t *figures,
	    const char *detail)
{
	json_t *result;

	if (rig->status) {
		verdict = VERDICT_FAIL;
		detail = rig->status == -ETIMEDOUT ?
				 "the core hung, in this test or an earlier one" :
			 rig->status == -ENODEV ? "the core is offline" :
						  strerror(-rig->status);
	}
	summary.counts[verdict]++;
	result = json_pack("{s:i,s:s,s:s,s:s}", "core", rig->core, "test", test, "verdict",
			   verdict_names[verdict], "detail", detail);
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
	say("  %-4s  core %u  %-9s  %s", verdict_names[verdict], rig->core, test, detail);
	fflush(stdout);
}

/* Before any test has run, so that a wrong file is not found minutes later. */
static struct model_file *read_model(const struct rig *rig, const char *path)
{
	struct model_file *model = must_read_model(path);
	char why[DPU_WHY_SIZE];

	for (size_t i = 0; i < model->n_dpus; i++)
		if (!dpu_can_run(model->dpus[i].fingerprint, rig->device.fingerprint, why))
			fail(EXIT_FAILURE, "%s: %s", path, why);
	return model;
}

static void check_model(struct rig *rig, unsigned int cores, const char *path,
			const struct plan_settings *settings)
{
	struct model_file *model = read_model(rig, path);
	struct plan plan;

	fail_context = path;
	summary.model = path;
	for (summary.subgraph = 0; summary.subgraph < model->n_dpus; summary.subgraph++) {
		const struct model_dpu *dpu = &model->dpus[summary.subgraph];

		if (!summary.results)
			say("%s, DPU subgraph %zu", path, summary.subgraph);
		must(plan_make(dpu, settings, &plan));
		check_subgraph(rig, cores, dpu, &plan);
		accelq_private_cut_free(plan.cut);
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
	struct plan_settings settings = { .max_call_us = ACCELQ_DEFAULT_CALL_US,
					  .start_us = ASSUMED_START_US };
	const char **paths = must_alloc(argc, sizeof(*paths)), *device = DEFAULT_DEVICE;
	unsigned int cores = 0, *counts = summary.counts;
	static struct rig rig;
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
		else
			paths[num_paths++] = arg->value;
	}

	if (access(device, F_OK) && errno == ENOENT)
		blame_rivals(device);
	rig_open(&rig, device);
	if (cores >> rig.device.num_cores)
		fail(EXIT_USAGE, "--cores %#x names a core that %s lacks: it has %u", cores, device,
		     rig.device.num_cores);
	cores = cores ?: (1U << rig.device.num_cores) - 1;
	settings.device = rig.device;
	for (size_t i = 0; i < num_paths; i++)
		accelq_private_file_free(read_model(&rig, paths[i]));
	/* The right to these priorities is also checked before any test runs. */
	rig_use_core(&rig, __builtin_ctz(cores));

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
		    counts[VERDICT_FAIL], num_paths ? "" : "; name models to test their cuts too");
	free(paths);
	return counts[VERDICT_FAIL] ? EXIT_FAILURE : EXIT_SUCCESS;
}
