// SPDX-License-Identifier: MIT
// For test programs that know only VART.
#ifndef SELFTESTS_VART_RIG_HPP
#define SELFTESTS_VART_RIG_HPP

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include <vart/runner_ext.hpp>
#include <xir/graph/graph.hpp>

extern "C" {
#include "selftests/harness/lib/cases.h"
}

#define EXPECT(condition) expect(condition, __LINE__, #condition)
#define TEST(call) tap.test(#call, [] { call; })

using Buffers = std::vector<vart::TensorBuffer *>;
using Tensors = std::vector<const xir::Tensor *>;

const xir::DataType XINT8 = { xir::DataType::XINT, 8 };
const xir::DataType FLOAT32 = { xir::DataType::FLOAT, 32 };

inline void expect(bool holds, int line, const char *text)
{
	if (!holds)
		throw std::logic_error("line " + std::to_string(line) + ": " + text);
}

struct Tap {
	void test(const std::string &name, const std::function<void()> &body)
	{
		try {
			body();
		} catch (const std::exception &error) {
			printf("# %s\nnot ", error.what());
			failed = true;
		}
		printf("ok %d %s\n", ++count, name.c_str());
		fflush(stdout);
	}

	int finish() const
	{
		printf("1..%d\n", count);
		return failed || !count;
	}

	int count = 0;
	bool failed = false;
};

inline const xir::Subgraph *dpu_subgraph(const xir::Graph &graph, unsigned int index)
{
	for (const xir::Subgraph *child : graph.get_root_subgraph()->children_topological_sort())
		if (child->get_attr<std::string>("device") == "DPU" && !index--)
			return child;
	throw std::logic_error("no such DPU subgraph");
}

// A caller's buffer, as in AMD's examples: its tensor has a name and a shape, and no attributes.
class HostBuffer : public vart::TensorBuffer
{
public:
	HostBuffer(const xir::Tensor *like, const xir::DataType &type)
	    : HostBuffer(xir::Tensor::create(like->get_name(), like->get_shape(), type))
	{
	}

	explicit HostBuffer(std::unique_ptr<xir::Tensor> made)
	    : TensorBuffer(made.get()), tensor(std::move(made)), bytes(tensor->get_data_size())
	{
	}

	std::pair<uint64_t, size_t> data(const std::vector<int32_t>) override
	{
		return { reinterpret_cast<uintptr_t>(bytes.data()), bytes.size() };
	}

	const std::unique_ptr<xir::Tensor> tensor;
	std::vector<int8_t> bytes;
};

// A buffer for each tensor.
struct HostBuffers : Buffers {
	explicit HostBuffers(const Tensors &tensors, const xir::DataType &type = XINT8)
	{
		for (const xir::Tensor *tensor : tensors) {
			owned.push_back(std::make_unique<HostBuffer>(tensor, type));
			push_back(owned.back().get());
		}
	}

	std::vector<std::unique_ptr<HostBuffer>> owned;
};

inline int8_t *memory_of(vart::TensorBuffer *buffer)
{
	const std::vector<int32_t> origin(buffer->get_tensor()->get_shape().size());

	return reinterpret_cast<int8_t *>(buffer->data(origin).first);
}

inline size_t size_of(vart::TensorBuffer *buffer)
{
	return buffer->get_tensor()->get_data_size();
}

// A row of cases.tsv, and a runner for it.
struct Case {
	explicit Case(const model_case &row)
	    : row(row), graph(xir::Graph::deserialize(row.path)),
	      subgraph(dpu_subgraph(*graph, row.subgraph)), runner(another_runner())
	{
	}

	std::unique_ptr<vart::RunnerExt> another_runner() const
	{
		return vart::RunnerExt::create_runner(subgraph, attrs.get());
	}

	void fill(const Buffers &inputs) const
	{
		case_input(&row, memory_of(inputs[0]), size_of(inputs[0]));
	}

	// The references are numbered by address, and VART's outputs by name.
	bool right(const Buffers &outputs) const
	{
		const Tensors tensors = runner->get_output_tensors();
		const auto place = [](const xir::Tensor *t) {
			return std::pair(t->get_attr<int>("reg_id"), t->get_attr<int>("ddr_addr"));
		};

		EXPECT(outputs.size() == row.outputs);
		for (size_t i = 0; i < outputs.size(); i++) {
			const auto before = [&](auto *t) { return place(t) < place(tensors[i]); };

			if (!case_output_matches(
				    &row, std::count_if(tensors.begin(), tensors.end(), before),
				    memory_of(outputs[i]), size_of(outputs[i])))
				return false;
		}
		return true;
	}

	const model_case &row;
	const std::unique_ptr<xir::Attrs> attrs = xir::Attrs::create();
	std::unique_ptr<xir::Graph> graph;
	const xir::Subgraph *subgraph;
	const std::unique_ptr<vart::RunnerExt> runner;
};

inline const model_case &row_of(const std::string &name, unsigned int subgraph = 0)
{
	static model_case *rows;
	static const size_t count = cases_load(&rows);

	for (size_t i = 0; i < count; i++)
		if (rows[i].name == name + ".B4096.isa1" && rows[i].subgraph == subgraph)
			return rows[i];
	throw std::logic_error("cases.tsv has no " + name);
}

// The line of /proc/self/maps that holds an address, or else that has a text.
inline std::string mapping(const void *address, const char *text = nullptr)
{
	std::ifstream maps("/proc/self/maps");
	std::string line;

	while (std::getline(maps, line)) {
		char *end;
		const uintptr_t first = strtoull(line.c_str(), &end, 16), at = uintptr_t(address);

		if (text ? strstr(end, text) != nullptr :
			   first <= at && at < strtoull(end + 1, nullptr, 16))
			return line;
	}
	return "";
}

inline bool runs_right(const Case &c, vart::Runner &runner)
{
	const HostBuffers in(runner.get_input_tensors()), out(runner.get_output_tensors());

	c.fill(in);
	runner.execute_async(in, out);
	return c.right(out);
}

#endif
