/* SPDX-License-Identifier: MIT */
#ifndef LIBSCHED_RESERVE_H
#define LIBSCHED_RESERVE_H

#include "libsched/core/program.h"
#include "libsched/include/accelq.h"

/* Opens a reserved queue for the programs of the model that @info describes. */
int reserve_queue(const struct program *const *programs, size_t num_programs,
		  const struct accelq_model_info *info, struct accelq_reservation reservation,
		  struct accelq_queue **queue);

#endif
