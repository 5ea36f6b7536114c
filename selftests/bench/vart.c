// SPDX-License-Identifier: GPL-2.0-only
/* What the adapter costs a VART program. Run these under "accelq run". */
#include <dlfcn.h>
#include <err.h>

#include "bench.h"
#include "vart_program.h"

#define RUNS 100
#define MAX_TASKS 64

static const struct vart_program *program;
static struct vart_task *tasks[MAX_TASKS];
static unsigned int num_tasks;

static void open_program(unsigned int priority __attribute__((unused)),
			 unsigned int cores __attribute__((unused)))
{
	void *library = dlopen("./vart_program.so", RTLD_NOW);

	program = library ? dlsym(library, "program") : NULL;
	if (!program)
		errx(1, "%s", dlerror());
}

static void load(const struct network *network, unsigned int call_us, unsigned int count)
{
	if (network->subgraph || call_us != ACCELQ_DEFAULT_CALL_US || count != 1 ||
	    num_tasks == MAX_TASKS)
		errx(1, "a VART program cannot load that");
	tasks[num_tasks] = program->create_runner(program->read(network->path));
	program->make_buffers(tasks[num_tasks++], VART_OWN);
}

static void run(unsigned int job)
{
	program->run(tasks[job]);
}

const struct contender vart_contender = { "vart", open_program, load, NULL, NULL, run };

/* The first run takes the page faults. */
static double mean_us(const struct contender *of)
{
	uint64_t before;

	of->run(0);
	before = board_now(board);
	for (int i = 0; i < RUNS; i++)
		of->run(0);
	return (double)(board_now(board) - before) / RUNS / 1e3;
}

static struct vart_task *time_runner(const char *name, const void *subgraph)
{
	uint64_t before = board_now(board);
	struct vart_task *task = program->create_runner(subgraph);

	report(name, (double)(board_now(board) - before) / 1e6, NULL);
	return task;
}

void bench_vart(const struct setup *setup)
{
	static const char *const names[] = { "own_us", "int8_us", "float_us" };
	const void *subgraph;
	uint64_t before;

	contender->open(ACCELQ_PRIORITY_DEFAULT, 0);
	contender->load(&(struct network){ setup->files[0], 0 }, setup->call_us, 1);
	report("untouched_us", mean_us(contender), NULL);
	touch_tensors(0);
	report("native_us", mean_us(contender), NULL);

	open_program(0, 0);
	before = board_now(board);
	subgraph = program->read(setup->files[0]);
	report("read_ms", (double)(board_now(board) - before) / 1e6, NULL);
	time_runner("create_ms", subgraph);
	for (int kind = 0; kind < VART_BUFFER_KINDS; kind++) {
		tasks[0] = kind ? program->create_runner(subgraph) :
				  time_runner("create_again_ms", subgraph);
		program->make_buffers(tasks[0], kind);
		report(names[kind], mean_us(&vart_contender), NULL);
	}
}
