// SPDX-License-Identifier: MIT
#ifndef VART_SHOWN_HPP
#define VART_SHOWN_HPP

#include <cstddef>

namespace accelq
{

// A tensor's memory whose address the program has. The child of a fork() does not inherit a job's
// memory, so while this lives, the child gets a copy at that address, as it was at the fork().
class Shown
{
public:
	Shown(void *memory, size_t size);
	Shown(const Shown &) = delete;
	~Shown();

	void *const memory;
	const size_t size;
};

// Puts a copy in the place of the tensor that is shown at @memory, out of the DPU's reach.
void make_private(const void *memory);

} // namespace accelq

#endif
