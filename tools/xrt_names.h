/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_XRT_NAMES_H
#define TOOLS_XRT_NAMES_H

#include <stdbool.h>
#include <string.h>

/* Whether a kernel of XRT, or KERNEL:INSTANCE, is a DPU core. VART goes by these names too. */
static inline bool names_a_dpu(const char *name)
{
	return !strncmp(name, "DPUCZDX8G", strlen("DPUCZDX8G")) || !strcmp(name, "dpu_xrt_top") ||
	       !strncmp(name, "dpu_xrt_top:", strlen("dpu_xrt_top:"));
}

#endif
