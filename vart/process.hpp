// SPDX-License-Identifier: MIT
// What a process's runners share. The child of a fork() starts afresh: the parent's objects are
// the parent's to use and to release, and their locks may be held for ever.
#ifndef VART_PROCESS_HPP
#define VART_PROCESS_HPP

#include <map>
#include <memory>
#include <mutex>
#include <pthread.h>
#include <string>

#include <accelq.h>

namespace accelq
{

struct Process {
	// Never destroyed, as a program's own static runners may outlive ours.
	static Process &current()
	{
		static Process *process = [] {
			pthread_atfork(nullptr, nullptr, [] { process = new Process; });
			return new Process;
		}();

		return *process;
	}

	std::mutex lock; // guards the rest
	std::weak_ptr<accelq_device> device;
	std::map<std::string, std::weak_ptr<accelq_model>> models;
};

} // namespace accelq

#endif
