// SPDX-License-Identifier: MIT
// What the preloaded library, entry.cpp, takes from the one that does the work.
#ifndef VART_PLUGIN_HPP
#define VART_PLUGIN_HPP

#include <string>

namespace vart
{
class Runner;
}

namespace xir
{
class Attrs;
class Graph;
class Subgraph;
} // namespace xir

// Gives the file that a graph was read from, to free(); or NULL.
using FileOf = char *(*)(const xir::Graph *graph);

#pragma GCC visibility push(default)
extern "C" {
// @attrs may be NULL.
vart::Runner *accelq_vart_from_subgraph(const xir::Subgraph *subgraph, xir::Attrs *attrs,
					FileOf file_of);
vart::Runner *accelq_vart_from_file(const std::string &file, const std::string &kernel);
}
#pragma GCC visibility pop

#endif
