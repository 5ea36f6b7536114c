// SPDX-License-Identifier: MIT
/* The reader for .xmodel files, and what it tells the user whose model is not for this DPU. */
#include <stdbool.h>

#include "libsched/model/xmodel/internal.h"

static int check_family(const Xir__Subgraph *pb)
{
	const Xir__Value *fingerprint = xmodel_attr(pb, "dpu_fingerprint", U64);
	const Xir__Value *name = xmodel_attr(pb, "dpu_name", TEXT);

	if (!fingerprint)
		return error_set(-ENOEXEC,
				 "the model is not compiled for a DPU: subgraph " NAME
				 " has no fingerprint",
				 pb->name);
	return model_check_family(fingerprint->u64, name ? name->text : "unnamed");
}

/* This comes before the checks for damage, which a sound file of another kind might fail. */
static int count_dpus(struct xmodel *x)
{
	struct model_file *file = x->file;
	const Xir__Root *root = x->pb->root;
	bool compiled = false;

	if (!root)
		return xmodel_failure(file);
	if (!x->pb->n_ops)
		return error_set(-ENOEXEC, "the model's graph is empty: it has no operators");

	for (size_t i = 0; i < root->n_children; i++) {
		const Xir__Subgraph *pb = root->children[i];
		int err;

		if (xmodel_attr(pb, "device", TEXT))
			compiled = true;
		if (xmodel_device_of(pb) != MODEL_DPU)
			continue;
		err = check_family(pb);
		if (err)
			return err;
		file->n_dpus++;
	}
	if (!compiled)
		return error_set(-ENOEXEC,
				 "the model is not compiled, only quantised: run vai_c_xir on it");
	if (!file->n_dpus)
		return error_set(
			-ENOEXEC,
			"the model has no DPU subgraph: the compiler left every op to the CPU");
	return 0;
}

static int read_dpus(struct xmodel *x)
{
	struct model_file *file = x->file;
	struct model_dpu *dpu = arena_array(file->arena, file->n_dpus, sizeof(*dpu));

	if (!dpu)
		return xmodel_failure(file);
	file->dpus = dpu;

	for (size_t i = 0; i < file->n_subgraphs; i++) {
		struct model_subgraph *subgraph = file->subgraphs[i];
		int err;

		if (subgraph->device != MODEL_DPU)
			continue;
		subgraph->dpu = dpu;
		dpu->subgraph = subgraph;
		err = xmodel_read_dpu(x, dpu);
		if (err)
			return error_set(err, "%s, in DPU subgraph %td", error_get(),
					 dpu - file->dpus);
		dpu++;
	}
	return 0;
}

int xmodel_read(struct model_file *file, const void *data, size_t size)
{
	struct xmodel x = { .file = file,
			    .pb = xmodel_unpack(file, &xir__graph__descriptor, data, size) };

	if (!x.pb)
		return xmodel_failure(file);

	file->name = x.pb->name;
	return count_dpus(&x) ?: xmodel_read_graph(&x) ?: xmodel_read_ops(&x) ?: read_dpus(&x);
}
