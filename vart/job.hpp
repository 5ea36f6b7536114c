// SPDX-License-Identifier: MIT
#ifndef VART_JOB_HPP
#define VART_JOB_HPP

#include "buffer.hpp"

namespace accelq
{

// One of a job's inputs or outputs.
struct Slot {
	accelq_tensor *tensor;
	void *shown; // its memory, once the program has that
	bool filled; // an input has been copied to it
};

// A job of libaccelq, with its tensors in the order of the ports.
class Job
{
public:
	// It takes its settings from @wanted, or else from the environment, which
	// the program may have changed since it made the runner.
	Job(const Subgraph &subgraph, const Settings *wanted);

	// Copies the inputs, runs, and copies the outputs. Returns 0 or an error of libaccelq.
	int run(const std::vector<Argument> &in, const std::vector<Argument> &out);

	Settings settings;
	std::vector<Slot> inputs, outputs;

private:
	void announce(uint64_t begin_ns);

	const Subgraph &subgraph;
	std::shared_ptr<accelq_model> model;
	std::unique_ptr<accelq_job, decltype(&accelq_job_free)> job{ nullptr, accelq_job_free };
	// The last two runs took this long from their beginning until the driver had the job.
	uint64_t leads_ns[2] = {};
};

} // namespace accelq

#endif
