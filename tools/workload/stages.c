// SPDX-License-Identifier: MIT
/*
 * A program that runs a model's DPU subgraphs by itself, as a VART program does, loads each as a
 * model of its own, and each has a reservation of its own. This file divides a frame's deadline
 * among them. It uses only the model's file, so that plan, perf and run come to the same result.
 */
#include <math.h>
#include <stdlib.h>

#include "tools/estimate.h"
#include "tools/workload/workload.h"

static void check_subgraph(const struct workload *w, const struct model_file *file,
			   unsigned int subgraph)
{
	if (subgraph >= file->n_dpus)
		fail(EXIT_FAILURE,
		     "%s: there is no DPU subgraph %u; the model has %zu, numbered from 0",
		     w->session.path, subgraph, file->n_dpus);
}

struct model_file *workload_read_model(const struct workload *w)
{
	struct model_file *file = must_read_model(w->session.path);

	if (!w->chained)
		check_subgraph(w, file, w->session.model_options.subgraph);
	else if (!w->chain_length && file->n_dpus > MAX_STAGES)
		fail(EXIT_FAILURE, "%s has %zu DPU subgraphs, but a chain can have at most %d",
		     w->session.path, file->n_dpus, MAX_STAGES);
	for (unsigned int i = 0; w->chained && i < w->chain_length; i++)
		check_subgraph(w, file, w->chain[i]);
	return file;
}

/* No limit is set on a call, so that nothing needs to be cut. */
static double uncut_us(const struct model_dpu *dpu, const struct board *board)
{
	const struct estimate_settings settings = {
		.device = { .clock_mhz = board->clock_mhz,
			    .call_limit_us = UINT32_MAX,
			    .flags = ACCELQ_INFO_STUBS },
		.max_call_us = UINT32_MAX,
		.start_us = ASSUMED_START_US,
	};
	struct estimate estimate;

	must(estimate_make(dpu, &settings, &estimate));
	estimate_free(&estimate);
	return estimate.uncut_ns / 1e3;
}

/*
 * Each stage gets its part of the work's time, and an equal part of the time to spare. A short
 * stage can be kept waiting for as long as a long one.
 */
void stages_divide(struct stage *stages, size_t count, const struct accelq_reservation *whole)
{
	double deadline_us = whole->deadline_us ?: whole->period_us, total_us = 0, work_us;

	for (size_t i = 0; i < count; i++) {
		stages[i].reservation = *whole;
		total_us += stages[i].uncut_us;
	}
	if (!total_us)
		return;

	work_us = whole->budget_us ?: fmin(total_us, deadline_us);
	for (size_t i = 0; i < count; i++) {
		double part_us = work_us * stages[i].uncut_us / total_us;

		stages[i].reservation.deadline_us =
			fmax(part_us + (deadline_us - work_us) / count, 1);
		stages[i].reservation.budget_us = whole->budget_us ? fmax(part_us, 1) : 0;
	}
}

size_t workload_stages(const struct workload *w, const struct model_file *file,
		       const struct board *board, struct stage stages[MAX_STAGES])
{
	size_t count = w->chained ? w->chain_length ?: file->n_dpus : 1;

	for (size_t i = 0; i < count; i++) {
		stages[i] = (struct stage){ .subgraph = w->session.model_options.subgraph };
		if (w->chained)
			stages[i].subgraph = w->chain_length ? w->chain[i] : i;
		if (count > 1 && w->reservation.period_us)
			stages[i].uncut_us = uncut_us(&file->dpus[stages[i].subgraph], board);
	}
	stages_divide(stages, count, &w->reservation);
	return count;
}
