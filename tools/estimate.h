/* SPDX-License-Identifier: MIT */
/* A DPU subgraph as the library would cut it, and how long that should take. */
#ifndef TOOLS_ESTIMATE_H
#define TOOLS_ESTIMATE_H

#include "libsched/command.h"

/* The cutter takes a start to cost this much. */
#define ASSUMED_START_US 10
/* Without a device, the command assumes a KV260's clock and the driver's default limit. */
#define ASSUMED_CLOCK_MHZ 300
#define ASSUMED_CALL_LIMIT_US 2000

/* Of @device, only the clock, the limit on a call, the flags and any fingerprint matter. */
struct estimate_settings {
	struct accelq_info_args device;
	unsigned int max_call_us, start_us;
};

/* Times include the cost of each start. */
struct estimate {
	struct dpu_fit *fit;
	struct cut *cut;
	double uncut_ns, cut_ns, worst_wait_ns;
};

struct model_file *must_read_model(const char *path);

/* Returns 0, or a negative errno with the cause in accelq_error(). */
int estimate_make(const struct model_dpu *dpu, const struct estimate_settings *settings,
		  struct estimate *estimate);
void estimate_free(struct estimate *estimate);

double estimate_piece_ns(const struct estimate_settings *settings, const struct cut_piece *piece);

#endif
