/* SPDX-License-Identifier: MIT */
/* The real models in $ACCELQ_MODELS, and their reference results. A broken folder is fatal. */
#ifndef SELFTESTS_CASES_H
#define SELFTESTS_CASES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A row of cases.tsv: one DPU subgraph with one input. */
struct model_case {
	char name[128];
	char *path; /* of the .xmodel file */
	uint64_t fingerprint;
	unsigned int subgraph; /* counts DPU subgraphs in data-flow order */
	unsigned int outputs;
	char *input, *expected;
};

/* Returns how many rows there are: 0, with a TAP comment, if ACCELQ_MODELS is not set. */
size_t cases_load(struct model_case **cases);
void cases_free(struct model_case *cases, size_t count);

/* Fills the dense input tensor. */
void case_input(const struct model_case *c, void *data, size_t size);

/* Whether dense output @k equals the reference, size included. */
bool case_output_matches(const struct model_case *c, unsigned int k, const void *data, size_t size);

#endif
