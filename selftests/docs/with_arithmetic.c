// SPDX-License-Identifier: MIT
/* with_arithmetic COMMAND...: the mock DPU computes its results while that command runs. */
#include <err.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "selftests/harness/lib/board.h"

int main(int argc, char **argv)
{
	struct board *board = board_open();
	int status;
	pid_t pid;

	if (!board)
		err(1, "opening the emulated board");
	board_set(board, MOCK_CTL_COMPUTE, 1);
	if (posix_spawnp(&pid, argv[1], NULL, NULL, argv + 1, environ) || wait(&status) < 0)
		errx(1, "cannot run %s", argv[1]);
	board_close(board);
	return !!status;
}
