// SPDX-License-Identifier: MIT
#include "shown.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <mutex>
#include <pthread.h>
#include <set>
#include <sys/mman.h>
#include <unistd.h>
#include <vector>

#include "error.hpp"

namespace accelq
{
namespace
{

// A copy of the pages that hold a tensor. They are whole, as they may hold other tensors too.
class Copy
{
public:
	explicit Copy(const Shown *shown)
	{
		const size_t page = getpagesize();
		const size_t skipped = reinterpret_cast<uintptr_t>(shown->memory) % page;

		home = static_cast<char *>(shown->memory) - skipped;
		size = (skipped + shown->size + page - 1) / page * page;
		pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
			     0);
		if (pages != MAP_FAILED)
			memcpy(pages, home, size);
	}

	void move_home() const
	{
		if (pages == MAP_FAILED ||
		    mremap(pages, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, home) == MAP_FAILED)
			die("there is not enough memory for a copy of a tensor");
	}

	void drop() const
	{
		if (pages != MAP_FAILED)
			munmap(pages, size);
	}

private:
	void *home, *pages;
	size_t size;
};

struct Registry {
	std::mutex lock; // guards the rest, and is held across a fork()
	std::set<const Shown *> all; // those that are still a job's memory
	std::vector<Copy> for_child;
};

// Never destroyed, as a program's own static runners may outlive ours.
Registry &registry = *new Registry;

void prepare_fork()
{
	registry.lock.lock();
	for (const Shown *shown : registry.all)
		registry.for_child.emplace_back(shown);
}

void resume_parent()
{
	for (const Copy &copy : registry.for_child)
		copy.drop();
	registry.for_child.clear();
	registry.lock.unlock();
}

void enter_child()
{
	for (const Copy &copy : registry.for_child)
		copy.move_home();
	registry.for_child.clear();
	registry.all.clear();
	registry.lock.unlock();
}

__attribute__((constructor)) void watch_forks()
{
	pthread_atfork(prepare_fork, resume_parent, enter_child);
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

void make_private(const void *memory)
{
	std::lock_guard<std::mutex> guard(registry.lock);
	const auto found = std::find_if(registry.all.begin(), registry.all.end(),
					[memory](const Shown *s) { return s->memory == memory; });

	if (found != registry.all.end()) {
		Copy(*found).move_home();
		registry.all.erase(found);
	}
}

} // namespace accelq
