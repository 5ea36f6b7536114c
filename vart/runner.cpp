// SPDX-License-Identifier: MIT
// A runner is one job. Like AMD's, it runs to the end inside execute_async(), one call at a time,
// and programs rely on that: they reuse their input at once, or never wait.
#include <atomic>
#include <cstdlib>

#include <vart/runner_ext.hpp>

#include "buffer.hpp"
#include "error.hpp"
#include "plugin.hpp"
#include "process.hpp"

namespace accelq
{
namespace
{

using Buffers = std::vector<vart::TensorBuffer *>;

// A job's inputs or its outputs, in the order of the ports.
struct Side {
	std::vector<accelq_tensor *> tensors;
	std::vector<void *> shown; // the memory of each, once the program has it
};

// A runner's job in one process.
struct Session {
	Session(Process &process, const Subgraph &subgraph);

	const Process *process;
	std::shared_ptr<accelq_model> model;
	std::unique_ptr<accelq_job, decltype(&accelq_job_free)> job{ nullptr, accelq_job_free };
	std::mutex lock; // guards the job, and the runner's lists of buffers
	Side inputs, outputs;
};

Side side_of(accelq_job *job, decltype(&accelq_job_input) get, const std::vector<Port> &ports)
{
	Side side = { std::vector<accelq_tensor *>(ports.size()),
		      std::vector<void *>(ports.size()) };

	for (unsigned int i = 0; i < ports.size(); i++)
		for (size_t p = 0; p < ports.size(); p++)
			if (ports[p].name == accelq_tensor_info(get(job, i))->name)
				side.tensors[p] = get(job, i);
	return side;
}

Session::Session(Process &process, const Subgraph &subgraph)
    : process(&process), model(subgraph.load(process))
{
	accelq_job *made;

	if (accelq_job_create(model.get(), nullptr, &made))
		refuse(subgraph.title + ": " + accelq_error());
	job.reset(made);
	inputs = side_of(made, accelq_job_input, subgraph.inputs);
	outputs = side_of(made, accelq_job_output, subgraph.outputs);
}

std::vector<const xir::Tensor *> tensors_of(const std::vector<Port> &ports)
{
	std::vector<const xir::Tensor *> tensors;

	tensors.reserve(ports.size());
	for (const Port &port : ports)
		tensors.push_back(port.tensor.get());
	return tensors;
}

std::vector<Argument> arguments_of(const Buffers &buffers, const std::vector<Port> &ports)
{
	std::vector<Argument> arguments;

	if (buffers.empty() && !ports.empty())
		refuse("execute_async() got no buffer for tensor '" + ports[0].name + "'");
	arguments.reserve(buffers.size());
	for (vart::TensorBuffer *buffer : buffers)
		arguments.emplace_back(buffer, ports);
	return arguments;
}

class Runner : public vart::RunnerExt
{
public:
	Runner(const xir::Subgraph *of, const std::string &file,
	       std::unique_ptr<xir::Graph> graph = nullptr)
	    : graph(std::move(graph)), subgraph(of, file)
	{
		session();
	}

	~Runner() override
	{
		own_inputs.buffers.clear();
		own_outputs.buffers.clear();
		if (latest.load()->process == &Process::current())
			delete latest;
	}

	// Python's binding holds a job's arrays until a wait for its id. With AMD's one id for all,
	// any wait frees them.
	std::pair<uint32_t, int> execute_async(const Buffers &input, const Buffers &output) override
	{
		const auto in = arguments_of(input, subgraph.inputs);
		const auto out = arguments_of(output, subgraph.outputs);
		Session &s = session();
		std::lock_guard<std::mutex> guard(s.lock);

		copy(in, s.inputs, &Argument::copy_to);
		must(accelq_job_run(s.job.get()));
		copy(out, s.outputs, &Argument::copy_from);
		return { 1, 0 };
	}

	int wait(int, int) override
	{
		return 0;
	}

	std::vector<const xir::Tensor *> get_input_tensors() override
	{
		return tensors_of(subgraph.inputs);
	}

	std::vector<const xir::Tensor *> get_output_tensors() override
	{
		return tensors_of(subgraph.outputs);
	}

	Buffers get_inputs() override
	{
		return show(own_inputs, &Session::inputs, subgraph.inputs);
	}

	Buffers get_outputs() override
	{
		return show(own_outputs, &Session::outputs, subgraph.outputs);
	}

private:
	struct Own {
		std::atomic<bool> made{ false };
		std::vector<std::unique_ptr<vart::TensorBuffer>> buffers;
	};

	// After a fork() the child makes its own, and leaves the parent's alone.
	Session &session()
	{
		Process &process = Process::current();
		const auto is_ours = [&] { return latest && latest.load()->process == &process; };

		if (!is_ours()) {
			std::lock_guard<std::mutex> guard(process.lock);

			if (!is_ours())
				latest = new Session(process, subgraph);
		}
		return *latest;
	}

	// No program checks a status, and an exception would end only one thread of a Python
	// program, which then goes on with stale outputs. AMD's runner aborts too.
	void must(int err) const
	{
		if (err) {
			warn(subgraph.title + ": " + accelq_error());
			abort();
		}
	}

	// A view of our own buffer, such as GraphRunner's, is known by its address.
	void copy(const std::vector<Argument> &arguments, const Side &side,
		  decltype(&Argument::copy_to) way) const
	{
		for (const Argument &argument : arguments)
			if (argument.is_float || argument.memory != side.shown[argument.index])
				must((argument.*way)(side.tensors[argument.index]));
	}

	// Only on demand: memory that the program may write costs a cache clean at each run.
	Buffers show(Own &own, Side Session::*which, const std::vector<Port> &ports)
	{
		Buffers list;

		if (!own.made) {
			Session &s = session();
			std::lock_guard<std::mutex> guard(s.lock);
			Side &side = s.*which;

			for (size_t i = own.buffers.size(); i < ports.size(); i++) {
				side.shown[i] = accelq_tensor_data(side.tensors[i]);
				must(!side.shown[i]);
				own.buffers.push_back(make_buffer(ports[i], side.shown[i]));
			}
			own.made = true;
		}
		for (const auto &buffer : own.buffers)
			list.push_back(buffer.get());
		return list;
	}

	const std::unique_ptr<xir::Graph> graph; // if the runner read it itself
	const Subgraph subgraph;
	std::atomic<Session *> latest{ nullptr };
	Own own_inputs, own_outputs;
};

// A kernel is a DPU subgraph's name, or any name that ends in _N for the one of that number.
const xir::Subgraph *find_kernel(const xir::Graph *graph, const std::string &kernel)
{
	const size_t length = kernel.size();
	std::vector<const xir::Subgraph *> dpus;

	for (const xir::Subgraph *child : graph->get_root_subgraph()->children_topological_sort()) {
		if (!child->has_attr("device") || child->get_attr<std::string>("device") != "DPU")
			continue;
		if (child->get_name() == kernel)
			return child;
		dpus.push_back(child);
	}
	if (length > 2 && kernel[length - 2] == '_' && kernel.back() >= '0' &&
	    kernel.back() <= '9' && size_t(kernel.back() - '0') < dpus.size())
		return dpus[kernel.back() - '0'];
	refuse("graph '" + graph->get_name() + "' has no DPU subgraph '" + kernel + "'");
}

} // namespace
} // namespace accelq

vart::Runner *accelq_vart_from_subgraph(const xir::Subgraph *subgraph, xir::Attrs *attrs,
					FileOf file_of)
{
	const std::unique_ptr<char, decltype(&free)> file(file_of(subgraph->get_graph()), free);
	const std::pair<const char *, size_t> facts[] = { { "__batch__", 1 },
							  { "__device_id__", 0 },
							  { "__device_core_id__", 0 } };

	// GraphRunner and VART's allocator read these back. The runner is not tied to that core.
	for (const auto &[key, value] : facts)
		if (attrs && !attrs->has_attr(key))
			attrs->set_attr<size_t>(key, value);
	return new accelq::Runner(subgraph, file ? file.get() : "");
}

vart::Runner *accelq_vart_from_file(const std::string &file, const std::string &kernel)
{
	std::unique_ptr<xir::Graph> graph = xir::Graph::deserialize(file);
	const xir::Subgraph *subgraph = accelq::find_kernel(graph.get(), kernel);

	return new accelq::Runner(subgraph, file, std::move(graph));
}
