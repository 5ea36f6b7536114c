// SPDX-License-Identifier: MIT
// From XIR's objects to libaccelq's.
#ifndef VART_SUBGRAPH_HPP
#define VART_SUBGRAPH_HPP

#include <memory>
#include <string>
#include <vector>

#include <accelq.h>
#include <xir/graph/graph.hpp>

namespace accelq
{

// An input or output. XIR's getters copy, so what each run needs is kept here.
struct Port {
	std::unique_ptr<xir::Tensor> tensor; // as AMD's runner shows it
	std::string name;
	std::vector<int32_t> shape;
	size_t elements;
};

// What the environment said of a model when its runner was made.
struct Settings {
	unsigned int priority, cores, max_call_us;
	accelq_reservation reservation;
	std::string variables; // These are the values from which the rest was read.
};

// Returns the present values of the variables that libaccelq reads for each model.
std::string variables();

class Subgraph
{
public:
	// @file may be empty. Nothing of @subgraph is needed afterwards.
	Subgraph(const xir::Subgraph *subgraph, const std::string &file);

	// Subgraphs with the same contents and names share a model, and so its reservation. Needs
	// Process::lock. If @wanted is null, the environment decides.
	std::shared_ptr<accelq_model> load(struct Process &process, const Settings *wanted) const;

	// For messages.
	std::string title;
	std::vector<Port> inputs, outputs;

private:
	std::shared_ptr<const class Compiled> compiled;
	std::string names;
};

} // namespace accelq

#endif
