/* SPDX-License-Identifier: MIT */
/*
 * Jobs that share bytes run in the order of their submission, and a graph counts as one job. So it
 * takes a place in that order for all of its shared buffers when it is submitted. Its stages run in
 * that place, and its steps on the CPU touch a shared buffer only when the graph's turn has come.
 */
#ifndef LIBSCHED_GRAPH_PLACES_H
#define LIBSCHED_GRAPH_PLACES_H

#include "libsched/graph/internal.h"

struct places;

/* Returns NULL if there is no memory. The caller releases the result with free(). */
struct places *places_create(const struct graph *graph, struct run *const *stages);

/* A graph needs no place if only its first step uses shared buffers, and that is a stage. */
bool places_needed(const struct places *places);
int places_take(struct places *places);

/* Returns the run whose place a stage must join, or NULL. */
const struct run *places_leader(const struct places *places, unsigned int stage);

/*
 * Finds out whether a step on the CPU may go ahead, and returns -ESTALE if its place is lost. If it
 * must wait for its turn at the buffers of a stage first, *@stage names that; otherwise it is -1.
 */
int places_check(struct places *places, const struct graph_step *step, int *stage);

/* Notes that no earlier job uses a stage's buffers any more. */
void places_reached(struct places *places, unsigned int stage);

/* Lets later jobs at the buffers that no step after @step uses. */
int places_pass(struct places *places, size_t step);

/* Gives up all places after a failure, and returns @err or else the cause behind it. */
int places_give_up(struct places *places, int err);

#endif
