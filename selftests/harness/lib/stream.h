/* SPDX-License-Identifier: MIT */
/* Instruction streams written by hand. An instruction that cannot be encoded is fatal. */
#ifndef SELFTESTS_STREAM_H
#define SELFTESTS_STREAM_H

#include "isa/isa.h"

#define STREAM_WORDS 16384
#define STREAM_ISA1 0x0101000076010407ULL /* a B4096 with every feature */
#define STREAM_ISA0 0x01000020f6014407ULL

#define INSN(op, ...) (&(struct dpu_insn){ .opcode = DPU_##op, __VA_ARGS__ })
#define TOKEN(engine) (1u << DPU_ENGINE_##engine)

struct stream {
	struct dpu_target target;
	size_t words;
	size_t last; /* where the last instruction starts */
	uint32_t code[STREAM_WORDS];
};

void stream_init(struct stream *s, uint64_t fingerprint);

/* Appends an instruction with exactly the tokens in @insn. */
void stream_raw(struct stream *s, const struct dpu_insn *insn);

/* Appends an instruction that also takes and returns its engine's own token. */
void stream_put(struct stream *s, const struct dpu_insn *insn);

/* Appends an instruction that also waits for the one before it. */
void stream_then(struct stream *s, const struct dpu_insn *insn);

/* Adds END. Unless the last instruction is a SAVE, one to byte 0 of region 0 waits for it. */
void stream_end(struct stream *s);

#endif
