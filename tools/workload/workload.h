/* SPDX-License-Identifier: MIT */
/* Models and how they are to run, as an INI file or the options of accelq perf describe them. */
#ifndef TOOLS_WORKLOAD_H
#define TOOLS_WORKLOAD_H

#include "tools/cli.h"

#define MAX_WORKLOADS 256
#define MAX_THREADS 256
#define MAX_STAGES 64

struct workload {
	struct session session;
	const char *name, *user;
	struct accelq_reservation reservation; /* for a whole frame */
	double rate, drift_percent; /* Each is negative until it is given or chosen. */
	double deadline_ms;
	unsigned int jitter_us, threads, fifo;
	/* Each frame runs these DPU subgraphs in turn, or all of them if @chain_length is 0. */
	bool chained;
	unsigned int chain[MAX_STAGES], chain_length;
};

/* This is what a plan assumes of the device. */
struct board {
	unsigned int num_cores, clock_mhz, call_limit_us;
	uint64_t fingerprint; /* If this is 0, each model runs on its own kind of DPU. */
};

struct setup {
	double duration_s;
	struct board board;
	struct workload defaults, workloads[MAX_WORKLOADS];
	size_t count;
};

#define for_each_workload(w, setup)                                 \
	for (typeof(&(setup)->workloads[0]) w = (setup)->workloads; \
	     w < (setup)->workloads + (setup)->count; w++)

/* One model that a workload loads: its whole graph, its one DPU subgraph, or one of a chain's. */
struct stage {
	unsigned int subgraph;
	double uncut_us; /* This is known only for a reserved chain. */
	struct accelq_reservation reservation;
};

/* workload.c */

/* These are the options of a workload, with those of its session, and the options of a board. */
extern const struct argp workload_syntax, board_syntax;

/* A process has one setup, which lasts until it exits. */
struct setup *setup_create(void);
struct workload *setup_add_workload(struct setup *setup);
/* Each returns whether the option is one of its kind. */
bool setup_option(struct setup *setup, const struct arg *arg);
bool workload_option(struct workload *workload, const struct arg *arg);
/* Fills in what follows from the options, and exits if they contradict each other. */
void setup_complete(struct setup *setup);
/* Reads and adds the workloads of an INI file. */
void setup_read(struct setup *setup, const char *path);

/* ini.c */
void ini_read_setup(struct setup *setup, const char *path);

/* stages.c */

struct model_file;

/* Reads the workload's model, and exits if that lacks a subgraph that the workload names. */
struct model_file *workload_read_model(const struct workload *workload);
/* Returns how many stages a frame has. Only a chain needs @file. */
size_t workload_stages(const struct workload *workload, const struct model_file *file,
		       const struct board *board, struct stage stages[MAX_STAGES]);
/* Gives each stage its part of a frame's reservation. */
void stages_divide(struct stage *stages, size_t count, const struct accelq_reservation *whole);

#endif
