// SPDX-License-Identifier: MIT
#include "job.hpp"

#include <algorithm>
#include <cerrno>
#include <chrono>

#include "error.hpp"
#include "process.hpp"

namespace accelq
{
namespace
{

// With less notice than this, a core cannot make way any sooner than for the job itself.
constexpr uint64_t LEAST_NOTICE_NS = 50000;

// On Linux, the steady clock is CLOCK_MONOTONIC.
uint64_t now_ns()
{
	return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch())
		.count();
}

// Whether a model's own queue would not do. One that is reserved is shared by all its runners.
bool needs_a_queue(const Settings &settings, const struct accelq_model_info &info)
{
	return !settings.reservation.period_us &&
	       (info.reservation.period_us || settings.priority != info.priority ||
		settings.cores != info.cores);
}

std::vector<Slot> slots_of(accelq_job *job, decltype(&accelq_job_input) get,
			   const std::vector<Port> &ports)
{
	std::vector<Slot> slots(ports.size());

	for (unsigned int i = 0; i < ports.size(); i++)
		for (size_t p = 0; p < ports.size(); p++)
			if (ports[p].name == accelq_tensor_info(get(job, i))->name)
				slots[p].tensor = get(job, i);
	return slots;
}

// A view of our own buffer, such as GraphRunner's, is known by its address.
int copy(const std::vector<Argument> &arguments, std::vector<Slot> &slots,
	 decltype(&Argument::copy_to) way)
{
	for (const Argument &argument : arguments) {
		Slot &slot = slots[argument.index];

		if (argument.is_float || argument.memory != slot.shown)
			if (const int err = (argument.*way)(slot.tensor))
				return err;
		slot.filled = true;
	}
	return 0;
}

} // namespace

Job::Job(const Subgraph &subgraph, const Settings *wanted) : subgraph(subgraph)
{
	Process &process = Process::current();
	std::unique_lock<std::mutex> guard(process.lock);

	model = subgraph.load(process, wanted);
	const std::shared_ptr<accelq_device> device = process.device.lock();
	const struct accelq_model_info *info = accelq_model_info(model.get());
	accelq_queue *queue = nullptr;
	accelq_job *made = nullptr;
	int err = 0;

	guard.unlock();
	settings = wanted ? *wanted :
			    Settings{ info->priority, info->cores, info->max_call_us,
				      info->reservation, variables() };
	if (needs_a_queue(settings, *info)) {
		do {
			err = accelq_queue_create(device.get(), settings.priority, settings.cores,
						  &queue);
		} while (err == -EINTR);
	}
	err = err ?: accelq_job_create(model.get(), queue, &made);
	accelq_queue_free(queue);
	if (err)
		refuse(subgraph.title + ": " + accelq_error());
	job.reset(made);
	inputs = slots_of(made, accelq_job_input, subgraph.inputs);
	outputs = slots_of(made, accelq_job_output, subgraph.outputs);
}

// A core waits a little for a job that comes late, so the shorter of the last two leads counts.
// An announcement only shortens a wait, and so its failure does not matter.
void Job::announce(uint64_t begin_ns)
{
	const uint64_t lead_ns = std::min(leads_ns[0], leads_ns[1]);

	if (lead_ns >= LEAST_NOTICE_NS)
		accelq_job_announce(job.get(), begin_ns + lead_ns);
}

int Job::run(const std::vector<Argument> &in, const std::vector<Argument> &out)
{
	const uint64_t begin_ns = now_ns();

	announce(begin_ns);
	if (const int err = copy(in, inputs, &Argument::copy_to))
		return err;

	// As in VART, an input that is left out keeps its contents. It must have some.
	for (size_t i = 0; i < inputs.size(); i++)
		if (!inputs[i].filled && !inputs[i].shown)
			refuse_missing(subgraph.inputs[i]);
	if (const int err = accelq_job_run(job.get()))
		return err;

	leads_ns[1] = leads_ns[0];
	leads_ns[0] = accelq_job_stats(job.get())->submit_ns - begin_ns;
	return copy(out, outputs, &Argument::copy_from);
}

} // namespace accelq
