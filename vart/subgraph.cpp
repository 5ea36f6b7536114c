// SPDX-License-Identifier: MIT
// The model is made from the subgraph's attributes. Writing the graph out to read it back would
// cost the whole file's time and memory for each of its subgraphs.
#include "subgraph.hpp"

#include <cstdlib>
#include <string_view>

#include <accelq_subgraph.h>

#include "error.hpp"
#include "process.hpp"

namespace accelq
{
namespace
{

using Bytes = std::vector<char>;
template <typename T> using Map = std::map<std::string, T>;

// An attribute, empty if it is missing. XIR's typed getter would copy the weights once more.
template <typename T> class Attr
{
public:
	template <typename Owner>
	Attr(const Owner *owner, const char *key)
	    : value(owner->has_attr(key) ? owner->get_attr(key) : xir::any(T()))
	{
		if (!xir::stdx::any_cast<T>(&value))
			refuse("damaged xmodel: '" + owner->get_name() + "' has a " + key +
			       " of the wrong type");
	}

	const T &operator*() const
	{
		return *xir::stdx::any_cast<T>(&value);
	}

	const T *operator->() const
	{
		return &**this;
	}

private:
	const xir::any value;
};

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
		refuse("tensor '" + port.name + "' is no array of int8");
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

// By contents, because a subgraph's address may be used again while its runners live. A program
// may also set the variables anew for each runner.
std::string key_of(const accelq_subgraph &parts, const std::string &names)
{
	std::string key = names;
	auto add = [&key](const void *data, size_t size) {
		std::string_view bytes(static_cast<const char *>(data), size);

		key += ' ' + std::to_string(std::hash<std::string_view>()(bytes));
	};

	for (const char *variable : { "ACCELQ_PRIORITY", "ACCELQ_CORES", "ACCELQ_CALL_US" })
		key.append(1, '\n').append(getenv(variable) ?: "");
	add(&parts.fingerprint, sizeof(parts.fingerprint));
	add(parts.code, parts.code_size);
	for (size_t i = 0; i < parts.num_regions; i++)
		add(parts.regions[i].data, parts.regions[i].data_size);
	for (size_t i = 0; i < parts.num_inputs + parts.num_outputs; i++) {
		const auto &tensor = i < parts.num_inputs ? parts.inputs[i] :
							    parts.outputs[i - parts.num_inputs];
		const int32_t place[] = { tensor.fix_point, tensor.region, tensor.offset };

		key += tensor.name;
		add(tensor.shape, tensor.num_dims * sizeof(*tensor.shape));
		add(place, sizeof(place));
	}
	return key;
}

// Runs are synchronous, and for those the ioctl is the faster door.
std::shared_ptr<accelq_device> open_device(Process &process)
{
	std::shared_ptr<accelq_device> device = process.device.lock();
	accelq_device_options options = {};
	struct accelq_device_info info;
	accelq_device *opened;

	// The design may have been unloaded and loaded again, while an old runner lives on.
	if (device && !accelq_device_info(device.get(), &info))
		return device;

	options.door = ACCELQ_DOOR_IOCTL;
	if (accelq_open(&options, &opened))
		refuse(accelq_error());
	device.reset(opened, accelq_close);
	process.device = device;
	process.models.clear();
	return device;
}

} // namespace

Subgraph::Subgraph(const xir::Subgraph *subgraph, const std::string &file)
    : title(file.empty() ? subgraph->get_name() : file), subgraph(subgraph),
      names(file + '\n' + subgraph->get_graph()->get_name() + '\n' + subgraph->get_name())
{
	if (!subgraph->has_attr("mc_code") || !subgraph->has_attr("dpu_fingerprint"))
		refuse(title + ": '" + subgraph->get_name() + "' is not compiled for a DPU");

	for (const xir::Tensor *tensor : subgraph->get_sorted_input_tensors())
		inputs.push_back(port_of(subgraph, tensor));
	for (const xir::Tensor *tensor : subgraph->get_sorted_output_tensors())
		outputs.push_back(port_of(subgraph, tensor));
}

std::shared_ptr<accelq_model> Subgraph::load(Process &process) const
{
	const char *types_key = "reg_id_to_context_type_v2";
	const Attr<Map<std::string>> types(
		subgraph, subgraph->has_attr(types_key) ? types_key : "reg_id_to_context_type");
	const Attr<Map<int32_t>> sizes(subgraph, "reg_id_to_size");
	const Attr<Map<Bytes>> weights(subgraph, "reg_id_to_parameter_value");
	const Attr<Bytes> code(subgraph, "mc_code");
	const auto in = describe(inputs), out = describe(outputs);
	std::vector<accelq_subgraph_region> regions;

	for (const auto &[name, size] : *sizes) {
		accelq_subgraph_region region = { name.c_str(), size, nullptr, nullptr, 0 };

		if (auto type = types->find(name); type != types->end())
			region.type = type->second.c_str();
		if (auto data = weights->find(name); data != weights->end()) {
			region.data = data->second.data();
			region.data_size = data->second.size();
		}
		regions.push_back(region);
	}

	const accelq_subgraph parts = { *Attr<uint64_t>(subgraph, "dpu_fingerprint"),
					code->data(),
					code->size(),
					regions.data(),
					regions.size(),
					in.data(),
					in.size(),
					out.data(),
					out.size() };
	const std::string key = key_of(parts, names);
	std::shared_ptr<accelq_device> device = open_device(process);
	std::shared_ptr<accelq_model> model = process.models[key].lock();
	accelq_model_options options = {};
	accelq_model *loaded;

	if (model)
		return model;

	for (auto entry = process.models.begin(); entry != process.models.end();)
		entry = entry->second.expired() ? process.models.erase(entry) : std::next(entry);
	options.name = names.c_str();
	if (accelq_model_load_subgraph(device.get(), &parts, &options, &loaded))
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
