// SPDX-License-Identifier: MIT
#include "job.hpp"

#include <cerrno>

#include "error.hpp"
#include "process.hpp"

namespace accelq
{
namespace
{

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

	model = subgraph.load(process, wanted ? wanted->max_call_us : 0);
	const std::shared_ptr<accelq_device> device = process.device.lock();
	const struct accelq_model_info *info = accelq_model_info(model.get());
	accelq_queue *queue = nullptr;
	accelq_job *made = nullptr;
	int err = 0;

	guard.unlock();
	settings = wanted ? *wanted : Settings{ info->priority, info->cores, info->max_call_us };
	if (settings.priority != info->priority || settings.cores != info->cores) {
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

int Job::run(const std::vector<Argument> &in, const std::vector<Argument> &out)
{
	if (const int err = copy(in, inputs, &Argument::copy_to))
		return err;

	// As in VART, an input that is left out keeps its contents. It must have some.
	for (size_t i = 0; i < inputs.size(); i++)
		if (!inputs[i].filled && !inputs[i].shown)
			refuse_missing(subgraph.inputs[i]);
	return accelq_job_run(job.get()) ?: copy(out, outputs, &Argument::copy_from);
}

} // namespace accelq
