// SPDX-License-Identifier: MIT
#include "shown.hpp"

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <pthread.h>
#include <set>
#include <sys/mman.h>
#include <unistd.h>

#include "error.hpp"

namespace accelq
{
namespace
{

struct Registry {
	std::mutex lock; // guards all, and is held across a fork()
	std::set<const Shown *> all;
};

void make_private(const Shown *shown)
{
	const size_t skipped = reinterpret_cast<uintptr_t>(shown->memory) % getpagesize();
	const size_t size = skipped + shown->size, page = getpagesize();
	char *start = static_cast<char *>(shown->memory) - skipped;
	void *copy =
		mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	// Whole pages, as they may hold other tensors too.
	if (copy == MAP_FAILED ||
	    mremap(memcpy(copy, start, (size + page - 1) / page * page), size, size,
		   MREMAP_MAYMOVE | MREMAP_FIXED, start) == MAP_FAILED) {
		warn("no memory to copy a tensor for the child of a fork()");
		abort();
	}
}

// Never destroyed, as a program's own static runners may outlive ours.
Registry &registry = *new Registry;

void enter_child()
{
	for (const Shown *shown : registry.all)
		make_private(shown);
	registry.all.clear();
	registry.lock.unlock();
}

__attribute__((constructor)) void watch_forks()
{
	pthread_atfork([] { registry.lock.lock(); }, [] { registry.lock.unlock(); }, enter_child);
}

} // namespace

Shown::Shown(void *memory, size_t size) : memory(memory), size(size)
{
	std::lock_guard<std::mutex> guard(registry.lock);

	registry.all.insert(this);
}

Shown::~Shown()
{
	std::lock_guard<std::mutex> guard(registry.lock);

	registry.all.erase(this);
}

} // namespace accelq
