// SPDX-License-Identifier: MIT
/* A fingerprint says what a model may use, but the instructions that it does use decide. */
#include <inttypes.h>

#include "libsched/base/error.h"
#include "libsched/dpu/convert.h"
#include "libsched/dpu/inputs.h"

#define MAX_FIT_SIZE (1U << 30)

/* Pixels overlap only with channel augmentation, even where no byte is masked. */
static bool augments(const struct dpu_op *op)
{
	return op->kind == DPU_OP_LOAD && op->xfer.mode == DPU_XFER_COPY && op->xfer.pixels > 1 &&
	       op->xfer.step < op->xfer.channels;
}

/* The walker refuses whatever its target lacks. */
static int check_features(const struct dpu_target *from, const struct dpu_target *to,
			  const struct model_code *code)
{
	bool lacks_augment = from->features & ~to->features & DPU_FEAT_AUGMENT;
	struct dpu_walker walker;
	unsigned int index = 0;
	struct dpu_op op;

	dpu_walker_init(&walker, to);
	for (size_t at = 0; at < code->n_words; at += op.words, index++) {
		const char *why = dpu_walk(&walker, code->words + at, code->n_words - at, &op);

		if (!why && lacks_augment && augments(&op))
			why = "the DPU lacks channel augmentation";
		if (why)
			return error_set(-ENOEXEC, "instruction %u: %s", index, why);
	}
	return 0;
}

static int fit_code(struct dpu_fit *fit, const struct dpu_target *from, const struct dpu_target *to,
		    struct model_code *code)
{
	int err = fit->changes ? dpu_convert(from, to, fit->arena, code) : 0;

	return err ?: check_features(from, to, code);
}

static int fit_target(struct dpu_fit *fit, const struct dpu_target *to, bool vendor_only)
{
	struct model_dpu *dpu = &fit->dpu;
	char why[DPU_WHY_SIZE];
	struct dpu_target from;
	int err;

	if (!dpu_may_run(dpu->fingerprint, to->fingerprint, why))
		return error_set(-ENOEXEC, "%s", why);

	dpu_target_init(&from, dpu->fingerprint);
	if (from.isa != to->isa)
		fit->changes |= DPU_FIT_CONVERTED;
	if (from.bias_bank != to->bias_bank)
		fit->changes |= DPU_FIT_RENUMBERED;
	if (fit->changes && vendor_only)
		return error_set(
			-ENOEXEC,
			"%s, and accelq cannot convert the code while the module parameter vendor_only is set",
			from.isa != to->isa ?
				"the model is compiled for ISA0, but the DPU has ISA1" :
				"the model and the DPU number their banks differently");

	err = fit_code(fit, &from, to, &dpu->code);
	for (size_t i = 0; i < dpu->n_layers && !err; i++) {
		err = fit_code(fit, &from, to, &dpu->layers[i]);
		if (err)
			error_set(err, "layer " NAME ": %s", dpu->layers[i].name, error_get());
	}
	return err;
}

static int make(struct dpu_fit *fit, uint64_t fingerprint, bool vendor_only)
{
	struct model_dpu *dpu = &fit->dpu;
	struct dpu_target target;
	const char *why = dpu_target_init(&target, fingerprint);
	int err;

	if (why)
		return error_set(-ENOEXEC, "fingerprint 0x%016" PRIx64 " is not supported: %s",
				 fingerprint, why);

	if (dpu->n_layers)
		dpu->layers =
			arena_copy(fit->arena, dpu->layers, dpu->n_layers * sizeof(*dpu->layers));
	if (arena_error(fit->arena))
		return error_errno(arena_error(fit->arena), "cannot adapt the model to the DPU");

	err = dpu->fingerprint == fingerprint ? 0 : fit_target(fit, &target, vendor_only);
	if (err)
		return error_set(err,
				 "compiled for fingerprint 0x%016" PRIx64
				 ", but the DPU is 0x%016" PRIx64 ": %s",
				 dpu->fingerprint, fingerprint, error_get());

	dpu->fingerprint = fingerprint;
	return dpu_protect_inputs(fit, &target, vendor_only);
}

int dpu_fit(const struct model_dpu *dpu, uint64_t fingerprint, bool vendor_only,
	    struct dpu_fit **fit)
{
	struct arena *arena = arena_create(MAX_FIT_SIZE);
	struct dpu_fit *made = arena ? arena_alloc(arena, sizeof(*made)) : NULL;
	int err;

	if (made) {
		*made = (struct dpu_fit){ .dpu = *dpu, .arena = arena };
		err = make(made, fingerprint, vendor_only);
	} else {
		err = error_errno(-ENOMEM, "cannot adapt the model to the DPU");
	}
	if (!err)
		*fit = made;
	else if (arena)
		arena_destroy(arena);
	return err;
}

void dpu_fit_free(struct dpu_fit *fit)
{
	if (fit)
		arena_destroy(fit->arena);
}
