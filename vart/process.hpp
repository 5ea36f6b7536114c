// SPDX-License-Identifier: MIT
// What a process's runners share. The child of a fork() starts afresh: libaccelq refuses to use
// the parent's objects there, and their locks may be held for ever.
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
	std::map<std::string, std::weak_ptr<const class Compiled>> compiled;
};

} // namespace accelq

#endif
