// SPDX-License-Identifier: MIT
// What the preloaded library, entry.cpp, takes from the one that does the work.
#ifndef VART_PLUGIN_HPP
#define VART_PLUGIN_HPP

#include <memory>
#include <string>

namespace vart
{
class Runner;
}

namespace xir
{
class Attrs;
class Graph;
class SfmController;
class Subgraph;
class XrtDeviceHandle;
} // namespace xir

// Gives the file that a graph was read from, to free(); or NULL.
using FileOf = char *(*)(const xir::Graph *graph);

template <typename T> using GetInstance = std::shared_ptr<T> (*)();

#pragma GCC visibility push(default)
extern "C" {
// @attrs may be NULL.
vart::Runner *accelq_vart_from_subgraph(const xir::Subgraph *subgraph, xir::Attrs *attrs,
					FileOf file_of);
vart::Runner *accelq_vart_from_file(const std::string &file, const std::string &kernel);
// These set @ours to a stand-in for the object that @theirs gives.
void accelq_vart_softmax(GetInstance<xir::SfmController> theirs,
			 std::shared_ptr<xir::SfmController> &ours);
void accelq_vart_device(GetInstance<xir::XrtDeviceHandle> theirs,
			std::shared_ptr<xir::XrtDeviceHandle> &ours);
}
#pragma GCC visibility pop

#endif
