// SPDX-License-Identifier: MIT
/* Finds its runner as VART does. Like the Vitis AI Library, it may also be linked with AMD's. */
#include <dlfcn.h>
#include <err.h>
#include <stdio.h>

#include "standin.h"

int main(void)
{
	void *plugin = dlopen("libvart-dpu-runner.so", RTLD_LAZY | RTLD_GLOBAL);
	const char *(*create_with_attrs)(const char *subgraph, const char *attrs);
	const char *(*create)(const char *subgraph);

	if (!plugin)
		errx(1, "%s", dlerror());
	create = dlsym(plugin, "create_runner");
	create_with_attrs = dlsym(plugin, "create_runner_with_attrs");

	printf("%s", create("a"));
	printf(" %s", create_with_attrs("b", "c"));
#if LINKED
	printf(" softmax %d", softmax_mode());
#endif
	return puts("") < 0;
}
