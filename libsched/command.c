// SPDX-License-Identifier: MIT
#include "libsched/command.h"
#include "libsched/base/error.h"
#include "libsched/dpu/dnndk.h"
#include "libsched/dpu/program.h"
#include "libsched/graph/graph.h"

int accelq_private_file_open(const char *path, struct model_file **file)
{
	int err = model_file_open(path, file);

	if (err)
		return err;

	err = dpu_rewrite_dnndk(*file);
	if (!err)
		return 0;
	model_file_free(*file);
	return error_set(err, "%s: %s", path, error_get());
}

void accelq_private_file_free(struct model_file *file)
{
	model_file_free(file);
}

int accelq_private_fit(const struct model_dpu *dpu, const struct accelq_info_args *device,
		       struct dpu_fit **fit)
{
	return dpu_program_rehearse(dpu, device, fit);
}

void accelq_private_fit_free(struct dpu_fit *fit)
{
	dpu_fit_free(fit);
}

int accelq_private_cut(const struct model_dpu *dpu, const struct accelq_info_args *device,
		       uint32_t max_call_us, struct cut **cut)
{
	return dpu_program_cut(dpu, device, max_call_us, cut);
}

void accelq_private_cut_free(struct cut *cut)
{
	cut_free(cut);
}

int accelq_private_graph(const struct model_file *file)
{
	return graph_rehearse(file, &(struct accelq_model_options){});
}

bool accelq_private_lacks_operator(const struct model_op *op)
{
	return graph_lacks_operator(&(struct accelq_model_options){}, op);
}

const char *accelq_private_variable(enum setting setting)
{
	return setting_variable(setting);
}

int accelq_private_rules(enum setting setting, const char *source, const char *text,
			 struct rules **rules)
{
	return rules_parse(setting, source, text, rules);
}

int accelq_private_open_log(const char *path)
{
	return defaults_open_log(path);
}
