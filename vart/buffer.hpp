// SPDX-License-Identifier: MIT
// The runner's own tensor buffers, and the copies to and from a caller's.
#ifndef VART_BUFFER_HPP
#define VART_BUFFER_HPP

#include <vart/tensor_buffer.hpp>

#include "subgraph.hpp"

namespace accelq
{

// A job's tensor in place. libaccelq syncs it around each run, so the syncs have nothing to do.
std::unique_ptr<vart::TensorBuffer> make_buffer(const Port &port, void *memory);

[[noreturn]] void refuse_missing(const Port &port);

// A buffer that was passed to execute_async(), checked against the port of its name.
class Argument
{
public:
	Argument(vart::TensorBuffer *buffer, const std::vector<Port> &ports);

	// Points at a row of the batch. At first that is row 0.
	void select(int32_t row);

	// These return 0 or an error of libaccelq.
	int copy_to(accelq_tensor *tensor) const;
	int copy_from(accelq_tensor *tensor) const;

	size_t index; // of the port
	int32_t batch;
	void *memory;
	bool is_float;

private:
	vart::TensorBuffer *buffer;
	const Port *port;
	size_t dims;
};

} // namespace accelq

#endif
