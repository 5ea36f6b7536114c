// SPDX-License-Identifier: MIT
#include "buffer.hpp"

#include <cerrno>
#include <cmath>
#include <mutex>
#include <numeric>

#include <accelq_convert.h>

#include "error.hpp"
#include "shown.hpp"

namespace accelq
{
namespace
{

using Location = vart::TensorBuffer::location_t;

class Buffer : public vart::TensorBufferExt
{
public:
	Buffer(const Port &port, void *memory)
	    : TensorBufferExt(port.tensor.get()), port(port), shown(memory, port.elements)
	{
	}

	std::pair<uint64_t, size_t> data(const std::vector<int32_t> index) override
	{
		size_t offset = 0;

		for (size_t d = 0; d < port.shape.size(); d++)
			offset = offset * port.shape[d] + (d < index.size() ? index[d] : 0);
		if (offset > port.elements)
			refuse("an index lies outside tensor '" + port.name + "'");
		return { reinterpret_cast<uintptr_t>(shown.memory) + offset,
			 port.elements - offset };
	}

	// GraphRunner then makes the CPU's operators work in this memory, rather than copy it.
	Location get_location() const override
	{
		return Location::HOST_PHY;
	}

	// The driver tells no address. This is VART's answer for a buffer that has none.
	std::pair<uint64_t, size_t> data_phy(const std::vector<int32_t>) override
	{
		static std::once_flag warned;

		std::call_once(
			warned, warn,
			"data_phy() returns 0, because accelq does not reveal the physical addresses of tensors");
		return { 0, 0 };
	}

	vart::XclBo get_xcl_bo(int) const override
	{
		return { nullptr, 0 };
	}

	// VART's own would call data_phy().
	std::string to_string() const override
	{
		return "TensorBuffer{tensor=" + tensor_->to_string() + ",location=HOST_PHY}";
	}

private:
	const Port &port;
	const Shown shown;
};

std::string text_of(const std::vector<int32_t> &shape)
{
	std::string text;

	for (int32_t size : shape)
		text += (text.empty() ? "" : "x") + std::to_string(size);
	return text;
}

std::string buffer_for(const std::string &name)
{
	return "the buffer for tensor '" + name + "' ";
}

// VART truncates, and lets a value that is out of range wrap, where libaccelq would saturate.
void quantize(int8_t *__restrict to, const float *__restrict from, size_t count, float scale)
{
	for (size_t i = 0; i < count; i++)
		to[i] = static_cast<int8_t>(static_cast<int32_t>(from[i] * scale));
}

} // namespace

std::unique_ptr<vart::TensorBuffer> make_buffer(const Port &port, void *memory)
{
	return std::make_unique<Buffer>(port, memory);
}

void refuse_missing(const Port &port)
{
	refuse("execute_async() got no buffer for tensor '" + port.name + "'");
}

// As in VART, a caller's fix_point does not count, and nor does the shape of a row.
Argument::Argument(vart::TensorBuffer *buffer, const std::vector<Port> &ports) : buffer(buffer)
{
	if (!buffer)
		refuse("execute_async() got a null tensor buffer");

	const xir::Tensor *tensor = buffer->get_tensor();
	const std::string name = tensor->get_name();
	const std::vector<int32_t> shape = tensor->get_shape();
	const xir::DataType type = tensor->get_data_type();
	const auto found = std::find_if(ports.begin(), ports.end(),
					[&name](const Port &p) { return p.name == name; });
	const auto its = [&name] { return buffer_for(name); };

	if (found == ports.end())
		refuse(its() + "is in the wrong list, or belongs to another model");
	port = &*found;
	if (shape.empty() || shape[0] < 1 ||
	    std::accumulate(shape.begin() + 1, shape.end(), size_t(1), std::multiplies<>()) !=
		    port->elements)
		refuse(its() + "is " + text_of(shape) + ", not " + text_of(port->shape));

	// VART reads 32 bits whatever a float's width says, so a program may get by with 4.
	is_float =
		type.type == xir::DataType::FLOAT && type.bit_width != 16 && type.bit_width != 64;
	if (!is_float && (type.type != xir::DataType::XINT || type.bit_width != 8))
		refuse(its() + "holds " + type.to_string() + ", not XINT8 or FLOAT32");
	if (is_float && !port->tensor->has_attr("fix_point"))
		refuse(its() + "holds floats, but the model gives no fix_point");
	if (buffer->get_location() > Location::HOST_PHY)
		refuse(its() + "is known only by its physical address, which is not supported");

	index = found - ports.begin();
	batch = shape[0];
	dims = shape.size();
	select(0);
}

void Argument::select(int32_t row)
{
	std::vector<int32_t> origin(dims);

	origin[0] = row;
	const auto [address, size] = buffer->data(origin);

	memory = reinterpret_cast<void *>(address);
	if (!memory || size < port->elements * (is_float ? sizeof(float) : 1))
		refuse(buffer_for(port->name) + "has only " + std::to_string(memory ? size : 0) +
		       " bytes");
}

// A buffer of another device or runner expects the DPU to use its memory, and not the CPU.
int Argument::copy_to(accelq_tensor *tensor) const
{
	const size_t elements = port->elements;

	if (buffer->get_location() == Location::HOST_PHY)
		buffer->sync_for_read(0, elements * (is_float ? sizeof(float) : 1));
	if (!is_float)
		return accelq_tensor_write(tensor, memory, elements);

	auto *to = static_cast<int8_t *>(accelq_tensor_data(tensor));

	if (!to)
		return -EIO;
	quantize(to, static_cast<float *>(memory), elements,
		 std::ldexp(1.0F, accelq_tensor_info(tensor)->fix_point));
	return 0;
}

int Argument::copy_from(accelq_tensor *tensor) const
{
	const size_t elements = port->elements;
	int err = is_float ?
			  accelq_tensor_dequantize(tensor, static_cast<float *>(memory), elements) :
			  accelq_tensor_read(tensor, memory, elements);

	if (buffer->get_location() == Location::HOST_PHY)
		buffer->sync_for_write(0, elements * (is_float ? sizeof(float) : 1));
	return err;
}

} // namespace accelq
