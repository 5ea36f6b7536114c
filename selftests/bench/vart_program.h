/* SPDX-License-Identifier: GPL-2.0-only */
/* The part of the benchmarks that knows only VART. It is built apart, when it is needed. */
#ifndef BENCH_VART_PROGRAM_H
#define BENCH_VART_PROGRAM_H

enum vart_buffers {
	VART_OWN, /* RunnerExt's */
	VART_INT8,
	VART_FLOAT,
	VART_BUFFER_KINDS,
};

struct vart_task;

struct vart_program {
	/* Returns the first DPU subgraph. Nothing is ever released. */
	const void *(*read)(const char *path);
	struct vart_task *(*create_runner)(const void *subgraph);
	void (*make_buffers)(struct vart_task *task, enum vart_buffers kind);
	/* With the last buffers made, and the syncs and the wait of AMD's examples. */
	void (*run)(struct vart_task *task);
};

#endif
