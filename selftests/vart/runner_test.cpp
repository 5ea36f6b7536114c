// SPDX-License-Identifier: MIT
// What C++ programs rely on, on generated networks. It links AMD's runner, as the Library does.
#include <atomic>
#include <cmath>
#include <cstring>
#include <fstream>
#include <sstream>
#include <thread>
#include <unistd.h>

#include "rig.hpp"

#include <vart/dpu/vitis_dpu_runner_factory.hpp>
#include <xir/sfm_controller.hpp>
#include <xir/xrt_device_handle.hpp>

static void amds_runner_is_not_loaded()
{
	const Case c(row_of("tiny"));

	EXPECT(runs_right(c, *c.runner));
	EXPECT(mapping(nullptr, "/accelq/vart/libvart-dpu-runner.so") != "");
	EXPECT(mapping(nullptr, "linux-gnu/libvart-dpu-runner") == "");
}

static void attrs_are_answered()
{
	const Case c(row_of("tiny"));

	EXPECT(c.attrs->get_attr<size_t>("__batch__") == 1);
	EXPECT(c.attrs->get_attr<size_t>("__device_id__") == 0);
	EXPECT(c.attrs->has_attr("__device_core_id__"));
	EXPECT(c.runner->get_tensor_format() == vart::Runner::TensorFormat::NHWC);
	EXPECT(runs_right(c, *vart::Runner::create_runner_with_attrs(c.subgraph, nullptr)));
	EXPECT(runs_right(c, *vart::Runner::create_runner(c.subgraph, "run")));
}

static void factory_finds_a_kernel()
{
	using vart::dpu::DpuRunnerFactory;
	const Case c(row_of("two_subgraphs", 1));

	EXPECT(runs_right(c, *DpuRunnerFactory::create_dpu_runner(c.subgraph, nullptr)));
	for (const std::string &kernel : { c.subgraph->get_name(), std::string("net_1") })
		EXPECT(runs_right(c, *DpuRunnerFactory::create_dpu_runner(c.row.path, kernel)));
}

// As DpuTask does it: the addresses are taken once.
static void own_buffers_are_the_dpus_memory(const char *model)
{
	const Case c(row_of(model));
	const Buffers in = c.runner->get_inputs(), out = c.runner->get_outputs();
	const std::vector<int32_t> shape = in[0]->get_tensor()->get_shape();
	const size_t offset = shape[2] * shape[3] + 1;
	int8_t *input = memory_of(in[0]);

	EXPECT(in == c.runner->get_inputs());
	EXPECT(in[0]->get_location() == vart::TensorBuffer::location_t::HOST_PHY);
	EXPECT(in[0]->data({ 0, 1, 0, 1 }) ==
	       std::pair(uint64_t(input + offset), size_of(in[0]) - offset));
	EXPECT(in[0]->data_phy({ 0, 0, 0, 0 }).second == 0);
	EXPECT(mapping(input).find("dmabuf") != std::string::npos);
	EXPECT(mapping(memory_of(out[0])).find("dmabuf") != std::string::npos);

	for (bool blank : { false, true, false }) {
		if (blank)
			memset(input, 0, size_of(in[0]));
		else
			case_input(&c.row, input, size_of(in[0]));
		in[0]->sync_for_write(0, size_of(in[0]));
		c.runner->wait(c.runner->execute_async(in, out).first, -1);
		for (vart::TensorBuffer *buffer : out)
			buffer->sync_for_read(0, size_of(buffer));
		EXPECT(c.right(out) != blank);
	}
}

// What GraphRunner passes: another object, with another tensor, for the same memory.
struct View : HostBuffer {
	explicit View(TensorBuffer *real) : HostBuffer(real->get_tensor(), XINT8), real(real)
	{
	}

	std::pair<uint64_t, size_t> data(const std::vector<int32_t> index) override
	{
		return real->data(index);
	}

	location_t get_location() const override
	{
		return where;
	}

	void sync_for_read(uint64_t, size_t) override
	{
		syncs++;
	}

	void sync_for_write(uint64_t, size_t) override
	{
		syncs++;
	}

	TensorBuffer *real;
	location_t where = real->get_location();
	int syncs = 0;
};

// A copy shows by the sync that goes with it.
static void views_are_not_copied_and_other_runners_buffers_are()
{
	const Case c(row_of("tiny"));
	const auto other = c.another_runner();
	View in(c.runner->get_inputs()[0]), out(c.runner->get_outputs()[0]);

	c.fill({ &in });
	c.runner->execute_async({ &in }, { &out });
	EXPECT(c.right({ &out }) && !in.syncs && !out.syncs);

	memset(memory_of(&out), 0, size_of(&out));
	other->execute_async({ &in }, { &out });
	EXPECT(c.right({ &out }) && in.syncs == 1 && out.syncs == 1);
}

static void input_may_be_reused_at_once_with_no_wait()
{
	const Case c(row_of("eight_outputs"));
	const HostBuffers in(c.runner->get_input_tensors());
	const Tensors outputs = c.runner->get_output_tensors();
	const HostBuffers first(outputs), second(outputs);

	c.fill(in);
	EXPECT(c.runner->execute_async(in, first) == std::pair(1U, 0));
	memset(memory_of(in[0]), 1, size_of(in[0]));
	EXPECT(c.right(first));
	// Buffers are matched by name.
	c.runner->execute_async(in, Buffers(second.rbegin(), second.rend()));
	EXPECT(c.right(first) && !c.right(second));
	EXPECT(!memcmp(memory_of(second[0]), memory_of(c.runner->get_outputs()[0]),
		       size_of(second[0])));
}

// AMD's runner converts with VART's copy_tensor_buffer(), so that is the reference.
static void buffers_convert_as_in_vart(const xir::DataType &type, bool with_fix_point)
{
	const Case c(row_of("eight_outputs"));
	const xir::Tensor *input = c.runner->get_input_tensors()[0];
	const Tensors outputs = c.runner->get_output_tensors();
	const HostBuffers in({ input }, type), out(outputs, type), wanted(outputs, type);
	const float scale = vart::get_input_scale(input);
	const float edges[] = { 127.9F, 128, -128.9F, -129, 3e9F, -3e9F, INFINITY, -INFINITY, NAN };
	const size_t count = input->get_element_num();
	HostBuffer quantized(xir::Tensor::clone(input));

	for (size_t i = 0; i < count; i++) {
		// The edges come at both ends: in a vector, and perhaps after the last.
		const size_t edge = std::min(i, count - 1 - i);
		const float x = edge < std::size(edges) ? edges[edge] : float(i % 2400) / 4 - 300;

		if (type == FLOAT32)
			reinterpret_cast<float *>(memory_of(in[0]))[i] = x / scale;
		else
			memory_of(in[0])[i] = int8_t(i);
	}
	for (const HostBuffers *list : { &in, &out, &wanted })
		for (const auto &buffer : list->owned)
			if (with_fix_point)
				buffer->tensor->set_attr<int>("fix_point", 13);

	c.runner->execute_async(in, out);
	vart::TensorBuffer::copy_tensor_buffer(in[0], &quantized);
	EXPECT(!memcmp(memory_of(c.runner->get_inputs()[0]), memory_of(&quantized), count));
	for (size_t i = 0; i < outputs.size(); i++) {
		vart::TensorBuffer::copy_tensor_buffer(c.runner->get_outputs()[i], wanted[i]);
		EXPECT(out.owned[i]->bytes == wanted.owned[i]->bytes);
	}
}

// Its rows lie apart, as in AMD's BatchTensorBuffer.
struct Batch : HostBuffer {
	Batch(const xir::Tensor *like, int32_t size)
	    : HostBuffer(xir::Tensor::create(like->get_name(), { size, like->get_element_num() },
					     XINT8)),
	      rows(Tensors(size, like))
	{
	}

	std::pair<uint64_t, size_t> data(const std::vector<int32_t> index) override
	{
		return rows.at(index[0])->data({});
	}

	const HostBuffers rows;
};

static void every_row_of_a_batch_runs()
{
	const Case c(row_of("tiny"));
	Batch in(c.runner->get_input_tensors()[0], 4), out(c.runner->get_output_tensors()[0], 3);

	c.fill({ in.rows[0] });
	c.fill({ in.rows[2] });
	c.runner->execute_async({ &in }, { &out });
	EXPECT(c.right({ out.rows[0] }) && !c.right({ out.rows[1] }) && c.right({ out.rows[2] }));
}

static bool refused(const char *why, const std::function<void()> &action)
{
	try {
		action();
	} catch (const std::runtime_error &error) {
		return strstr(error.what(), why);
	}
	return false;
}

static void bad_buffers_are_refused()
{
	const Case c(row_of("tiny"));
	const xir::Tensor *input = c.runner->get_input_tensors()[0];
	const Buffers out = c.runner->get_outputs();
	HostBuffer flat(xir::Tensor::create(input->get_name(), { 1, 7 }, XINT8));
	HostBuffer wide(input, { xir::DataType::XINT, 16 }), small(input, XINT8);
	View physical(c.runner->get_inputs()[0]);
	const auto with = [&](const Buffers &in) {
		return [&, in] { c.runner->execute_async(in, out); };
	};

	small.bytes.resize(3);
	physical.where = vart::TensorBuffer::location_t::DEVICE_0;
	EXPECT(refused("no buffer for tensor 'dpu0_input0'", with({})));
	EXPECT(refused("null", with({ nullptr })));
	EXPECT(refused("wrong list", with(out)));
	EXPECT(refused("is 1x7, not 1x", with({ &flat })));
	EXPECT(refused("holds XINT16", with({ &wide })));
	EXPECT(refused("has only 3 bytes", with({ &small })));
	EXPECT(refused("physical address", with({ &physical })));
	EXPECT(runs_right(c, *c.runner));
}

static void an_input_may_be_left_out_once_it_has_contents()
{
	const auto graph = xir::Graph::deserialize("/mnt/python/models/three_inputs.xmodel");
	const auto runner = vart::Runner::create_runner(dpu_subgraph(*graph, 0), "run");
	const Tensors outputs = runner->get_output_tensors();
	const HostBuffers in(runner->get_input_tensors()), first(outputs), second(outputs);

	memset(memory_of(in[2]), 9, size_of(in[2]));
	EXPECT(refused("no buffer for tensor", [&] { runner->execute_async({ in[0] }, first); }));
	runner->execute_async(in, first);
	runner->execute_async({ in[0] }, second);
	for (size_t i = 0; i < outputs.size(); i++)
		EXPECT(first.owned[i]->bytes == second.owned[i]->bytes);
}

static void bad_subgraphs_are_refused()
{
	const auto with = [](const char *key, const xir::any &value) {
		return [=] {
			const auto graph = xir::Graph::deserialize(row_of("tiny").path);
			const xir::Subgraph *subgraph = dpu_subgraph(*graph, 0);

			const_cast<xir::Subgraph *>(subgraph)->set_attr(key, value);
			vart::Runner::create_runner(subgraph, "run");
		};
	};
	using Weights = std::map<std::string, std::vector<char>>;
	using Sizes = std::map<std::string, int>;

	EXPECT(refused("tiny.B4096.isa1.xmodel: compiled for fingerprint",
		       with("dpu_fingerprint", uint64_t(0x0101000016010200))));
	EXPECT(refused("another DPU family",
		       with("dpu_fingerprint", uint64_t(0x0603000b56011861))));
	EXPECT(refused("wrong type", with("dpu_fingerprint", 1)));
	EXPECT(refused("inside a word", with("mc_code", std::vector<char>(5))));
	EXPECT(refused("has no contents", with("reg_id_to_parameter_value", Weights())));
	EXPECT(refused("part of REG_0: 1 of its",
		       with("reg_id_to_parameter_value", Weights{ { "REG_0", { 1 } } })));
	EXPECT(refused("no region 'REG_9'", with("reg_id_to_size", Sizes{ { "REG_9", 1 } })));
	EXPECT(refused("lies outside", with("reg_id_to_size", Sizes())));
}

// Only the library looks at the length of a layer's code.
static void layers_reach_the_library()
{
	const Case c(row_of("old_layout"));
	const auto order =
		c.subgraph->get_attr<std::vector<std::string>>("children_topological_sort");
	const std::string why = "layer '" + order.back() + "' ends inside a word";

	for (const xir::Subgraph *layer : c.subgraph->get_children())
		if (layer->get_name() == order.back())
			const_cast<xir::Subgraph *>(layer)->set_attr("mc_code",
								     std::vector<char>(5));
	EXPECT(refused(why.c_str(), [&] { c.another_runner(); }));
}

// libaccelq's log has a line for each copy of a model that it loads.
static void runners_share_a_model_only_if_it_is_the_same()
{
	const auto loads = [] {
		std::ifstream log("loads");

		return std::count(std::istreambuf_iterator<char>(log), {}, '\n');
	};

	unlink("loads");
	setenv("ACCELQ_LOG", "loads", 1);
	const Case c(row_of("tiny")), read_again(row_of("tiny"));
	auto weights = c.subgraph->get_attr<std::map<std::string, std::vector<char>>>(
		"reg_id_to_parameter_value");

	EXPECT(runs_right(c, *c.another_runner()) && runs_right(c, *read_again.runner));
	EXPECT(loads() == 1);

	std::fill(weights["REG_0"].begin(), weights["REG_0"].end(), 0);
	const_cast<xir::Subgraph *>(c.subgraph)->set_attr("reg_id_to_parameter_value", weights);
	EXPECT(!runs_right(c, *c.another_runner()) && runs_right(c, *c.runner));
	EXPECT(loads() == 2);
	unsetenv("ACCELQ_LOG");
}

static void runner_outlives_its_graph()
{
	Case c(row_of("tiny"));

	c.graph.reset();
	EXPECT(runs_right(c, *c.runner));
}

static void threads_share_a_runner_and_make_their_own()
{
	const Case c(row_of("tiny"));
	std::vector<std::thread> threads;
	std::atomic<int> wrong(0);

	for (int t = 0; t < 4; t++)
		threads.emplace_back([&, t] {
			const auto own = vart::Runner::create_runner(c.subgraph, "run");
			const HostBuffers blank(own->get_input_tensors());

			for (int i = 0; i < 25; i++) {
				wrong += !runs_right(c, t % 2 ? *own : *c.runner);
				c.runner->execute_async(blank, c.runner->get_outputs());
			}
		});
	for (std::thread &thread : threads)
		thread.join();
	EXPECT(!wrong);
}

static void varts_async_runner_wraps_it()
{
	const Case c(row_of("tiny"));
	const auto attrs = xir::Attrs::create();

	attrs->set_attr<std::string>("interception", "libvart-async-runner.so");
	attrs->set_attr<size_t>("num_of_dpu_runners", 2);
	const auto runner = vart::Runner::create_runner_with_attrs(c.subgraph, attrs.get());
	const HostBuffers in(runner->get_input_tensors()), out(runner->get_output_tensors());

	c.fill(in);
	EXPECT(runner->wait(runner->execute_async(in, out).first, -1) == 0);
	EXPECT(c.right(out));
}

static bool xrt_is_watched;

// It takes the place of XRT's function, with which VART's softmax controller begins.
extern "C" unsigned int xclProbe()
{
	if (xrt_is_watched)
		throw std::runtime_error("XRT was opened");
	return 0;
}

// These are the calls of the Library's softmax() and of get_batch() in its ONNX Runtime samples.
// VART takes the factory whose name comes first, so this one shows when it would turn to XRT.
static void the_librarys_questions_need_no_xrt()
{
	xir::XrtDeviceHandle::registar("", []() -> std::shared_ptr<xir::XrtDeviceHandle> {
		throw std::runtime_error("XRT was opened");
	});
	xrt_is_watched = true;
	const auto softmax = xir::SfmController::get_instance();
	const auto device = xir::XrtDeviceHandle::get_instance();

	EXPECT(!getenv("XLNX_ENABLE_C_SOFTMAX") && !softmax->supported(0.25F, 1000, 1));
	EXPECT(device->get_cu_full_name("", 0).find("DPUCZDX8G") == 0);
	EXPECT(refused("XRT was opened", [&] { device->get_num_of_cus("resize"); }));
	EXPECT(refused("XRT was opened", [&] { softmax->run(nullptr, 0.25F, 0, 0, nullptr); }));
}

// With any argument, only the first test.
int main(int argc, char **)
{
	Tap tap;

	TEST(amds_runner_is_not_loaded());
	if (argc > 1)
		return tap.failed;

	TEST(attrs_are_answered());
	TEST(factory_finds_a_kernel());
	TEST(own_buffers_are_the_dpus_memory("tiny"));
	TEST(own_buffers_are_the_dpus_memory("old_layout"));
	TEST(views_are_not_copied_and_other_runners_buffers_are());
	TEST(input_may_be_reused_at_once_with_no_wait());
	TEST(buffers_convert_as_in_vart(FLOAT32, false));
	TEST(buffers_convert_as_in_vart(FLOAT32, true));
	TEST(buffers_convert_as_in_vart(XINT8, false));
	TEST(buffers_convert_as_in_vart(XINT8, true));
	TEST(every_row_of_a_batch_runs());
	TEST(bad_buffers_are_refused());
	TEST(an_input_may_be_left_out_once_it_has_contents());
	TEST(bad_subgraphs_are_refused());
	TEST(layers_reach_the_library());
	TEST(runners_share_a_model_only_if_it_is_the_same());
	TEST(runner_outlives_its_graph());
	TEST(threads_share_a_runner_and_make_their_own());
	TEST(varts_async_runner_wraps_it());
	TEST(the_librarys_questions_need_no_xrt());
	return tap.finish();
}
