/* SPDX-License-Identifier: MIT */
/*
 * What libaccelq exports only for the accelq command of the same release. Each function is the
 * library's own, under a name that cannot clash with a program's.
 */
#ifndef LIBSCHED_COMMAND_H
#define LIBSCHED_COMMAND_H

#include "libsched/defaults.h"
#include "libsched/dpu/cut.h"
#include "libsched/dpu/fit.h"
#include "uapi/accelq.h"

#pragma GCC visibility push(default)

/* These are model_file_open() followed by dpu_rewrite_dnndk(), and model_file_free(). */
int accelq_private_file_open(const char *path, struct model_file **file);
void accelq_private_file_free(struct model_file *file);

/* These are dpu_program_rehearse() and dpu_fit_free(). */
int accelq_private_fit(const struct model_dpu *dpu, const struct accelq_info_args *device,
		       struct dpu_fit **fit);
void accelq_private_fit_free(struct dpu_fit *fit);

/* These are dpu_program_cut(), which a real load also calls, and cut_free(). */
int accelq_private_cut(const struct model_dpu *dpu, const struct accelq_info_args *device,
		       uint32_t max_call_us, struct cut **cut);
void accelq_private_cut_free(struct cut *cut);

/* These are graph_rehearse() and graph_lacks_operator(), with no custom operators. */
int accelq_private_graph(const struct model_file *file);
bool accelq_private_lacks_operator(const struct model_op *op);

/* These are setting_variable(), rules_parse() and defaults_open_log(). */
const char *accelq_private_variable(enum setting setting);
int accelq_private_rules(enum setting setting, const char *source, const char *text,
			 struct rules **rules);
int accelq_private_open_log(const char *path);

#pragma GCC visibility pop

#endif
