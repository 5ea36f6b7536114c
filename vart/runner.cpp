// SPDX-License-Identifier: MIT
// A runner is one job. Like AMD's, it runs to the end inside execute_async(), one call at a time,
// and programs rely on that: they reuse their input at once, or never wait.
#include <algorithm>
#include <atomic>
#include <cstdlib>

#include <vart/runner_ext.hpp>

#include "device.hpp"
#include "error.hpp"
#include "job.hpp"
#include "plugin.hpp"
#include "python.hpp"
#include "shown.hpp"

namespace accelq
{
namespace
{

using Buffers = std::vector<vart::TensorBuffer *>;
using Arguments = std::vector<Argument>;

// A model that hangs every core must not go on stalling the other programs.
constexpr int MAX_TRIES = 3;

// What a runner has in one process.
struct Session {
	Session(const Subgraph &subgraph, const Settings *settings)
	    : job(std::make_unique<Job>(subgraph, settings))
	{
	}

	const Process *const process = &Process::current();
	std::mutex lock; // guards the rest, and the runner's own buffers
	std::unique_ptr<Job> job;
	// Freeing these failed jobs would unmap addresses that the program has.
	std::vector<std::unique_ptr<Job>> retired;
};

// The buffers of get_inputs() or get_outputs().
struct Own {
	std::atomic<bool> made{ false };
	std::vector<std::unique_ptr<vart::TensorBuffer>> buffers;
};

std::vector<const xir::Tensor *> tensors_of(const std::vector<Port> &ports)
{
	std::vector<const xir::Tensor *> tensors;

	tensors.reserve(ports.size());
	for (const Port &port : ports)
		tensors.push_back(port.tensor.get());
	return tensors;
}

Arguments arguments_of(const Buffers &buffers, const std::vector<Port> &ports)
{
	Arguments arguments;

	if (buffers.empty() && !ports.empty())
		refuse_missing(ports[0]);
	arguments.reserve(buffers.size());
	for (vart::TensorBuffer *buffer : buffers)
		arguments.emplace_back(buffer, ports);
	return arguments;
}

bool any_shown(const std::vector<Slot> &slots)
{
	return std::any_of(slots.begin(), slots.end(), [](const Slot &s) { return s.shown; });
}

// After a fork() or a failure, the runner's own buffers are no longer the job's memory. They are
// then copied even if the caller leaves them out, as the DPU would have used them.
Arguments with_own(Arguments arguments, const Own &own, const std::vector<Slot> &slots,
		   const std::vector<Port> &ports, bool are_inputs)
{
	for (size_t i = 0; i < own.buffers.size(); i++) {
		if (slots[i].shown)
			continue;

		const Argument ours(own.buffers[i].get(), ports);

		if (std::none_of(arguments.begin(), arguments.end(), [&](const Argument &given) {
			    return are_inputs ? given.index == i : given.memory == ours.memory;
		    }))
			arguments.push_back(ours);
	}
	return arguments;
}

class Runner : public vart::RunnerExt
{
public:
	Runner(const xir::Subgraph *of, const std::string &file)
	    : subgraph(of, file), latest(new Session(subgraph, nullptr)),
	      settings(latest.load()->job->settings)
	{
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
		Arguments in = arguments_of(input, subgraph.inputs);
		Arguments out = arguments_of(output, subgraph.outputs);
		Session &s = session();
		std::lock_guard<std::mutex> guard(s.lock);
		int32_t batch = INT32_MAX;

		// As in VART, the smallest batch counts.
		for (const Arguments *list : { &in, &out })
			for (const Argument &argument : *list)
				batch = std::min(batch, argument.batch);
		run(s, in, out);
		for (int32_t row = 1; row < batch; row++) {
			for (Arguments *list : { &in, &out })
				for (Argument &argument : *list)
					argument.select(row);
			run(s, in, out);
		}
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
		return show(own_inputs, &Job::inputs, subgraph.inputs);
	}

	Buffers get_outputs() override
	{
		return show(own_outputs, &Job::outputs, subgraph.outputs);
	}

private:
	// After a fork() the child makes its own, and leaves the parent's alone.
	Session &session()
	{
		Session *seen = latest;

		if (seen->process == &Process::current())
			return *seen;

		auto made = std::make_unique<Session>(subgraph, &settings);

		return latest.compare_exchange_strong(seen, made.get()) ? *made.release() : *seen;
	}

	int try_to_run(Job &job, const Arguments &in, const Arguments &out)
	{
		return job.run(with_own(in, own_inputs, job.inputs, subgraph.inputs, true),
			       with_own(out, own_outputs, job.outputs, subgraph.outputs, false));
	}

	// No program checks a status, and an exception would end only one thread of a Python
	// program, which then goes on with stale outputs. So a job that cannot be run again aborts
	// the program, as every failure does with AMD's runner.
	void run(Session &s, const Arguments &in, const Arguments &out)
	{
		int err = try_to_run(*s.job, in, out);

		for (int tries = 1; err; tries++) {
			const std::string failure = subgraph.title + ": " + accelq_error();

			if (tries == MAX_TRIES)
				die(failure + "; the job has now failed " + std::to_string(tries) +
				    " times");
			warn(failure + "; the job will run again");
			if (!await_core(settings.cores))
				die(failure + "; no core came back online");
			try {
				replace_job(s);
				err = try_to_run(*s.job, in, out);
			} catch (const std::exception &) {
				die(failure + "; the job cannot run again");
			}
		}
	}

	// A core that was only late may still write to the failed job's memory, so none of it is
	// used again.
	void replace_job(Session &s)
	{
		for (const std::vector<Slot> *slots : { &s.job->inputs, &s.job->outputs })
			for (const Slot &slot : *slots)
				make_private(slot.shown);
		if (any_shown(s.job->inputs) || any_shown(s.job->outputs))
			s.retired.push_back(std::move(s.job));
		s.job.reset();
		s.job = std::make_unique<Job>(subgraph, &settings);
	}

	// Only on demand: memory that the program may write costs a cache clean at each run.
	Buffers show(Own &own, std::vector<Slot> Job::*which, const std::vector<Port> &ports)
	{
		Buffers list;

		if (!own.made) {
			Session &s = session();
			std::lock_guard<std::mutex> guard(s.lock);

			for (size_t i = own.buffers.size(); i < ports.size(); i++) {
				Slot &slot = (s.job.get()->*which)[i];

				slot.shown = accelq_tensor_data(slot.tensor);
				if (!slot.shown)
					refuse(subgraph.title + ": " + accelq_error());
				own.buffers.push_back(make_buffer(ports[i], slot.shown));
			}
			own.made = true;
		}
		for (const auto &buffer : own.buffers)
			list.push_back(buffer.get());
		return list;
	}

	const Subgraph subgraph;
	std::atomic<Session *> latest;
	const Settings settings;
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
	accelq::guard_python_arrays();
	return new accelq::Runner(subgraph, file ? file.get() : "");
}

vart::Runner *accelq_vart_from_file(const std::string &file, const std::string &kernel)
{
	const std::unique_ptr<xir::Graph> graph = xir::Graph::deserialize(file);

	return new accelq::Runner(accelq::find_kernel(graph.get(), kernel), file);
}
