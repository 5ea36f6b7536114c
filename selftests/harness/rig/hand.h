/* SPDX-License-Identifier: GPL-2.0-only */
/* Hand-written programs for the raw client, which show what a compiler's code would not. */
#ifndef KSELFTEST_HAND_H
#define KSELFTEST_HAND_H

#include "selftests/harness/lib/stream.h"
#include "selftests/harness/rig/raw.h"

/* The most that one transfer moves on a B4096, and the size of each region unless changed. */
#define HAND_LINE 16
#define HAND_BYTES ((size_t)DPU_MAX_PIXELS * HAND_LINE)
/* How long hand_pause() lasts at 300 MHz. */
#define HAND_PAUSE_US 874

enum hand_region {
	HAND_SCRATCH,
	HAND_INPUT,
	HAND_OUTPUT,
	HAND_CONST,
	HAND_SPILL,
	HAND_REGIONS
};

/* The uncut stream, and two calls with a cut between them. Empty streams are left out. */
enum hand_start {
	HAND_WHOLE,
	HAND_FIRST,
	HAND_SAVE,
	HAND_RESTORE,
	HAND_SECOND,
	HAND_STARTS
};

struct hand_program {
	struct stream starts[HAND_STARTS];
	unsigned int more_calls; /* further copies of the second */
	uint32_t sizes[HAND_REGIONS];
	uid_t user; /* who loads it */
	uint8_t constants[HAND_BYTES];
};

/* There is one program under construction; these start it afresh. */
struct hand_program *hand_program(void);
/* Copies @from to the output through bank 0, with work for both stubs. */
struct hand_program *hand_copier(enum hand_region from);
/* Lasts @pauses times HAND_PAUSE_US, one in each call. */
struct hand_program *hand_idler(unsigned int pauses);

/* Each instruction waits for the one before. */
void hand_add(struct stream *s, const struct dpu_insn *insn);
/* A LOAD or SAVE of HAND_BYTES. Banks have two such halves, which @half counts. */
void hand_move(struct stream *s, enum dpu_opcode opcode, enum hand_region region, uint32_t offset,
	       unsigned int half);
void hand_pause(struct stream *s);

/* Valid until the next call. */
struct accelq_load_args *hand_describe(const struct hand_program *program);
int hand_load(struct raw_file *file, const struct hand_program *program);

/* Calls raw_bind() with the regions of a hand-written program. */
struct raw_job *hand_bind(struct raw_file *file, uint32_t program, uint32_t queue,
			  size_t output_size);
/* Loads and binds @program in a new file, with a new queue for core 0. */
struct raw_job *hand_job(const struct hand_program *program, unsigned int priority);

/* Whether a copier of its input ends well, with the right output. */
bool hand_copied(struct raw_job *job);

#endif
