/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_CHECK_H
#define TOOLS_CHECK_H

#include "isa/writer.h"
#include "tools/cli.h"
#include "tools/estimate.h"
#include "uapi/accelq.h"

/* Bytes on either side of a region, for a test to move it and to see what strays. */
#define MARGIN 4096

/* The tests' own code has these bytes, from rig.own_offset on in this region. */
#define OWN_REGION 0
#define OWN_SINK 0
#define OWN_PATTERN 4096
#define OWN_SIZE (OWN_PATTERN + DPU_PATTERN_BYTES)

/* This is rig.core in a result that concerns no core in particular. */
#define NO_CORE ACCELQ_MAX_CORES

/* Bytes have this value before the DPU is to write them. */
#define UNTOUCHED 0x5a

#define OWN_REMEDY "load accelq.ko with vendor_only=1 to run only the compiler's code"

struct region {
	uint32_t size, handle;
	unsigned int margin; /* MARGIN, or 0 for a buffer that is sized as the library's are */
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
	uint32_t own_offset;
	int status; /* the first error of a job on this core; none runs after it */
	char refusal[ACCELQ_REASON_SIZE]; /* the cause of @status, if it is known */
};

enum verdict {
	VERDICT_OK,
	VERDICT_WARN,
	VERDICT_FAIL,
};

static inline bool vendor_only(const struct rig *rig)
{
	return rig->device.flags & ACCELQ_INFO_VENDOR_ONLY;
}

/* rig.c */
void rig_open(struct rig *rig, const char *path);
/* Returns the cause of a status that is not 0. */
const char *rig_failure(const struct rig *rig);
void rig_clear_status(struct rig *rig);
void rig_use_core(struct rig *rig, unsigned int core);
/*
 * Replaces all regions, and sets the status. OWN_REGION is extended by what the tests' own code
 * needs. The regions in the mask @bare get no margins.
 */
void rig_set_regions(struct rig *rig, const uint32_t *sizes, unsigned int bare);
void rig_sync(struct rig *rig, unsigned int direction);
/*
 * Both return the time on the core, in ns. No other job comes between the calls.
 * Under vendor_only, the code must be the compiler's.
 */
uint64_t rig_run(struct rig *rig, struct accelq_code_desc start);
uint64_t rig_run_calls(struct rig *rig, const struct accelq_code_desc *calls, size_t count);
bool untouched(const uint8_t *data, size_t size);
void fill_random(uint8_t *data, size_t size, uint32_t seed);

/* code.c */
/* Returns an empty start, with room for any test of the hardware and for @more_words. */
struct dpu_writer code_new(const struct rig *rig, size_t more_words);
void code_add_piece(struct dpu_writer *code, const struct cut_piece *piece);
/* Adds the least that a start can do. */
void code_nothing(struct dpu_writer *code);
/* The caller frees code->words. */
struct accelq_code_desc code_end(struct dpu_writer *code);

/* check.c. A job that failed overrules the verdict. @figures may be NULL. */
void report(const struct rig *rig, const char *test, enum verdict verdict, json_t *figures,
	    const char *detail);
/* Reports why the current model or subgraph cannot be tested. */
void report_model(struct rig *rig, const char *why);

/* rivals.c */
/* For a device that does not exist. Exits if zocl or xlnx_dpu has a DPU. */
void blame_rivals(const char *device);
void check_zocl(struct rig *rig, unsigned int cores, const char *device);

/* hardware.c and models.c */
void check_hardware(struct rig *rig, unsigned int cores);
/* Under vendor_only there is no estimate. */
void check_subgraph(struct rig *rig, unsigned int cores, const struct model_dpu *dpu,
		    const struct estimate *estimate);

#endif
