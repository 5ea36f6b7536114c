// SPDX-License-Identifier: MIT
#include <math.h>

#include "tools/cli.h"
#include "tools/estimate.h"

struct model_file *must_read_model(const char *path)
{
	struct model_file *model;

	must(accelq_private_file_open(path, &model));
	return model;
}

static double start_ns(const struct estimate_settings *settings, uint64_t cycles)
{
	return 1e3 * ((double)cycles / settings->device.clock_mhz + settings->start_us);
}

double estimate_piece_ns(const struct estimate_settings *settings, const struct cut_piece *piece)
{
	return piece->n_words ? start_ns(settings, piece->cycles) : 0;
}

int estimate_make(const struct model_dpu *dpu, const struct estimate_settings *settings,
		  struct estimate *estimate)
{
	struct dpu_fit *fit;
	struct cut *cut;
	int err = accelq_private_fit(dpu, &settings->device, &fit);

	if (err)
		return err;

	err = accelq_private_cut(&fit->dpu, &settings->device, settings->max_call_us, &cut);
	if (err) {
		accelq_private_fit_free(fit);
		return err;
	}

	*estimate = (struct estimate){ .fit = fit,
				       .cut = cut,
				       .uncut_ns = start_ns(settings, cut->uncut_cycles) };
	for (size_t i = 0; i < cut->n_calls; i++) {
		const struct cut_call *call = &cut->calls[i];
		double work = estimate_piece_ns(settings, &call->work);

		estimate->cut_ns += work;
		estimate->worst_wait_ns = fmax(estimate->worst_wait_ns,
					       fmax(work + estimate_piece_ns(settings, &call->save),
						    estimate_piece_ns(settings, &call->restore)));
	}
	return 0;
}

void estimate_free(struct estimate *estimate)
{
	accelq_private_cut_free(estimate->cut);
	accelq_private_fit_free(estimate->fit);
}
