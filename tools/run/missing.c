// SPDX-License-Identifier: MIT
/*
 * What "accelq run" preloads where the adapter is not installed. It has the name by which VART
 * opens its DPU runner, so that a VART program stops here instead of getting AMD's.
 */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* VART's callers do not look for a null runner. */
void create_runner_with_attrs(void)
{
	fputs("accelq: this program uses VART, but accelq's runner is not installed: " ADAPTER
	      " is missing\n",
	      stderr);
	fflush(NULL);
	_exit(EXIT_FAILURE);
}

void create_runner(void)
{
	create_runner_with_attrs();
}
