// SPDX-License-Identifier: MIT
#ifndef VART_DEVICE_HPP
#define VART_DEVICE_HPP

#include "process.hpp"

namespace accelq
{

// Returns the process's device, which is opened anew if it has gone. Needs Process::lock.
std::shared_ptr<accelq_device> open_device(Process &process);

// Waits some seconds for one of @cores, where 0 means all, to take jobs. Returns whether one does.
bool await_core(unsigned int cores);

} // namespace accelq

#endif
