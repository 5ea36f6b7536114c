/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_CHECK_H
#define TOOLS_CHECK_H

#include "isa/chain.h"
#include "tools/cli.h"
#include "tools/plan.h"
#include "uapi/accelq.h"

/* Bytes on either side of a region, for a test to move it and to see what strays. */
#define MARGIN 4096

/* What the code of code.c has, from rig.own_offset on in region rig.own_region. */
#define OWN_SINK 0
#define OWN_PATTERN 4096
#define OWN_SIZE (OWN_PATTERN + DPU_BANK_LINES * DPU_MAX_LINE_BYTES + 4096)

struct region {
	uint32_t size, handle;
	unsigned int shift; /* of the base, from the page boundary at @data */
	uint8_t *data;
};

/* The device through its ioctls, with every region in a buffer that the CPU can see. */
struct rig {
	int fd;
	struct accelq_info_args device;
	struct dpu_target target;
	const struct accelq_result *results;
	unsigned int core;
	uint32_t queue_whole, queue_calls;
	struct region regions[DPU_REGIONS];
	unsigned int own_region;
	uint32_t own_offset;
	int status; /* the first error of a job on this core; none runs after it */
};

/* One start, while it is being written. */
struct code {
	uint32_t *words;
	size_t n_words;
	struct dpu_chain chain;
};

enum verdict {
	VERDICT_OK,
	VERDICT_WARN,
	VERDICT_FAIL,
};

/* rig.c */
void rig_open(struct rig *rig, const char *path);
void rig_use_core(struct rig *rig, unsigned int core);
/* Replaces all regions. Region @own_region is extended by what code.c needs. */
void rig_set_regions(struct rig *rig, const uint32_t *sizes, unsigned int own_region);
void rig_sync(struct rig *rig, unsigned int direction);
/* Both return the time on the core, in ns. No other job comes between the calls. */
uint64_t rig_run(struct rig *rig, struct accelq_code_desc start);
uint64_t rig_run_calls(struct rig *rig, const struct accelq_code_desc *calls, size_t count);
void fill_random(uint8_t *data, size_t size, uint32_t seed);

/* code.c. Each instruction waits for the one before it, whatever tokens it came with. */
void code_add(const struct rig *rig, struct code *code, struct dpu_insn insn);
void code_add_piece(const struct rig *rig, struct code *code, const struct cut_piece *piece);
/* Loads every line of a bank with the pattern. */
void code_fill_bank(const struct rig *rig, struct code *code, unsigned int bank);
void code_fill_banks(const struct rig *rig, struct code *code);
void code_save_bank(const struct rig *rig, struct code *code, unsigned int bank,
		    unsigned int region, uint32_t offset);
/* The least that a start can do. */
void code_nothing(const struct rig *rig, struct code *code);
/* The caller frees code->words. */
struct accelq_code_desc code_end(const struct rig *rig, struct code *code);

/* check.c. A job that failed overrules the verdict. @figures may be NULL. */
void report(const struct rig *rig, const char *test, enum verdict verdict, json_t *figures,
	    const char *detail);

/* rivals.c */
/* For a device that does not exist. Exits if zocl or xlnx_dpu has a DPU. */
void blame_rivals(const char *device);
void check_zocl(struct rig *rig, unsigned int cores, const char *device);

/* hardware.c and models.c */
void check_hardware(struct rig *rig, unsigned int cores);
void check_subgraph(struct rig *rig, unsigned int cores, const struct model_dpu *dpu,
		    const struct plan *plan);

#endif
