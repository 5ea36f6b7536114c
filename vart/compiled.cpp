// SPDX-License-Identifier: MIT
// The model is made from the subgraph's attributes. Writing the graph out to read it back would
// cost the whole file's time and memory for each of its subgraphs.
#include "compiled.hpp"

#include <string_view>

namespace accelq
{

void add_to_key(std::string &key, const void *data, size_t size)
{
	const std::string_view bytes(static_cast<const char *>(data), size);

	key += ' ' + std::to_string(std::hash<std::string_view>()(bytes));
}

// VART runs a subgraph whatever its order of layers says, so a bad order only loses the layers.
void Compiled::read_layers(const xir::Subgraph *subgraph)
{
	Map<const xir::Subgraph *> unplaced;

	if (order->empty())
		return;
	for (const xir::Subgraph *child : subgraph->get_children())
		if (child->has_attr("mc_code"))
			unplaced[child->get_name()] = child;
	for (const std::string &name : *order) {
		if (const auto layer = unplaced.extract(name)) {
			const Bytes &bytes = *layer_code.emplace_back(layer.mapped(), "mc_code");

			layers.push_back({ name.c_str(), bytes.data(), bytes.size() });
		}
	}
	if (!unplaced.empty())
		layers.clear();
}

Compiled::Compiled(const xir::Subgraph *subgraph)
    : types(subgraph, subgraph->has_attr("reg_id_to_context_type_v2") ?
			      "reg_id_to_context_type_v2" :
			      "reg_id_to_context_type"),
      sizes(subgraph, "reg_id_to_size"), weights(subgraph, "reg_id_to_parameter_value"),
      order(subgraph, "children_topological_sort"),
      fingerprint(*Attr<uint64_t>(subgraph, "dpu_fingerprint")), code(subgraph, "mc_code"),
      key(std::to_string(fingerprint))
{
	add_to_key(key, code->data(), code->size());
	for (const auto &[name, size] : *sizes) {
		accelq_subgraph_region region = { name.c_str(), size, nullptr, nullptr, 0 };

		if (auto type = types->find(name); type != types->end())
			region.type = type->second.c_str();
		if (auto data = weights->find(name); data != weights->end()) {
			region.data = data->second.data();
			region.data_size = data->second.size();
		}
		regions.push_back(region);
		key += ' ' + name + ' ' + std::to_string(size) + (region.type ?: "");
		add_to_key(key, region.data, region.data_size);
	}
	read_layers(subgraph);
	for (const accelq_subgraph_layer &layer : layers)
		add_to_key(key, layer.code, layer.code_size);
}

} // namespace accelq
