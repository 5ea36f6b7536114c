// SPDX-License-Identifier: MIT
/* A model from the parts of a DPU subgraph, with no file. */
#include "libsched/defaults.h"
#include "libsched/include/accelq_subgraph.h"
#include "libsched/private.h"
#include "libsched/xmodel.h"

static int load_parts(struct accelq_device *device, const struct xmodel *parts,
		      struct accelq_model_options *options, struct accelq_model **model)
{
	unsigned int values[SETTINGS];
	int err = defaults_choose(NULL, parts, options, values);

	if (err)
		return err;

	options->max_call_us = values[SETTING_CALL_US];
	err = model_load_subgraph(device, parts, parts->dpus, options, model);
	if (!err) {
		(*model)->info.max_call_us = options->max_call_us;
		(*model)->info.priority = values[SETTING_PRIORITY];
		(*model)->info.cores = values[SETTING_CORES];
	}
	return err;
}

int accelq_model_load_subgraph(struct accelq_device *device, const struct accelq_subgraph *subgraph,
			       const struct accelq_model_options *options,
			       struct accelq_model **model)
{
	struct accelq_model_options chosen = {};
	struct xmodel *parts;
	int err;

	if (options)
		chosen = *options;
	if (chosen.flags || chosen.subgraph || chosen.num_operators)
		return error_set(-EINVAL, "a subgraph's only options are max_call_us and name");
	chosen.name = chosen.name ?: "";

	err = check_reserved(chosen.reserved, sizeof(chosen.reserved)) ?:
		      xmodel_from_parts(subgraph, &parts);
	if (err)
		return err;

	err = load_parts(device, parts, &chosen, model);
	xmodel_free(parts);
	return err;
}
