// SPDX-License-Identifier: MIT
#include "subgraph.hpp"

#include <cstdlib>

#include "compiled.hpp"
#include "device.hpp"

namespace accelq
{
namespace
{

// The tensor on the DPU's side of an upload or download, which alone has an address.
const xir::Tensor *inner_of(const xir::Subgraph *subgraph, const xir::Tensor *outer)
{
	const xir::Op *producer = outer->get_producer();
	std::vector<const xir::Tensor *> found;

	if (!subgraph->has_op(producer)) {
		for (const xir::Op *op : producer->get_fanout_ops())
			if (subgraph->has_op(op))
				found.push_back(op->get_output_tensor());
	} else if (producer->get_type() == "download") {
		found = producer->get_input_tensors();
	} else {
		found = { outer };
	}
	if (found.size() != 1 || !found[0]->has_attr("reg_id") || !found[0]->has_attr("ddr_addr"))
		refuse("damaged xmodel: tensor '" + outer->get_name() + "' has no address");
	return found[0];
}

// As in AMD's runner, the first dimension is the DPU's batch, which is 1 in this family.
Port port_of(const xir::Subgraph *subgraph, const xir::Tensor *outer)
{
	const xir::Tensor *inner = inner_of(subgraph, outer);
	const Attr<std::vector<int32_t>> strides(inner, "stride");
	Port port = { nullptr, outer->get_name(), outer->get_shape(), 1 };

	if (port.shape.empty() || outer->get_data_type().bit_width != 8)
		refuse("tensor '" + port.name + "' is not an array of int8");
	port.shape[0] = 1;
	for (size_t d = port.shape.size(); --d;) {
		if (strides->size() == port.shape.size() && port.shape[d] > 1 &&
		    size_t((*strides)[d]) != port.elements)
			refuse("tensor '" + port.name + "' has gaps, which VART cannot describe");
		port.elements *= port.shape[d];
	}

	port.tensor = xir::Tensor::create(port.name, port.shape, outer->get_data_type());
	port.tensor->set_attrs(outer->get_attrs());
	for (const char *key : { "reg_id", "ddr_addr", "location" })
		port.tensor->set_attr<int>(key, *Attr<int>(inner, key));
	return port;
}

std::vector<accelq_subgraph_tensor> describe(const std::vector<Port> &ports)
{
	std::vector<accelq_subgraph_tensor> tensors;

	for (const Port &port : ports) {
		const xir::Tensor *tensor = port.tensor.get();

		tensors.push_back({ port.name.c_str(), port.shape.size(), port.shape.data(),
				    nullptr, *Attr<int>(tensor, "fix_point"),
				    *Attr<int>(tensor, "reg_id"), *Attr<int>(tensor, "ddr_addr") });
	}
	return tensors;
}

std::string key_of(const Compiled &compiled, const accelq_subgraph &parts, const std::string &names)
{
	std::string key = names + '\n' + compiled.key;

	for (size_t i = 0; i < parts.num_inputs + parts.num_outputs; i++) {
		const auto &tensor = i < parts.num_inputs ? parts.inputs[i] :
							    parts.outputs[i - parts.num_inputs];
		const int32_t place[] = { tensor.fix_point, tensor.region, tensor.offset };

		key += tensor.name;
		add_to_key(key, tensor.shape, tensor.num_dims * sizeof(*tensor.shape));
		add_to_key(key, place, sizeof(place));
	}
	return key;
}

template <typename Map> void forget_expired(Map &map)
{
	for (auto entry = map.begin(); entry != map.end();)
		entry = entry->second.expired() ? map.erase(entry) : std::next(entry);
}

// Runners of the same code and weights keep one copy between them.
std::shared_ptr<const Compiled> share(const std::shared_ptr<const Compiled> &fresh)
{
	Process &process = Process::current();
	std::lock_guard<std::mutex> guard(process.lock);

	if (auto kept = process.compiled[fresh->key].lock())
		return kept;
	forget_expired(process.compiled);
	process.compiled[fresh->key] = fresh;
	return fresh;
}

} // namespace

std::string variables()
{
	std::string values;

	for (const char *variable :
	     { "ACCELQ_PRIORITY", "ACCELQ_CORES", "ACCELQ_CALL_US", "ACCELQ_PERIOD_US",
	       "ACCELQ_DEADLINE_US", "ACCELQ_BUDGET_US" })
		values.append(1, '\n').append(getenv(variable) ?: "");
	return values;
}

Subgraph::Subgraph(const xir::Subgraph *subgraph, const std::string &file)
    : title(file.empty() ? subgraph->get_name() : file),
      names(file + '\n' + subgraph->get_graph()->get_name() + '\n' + subgraph->get_name())
{
	if (!subgraph->has_attr("mc_code") || !subgraph->has_attr("dpu_fingerprint"))
		refuse(title + ": '" + subgraph->get_name() + "' is not compiled for a DPU");

	for (const xir::Tensor *tensor : subgraph->get_sorted_input_tensors())
		inputs.push_back(port_of(subgraph, tensor));
	for (const xir::Tensor *tensor : subgraph->get_sorted_output_tensors())
		outputs.push_back(port_of(subgraph, tensor));
	compiled = share(std::make_shared<Compiled>(subgraph));
}

std::shared_ptr<accelq_model> Subgraph::load(Process &process, const Settings *wanted) const
{
	const auto in = describe(inputs), out = describe(outputs);
	const accelq_subgraph parts = { compiled->fingerprint,
					compiled->code->data(),
					compiled->code->size(),
					compiled->regions.data(),
					compiled->regions.size(),
					in.data(),
					in.size(),
					out.data(),
					out.size() };
	// A program may set the variables anew for each runner.
	std::string key =
		key_of(*compiled, parts, names) + (wanted ? wanted->variables : variables());
	std::shared_ptr<accelq_device> device = open_device(process);
	std::shared_ptr<accelq_model> model = process.models[key].lock();
	accelq_model_options options = {};
	accelq_model *loaded;

	// A model that is loaded under other variables than its own is not one for new runners.
	if (!model && wanted && wanted->variables != variables()) {
		key += variables();
		model = process.models[key].lock();
		options.max_call_us = wanted->max_call_us;
		options.reservation = wanted->reservation;
	}
	if (model)
		return model;

	forget_expired(process.models);
	options.name = names.c_str();
	if (accelq_model_load_subgraph_layers(device.get(), &parts, compiled->layers.data(),
					      compiled->layers.size(), &options, &loaded))
		refuse(title + ": " + accelq_error());
	// A deleter lives as long as the weak pointers do, so it lets go of the device itself.
	model.reset(loaded, [device](accelq_model *last) mutable {
		accelq_model_free(last);
		device.reset();
	});
	process.models[key] = model;
	return model;
}

} // namespace accelq
