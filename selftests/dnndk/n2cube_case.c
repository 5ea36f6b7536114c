// SPDX-License-Identifier: MIT
/* n2cube_case KERNEL EXPECTED-PREFIX INPUT-NODE OUTPUT-NODE...: runs a row of DNNDK's cases.tsv. */
#include <dnndk/dnndk.h>
#include <err.h>

#include "selftests/harness/lib/cases.h"

int main(int argc, char **argv)
{
	struct model_case row = {};
	DPUTask *task;

	if (argc < 5)
		errx(2, "usage: n2cube_case KERNEL EXPECTED-PREFIX INPUT-NODE OUTPUT-NODE...");

	row.expected = argv[2];
	dpuOpen();
	task = dpuCreateTask(dpuLoadKernel(argv[1]), T_MODE_NORMAL);
	case_input(&row, dpuGetInputTensorAddress(task, argv[3], 0),
		   dpuGetInputTensorSize(task, argv[3], 0));

	/* The kernel's own code would have overwritten the input before the second run. */
	for (int run = 1; run <= 2; run++) {
		dpuRunTask(task);
		for (int k = 0; k < argc - 4; k++)
			if (!case_output_matches(&row, k,
						 dpuGetOutputTensorAddress(task, argv[4 + k], 0),
						 dpuGetOutputTensorSize(task, argv[4 + k], 0)))
				errx(1, "output %s of run %d is wrong", argv[4 + k], run);
	}
	return 0;
}
