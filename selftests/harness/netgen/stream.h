/* SPDX-License-Identifier: MIT */
/* Assembles instructions into a program, and adds the tokens that their data needs. */
#ifndef NETGEN_STREAM_H
#define NETGEN_STREAM_H

#include "graph.h"
#include "isa/isa.h"

struct stream;

struct stream *stream_open(const struct graph *graph, const struct dpu_target *target);
/* Leaves out an INIT that is already in force. */
void stream_emit(struct stream *stream, enum dpu_opcode opcode, const struct dpu_insn *fields);
/* Appends END and frees @stream. The code lies in the graph's pool. */
struct code stream_close(struct stream *stream);

#endif
