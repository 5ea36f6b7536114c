/* SPDX-License-Identifier: MIT */
/* What a job needs of its model. */
#ifndef LIBSCHED_MODEL_H
#define LIBSCHED_MODEL_H

#include "libsched/graph/graph.h"

int model_check_options(const struct accelq_model_options *options, const struct model_file *file);

/* Takes a reference, which accelq_model_free() drops. */
struct accelq_model *model_get(struct accelq_model *model);

struct accelq_device *model_device(const struct accelq_model *model);

/* A model is either one program or a graph, so one of these returns NULL. */
const struct program *model_program(const struct accelq_model *model);
const struct graph *model_graph(const struct accelq_model *model);

/* Gets a reference to the queue for jobs that are made without one. */
int model_default_queue(struct accelq_model *model, struct accelq_queue **queue);

#endif
