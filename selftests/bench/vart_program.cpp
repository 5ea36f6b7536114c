// SPDX-License-Identifier: GPL-2.0-only
#include "selftests/vart/rig.hpp"
#include "vart_program.h"

struct vart_task {
	std::unique_ptr<vart::RunnerExt> runner;
	Buffers inputs = {}, outputs = {};
};

static const void *read_file(const char *path)
{
	return dpu_subgraph(*xir::Graph::deserialize(path).release(), 0);
}

static vart_task *create_runner(const void *subgraph)
{
	return new vart_task{ vart::RunnerExt::create_runner(
		static_cast<const xir::Subgraph *>(subgraph), nullptr) };
}

static void make_buffers(vart_task *task, vart_buffers kind)
{
	const xir::DataType &type = kind == VART_FLOAT ? FLOAT32 : XINT8;
	vart::RunnerExt &runner = *task->runner;

	task->inputs = kind == VART_OWN ? runner.get_inputs() :
					  *new HostBuffers(runner.get_input_tensors(), type);
	task->outputs = kind == VART_OWN ? runner.get_outputs() :
					   *new HostBuffers(runner.get_output_tensors(), type);
}

static void run(vart_task *task)
{
	for (vart::TensorBuffer *input : task->inputs)
		input->sync_for_write(0, size_of(input));
	task->runner->wait(task->runner->execute_async(task->inputs, task->outputs).first, -1);
	for (vart::TensorBuffer *output : task->outputs)
		output->sync_for_read(0, size_of(output));
}

extern "C" const vart_program program = { read_file, create_runner, make_buffers, run };
