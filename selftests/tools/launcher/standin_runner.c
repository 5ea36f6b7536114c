// SPDX-License-Identifier: MIT
/* A DPU runner whose "runners" tell who made them, and from what. */
#include <stdio.h>

#include "standin.h"

#if defined(AMD)
/* As in the Vitis AI Library, where any other value than 0 turns off its fastest softmax. */
int GLOBAL_ENABLE_C_SOFTMAX;

int softmax_mode(void)
{
	return GLOBAL_ENABLE_C_SOFTMAX;
}
#elif defined(NEEDY)
int (*needed)(void) = softmax_mode;
#endif

static const char *describe(const char *subgraph, const char *attrs)
{
	static char runner[64];

	snprintf(runner, sizeof(runner), NAME "(%s%s)", subgraph, attrs);
	return runner;
}

const char *create_runner(const char *subgraph)
{
	return describe(subgraph, "");
}

const char *create_runner_with_attrs(const char *subgraph, const char *attrs)
{
	return describe(subgraph, attrs);
}
