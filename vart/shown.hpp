// SPDX-License-Identifier: MIT
#ifndef VART_SHOWN_HPP
#define VART_SHOWN_HPP

#include <cstddef>

namespace accelq
{

// A tensor's memory whose address the program has. While this lives, the child of a fork() gets
// a copy of its own at that address, or it would write into its parent's and its siblings' jobs.
class Shown
{
public:
	Shown(void *memory, size_t size);
	Shown(const Shown &) = delete;
	~Shown();

	void *const memory;
	const size_t size;
};

} // namespace accelq

#endif
