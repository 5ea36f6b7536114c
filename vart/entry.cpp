// SPDX-License-Identifier: MIT
// libvart-dpu-runner.so: the entry points of AMD's library of that name, and the few functions
// of AMD's other libraries that we stand in for.
//
// It is preloaded into every child of a program, shells included, so it needs nothing but libc:
// no exceptions, no operator new, and no call into VART. The first runner loads the rest.
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <memory>
#include <pthread.h>

#include "plugin.hpp"

// AMD's headers include <iostream>, which would bring in libstdc++. So the functions that we stand
// in for are declared here. Their results only pass through, and are never deleted.
struct Keep {
	void operator()(void *) const
	{
	}
};

template <typename T> using Owned = std::unique_ptr<T, Keep>;

class xir::Graph
{
public:
	static Owned<Graph> deserialize(const std::string &file);
	static Owned<Graph> deserialize_from_string(const std::string &bytes);
};

class xir::SfmController
{
public:
	static std::shared_ptr<SfmController> get_instance();
};

class xir::XrtDeviceHandle
{
public:
	static std::shared_ptr<XrtDeviceHandle> get_instance();
};

namespace vart::dpu
{
struct DpuRunnerFactory {
	static Owned<Runner> create_dpu_runner(const xir::Subgraph *subgraph, xir::Attrs *attrs);
	static Owned<Runner> create_dpu_runner(const std::string &file, const std::string &kernel);
};
} // namespace vart::dpu

namespace
{

// The soname answers a program that links AMD's runner, but VART asks dlopen() for the name with
// no version. Our DT_RPATH, which goes before LD_LIBRARY_PATH, leads to the link beside this file,
// and from then on the loader knows this library by that name too.
__attribute__((constructor)) void claim_plugin_name()
{
	if (!dlopen("libvart-dpu-runner.so", RTLD_LAZY | RTLD_NOLOAD))
		dlerror();
}

void *symbol_of(void *library, const char *name)
{
	void *symbol = library ? dlsym(library, name) : nullptr;

	if (!symbol) {
		fprintf(stderr, "accelq: %s\n", dlerror());
		abort();
	}
	return symbol;
}

#define PLUGIN(function)                       \
	reinterpret_cast<decltype(&function)>( \
		symbol_of(dlopen("libaccelq-vart.so", RTLD_NOW), #function))

// XIR does not keep a graph's file name, which is what users know a model by. An entry outlives
// its graph, until another graph is read to that address.
struct Origin {
	Origin *next;
	const xir::Graph *graph;
	char *file;
};

Origin *origins;
pthread_mutex_t origins_lock = PTHREAD_MUTEX_INITIALIZER;

// Returns the link that points at a graph's entry, or the list's end.
Origin **lock_origin(const xir::Graph *graph)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	Origin **link = &origins;

	pthread_once(&once, [] {
		auto unlock = [] { pthread_mutex_unlock(&origins_lock); };

		pthread_atfork([] { pthread_mutex_lock(&origins_lock); }, unlock, unlock);
	});
	pthread_mutex_lock(&origins_lock);
	while (*link && (*link)->graph != graph)
		link = &(*link)->next;
	return link;
}

void set_file(const xir::Graph *graph, const char *file)
{
	Origin **link = lock_origin(graph);

	if (!*link && file)
		*link = static_cast<Origin *>(calloc(1, sizeof(Origin)));
	if (*link) {
		free((*link)->file);
		(*link)->graph = graph;
		(*link)->file = file ? strdup(file) : nullptr;
	}
	pthread_mutex_unlock(&origins_lock);
}

char *file_of(const xir::Graph *graph)
{
	const Origin *origin = *lock_origin(graph);
	char *file = origin && origin->file ? strdup(origin->file) : nullptr;

	pthread_mutex_unlock(&origins_lock);
	return file;
}

// Returns AMD's own function, which has the same symbol as @ours and is in @library.
template <typename Function> Function amds(Function ours, void *caller, const char *library)
{
	Dl_info function = {}, from = {};

	dladdr(reinterpret_cast<void *>(ours), &function);
	void *theirs = dlsym(RTLD_NEXT, function.dli_sname);

	// Python loads AMD's libraries privately, so only its module can see them.
	if (!theirs && dladdr(caller, &from))
		theirs = dlsym(dlopen(from.dli_fname, RTLD_LAZY | RTLD_NOLOAD), function.dli_sname);
	if (!theirs || theirs == reinterpret_cast<void *>(ours))
		theirs = symbol_of(dlopen(library, RTLD_LAZY), function.dli_sname);
	return reinterpret_cast<Function>(theirs);
}

Owned<xir::Graph> read_graph(decltype(&xir::Graph::deserialize) ours, void *caller,
			     const std::string &argument, const char *file)
{
	Owned<xir::Graph> graph = amds(ours, caller, "libxir.so." VART_MAJOR)(argument);

	set_file(graph.get(), file);
	return graph;
}

} // namespace

Owned<xir::Graph> xir::Graph::deserialize(const std::string &file)
{
	return read_graph(deserialize, __builtin_return_address(0), file, file.c_str());
}

Owned<xir::Graph> xir::Graph::deserialize_from_string(const std::string &bytes)
{
	return read_graph(deserialize_from_string, __builtin_return_address(0), bytes, nullptr);
}

std::shared_ptr<xir::SfmController> xir::SfmController::get_instance()
{
	const auto stand_in = PLUGIN(accelq_vart_softmax);
	std::shared_ptr<SfmController> ours;

	stand_in(amds(get_instance, __builtin_return_address(0),
		      "libvart-dpu-controller.so." VART_MAJOR),
		 ours);
	return ours;
}

#ifdef HAVE_XRT_DEVICE_HANDLE
std::shared_ptr<xir::XrtDeviceHandle> xir::XrtDeviceHandle::get_instance()
{
	const auto stand_in = PLUGIN(accelq_vart_device);
	std::shared_ptr<XrtDeviceHandle> ours;

	stand_in(amds(get_instance, __builtin_return_address(0),
		      "libvart-xrt-device-handle.so." VART_MAJOR),
		 ours);
	return ours;
}
#endif

extern "C" vart::Runner *create_runner_with_attrs(const xir::Subgraph *subgraph, xir::Attrs *attrs)
{
	return PLUGIN(accelq_vart_from_subgraph)(subgraph, attrs, file_of);
}

extern "C" vart::Runner *create_runner(const xir::Subgraph *subgraph)
{
	return create_runner_with_attrs(subgraph, nullptr);
}

Owned<vart::Runner> vart::dpu::DpuRunnerFactory::create_dpu_runner(const xir::Subgraph *subgraph,
								   xir::Attrs *attrs)
{
	return Owned<Runner>(create_runner_with_attrs(subgraph, attrs));
}

Owned<vart::Runner> vart::dpu::DpuRunnerFactory::create_dpu_runner(const std::string &file,
								   const std::string &kernel)
{
	return Owned<Runner>(PLUGIN(accelq_vart_from_file)(file, kernel));
}
