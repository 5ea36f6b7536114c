// SPDX-License-Identifier: MIT
#ifndef VART_COMPILED_HPP
#define VART_COMPILED_HPP

#include <list>
#include <map>
#include <string>
#include <vector>

#include <accelq_subgraph.h>

#include "attr.hpp"

namespace accelq
{

// A copy of a DPU subgraph's code and weights. The child of a fork() loads the model again, and so
// does a runner whose device has come back, and by then the program may have freed the graph.
class Compiled
{
	using Bytes = std::vector<char>;
	template <typename T> using Map = std::map<std::string, T>;

	const Attr<Map<std::string>> types;
	const Attr<Map<int32_t>> sizes;
	const Attr<Map<Bytes>> weights;
	const Attr<std::vector<std::string>> order;
	std::list<Attr<Bytes>> layer_code;

	void read_layers(const xir::Subgraph *subgraph);

public:
	explicit Compiled(const xir::Subgraph *subgraph);
	Compiled(const Compiled &) = delete;

	const uint64_t fingerprint;
	const Attr<Bytes> code;
	std::vector<accelq_subgraph_region> regions;
	std::vector<accelq_subgraph_layer> layers;
	// It is made from the contents, because a subgraph's address may be used again.
	std::string key;
};

// Adds the hash of some bytes to a key.
void add_to_key(std::string &key, const void *data, size_t size);

} // namespace accelq

#endif
