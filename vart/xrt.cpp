// SPDX-License-Identifier: MIT
// The Vitis AI Library puts two questions to VART's objects for XRT. Merely making those objects
// loads an xclbin and looks for a DPU in it, which under accelq aborts or disturbs the DPU. These
// stand-ins answer the two questions, and make VART's own object for any other use.
#include <array>
#include <mutex>

#include <xir/sfm_controller.hpp>

#include "plugin.hpp"

#ifdef HAVE_XRT_DEVICE_HANDLE
#include <xir/xrt_device_handle.hpp>
#endif

namespace accelq
{
namespace
{

// VART's own object, which is made at its first use.
template <typename T> class Theirs
{
public:
	explicit Theirs(GetInstance<T> get) : get(get)
	{
	}

	T *operator->() const
	{
		std::lock_guard<std::mutex> guard(lock);

		if (!object)
			object = get();
		return object.get();
	}

	bool made() const
	{
		std::lock_guard<std::mutex> guard(lock);

		return bool(object);
	}

private:
	const GetInstance<T> get;
	mutable std::mutex lock; // guards object
	mutable std::shared_ptr<T> object;
};

class Softmax final : public xir::SfmController
{
public:
	explicit Softmax(GetInstance<SfmController> get) : theirs(get)
	{
	}

	// The Library then uses the CPU, as it does for a design that has no softmax unit.
	bool supported(float, unsigned int, unsigned int) const override
	{
		return false;
	}

	void run(const int8_t *input, float scale, unsigned int classes, unsigned int groups,
		 float *output) override
	{
		theirs->run(input, scale, classes, groups, output);
	}

	void run_xrt_cu(size_t core, uint64_t input, unsigned int classes, unsigned int groups,
			int scale, uint64_t output, uint32_t offset) override
	{
		theirs->run_xrt_cu(core, input, classes, groups, scale, output, offset);
	}

private:
	const Theirs<SfmController> theirs;
};

#ifdef HAVE_XRT_DEVICE_HANDLE

#define FORWARD(function)                                                         \
	auto function(const std::string &kernel, size_t core)                     \
		const->decltype(XrtDeviceHandle::function(kernel, core)) override \
	{                                                                         \
		return theirs->function(kernel, core);                            \
	}

class Device final : public xir::XrtDeviceHandle
{
public:
	explicit Device(GetInstance<XrtDeviceHandle> get) : theirs(get)
	{
	}

	// The ONNX Runtime samples ask only this, to tell the DPU's family and so its batch. A
	// program that walks through the xclbin has counted its compute units first.
	std::string get_cu_full_name(const std::string &kernel, size_t core) const override
	{
		if (kernel.empty() && !core && !theirs.made())
			return "DPUCZDX8G:DPUCZDX8G_1";
		return theirs->get_cu_full_name(kernel, core);
	}

	void *get_handle(const std::string &kernel, size_t core) override
	{
		return theirs->get_handle(kernel, core);
	}

	unsigned int get_num_of_cus(const std::string &kernel) const override
	{
		return theirs->get_num_of_cus(kernel);
	}

	FORWARD(get_cu_index)
	FORWARD(get_ip_index)
	FORWARD(get_cu_mask)
	FORWARD(get_cu_addr)
	FORWARD(get_cu_kernel_name)
	FORWARD(get_instance_name)
	FORWARD(get_device_id)
	FORWARD(get_core_id)
	FORWARD(get_fingerprint)
	FORWARD(get_bank_flags)
	FORWARD(get_uuid)

private:
	const Theirs<XrtDeviceHandle> theirs;
};

#endif

} // namespace
} // namespace accelq

void accelq_vart_softmax(GetInstance<xir::SfmController> theirs,
			 std::shared_ptr<xir::SfmController> &ours)
{
	ours = std::make_shared<accelq::Softmax>(theirs);
}

#ifdef HAVE_XRT_DEVICE_HANDLE
void accelq_vart_device(GetInstance<xir::XrtDeviceHandle> theirs,
			std::shared_ptr<xir::XrtDeviceHandle> &ours)
{
	ours = std::make_shared<accelq::Device>(theirs);
}
#endif
