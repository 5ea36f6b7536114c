// SPDX-License-Identifier: GPL-2.0-only
/*
 * Runs a command with the mock's arithmetic off. Had it been off at boot, the driver's test of
 * the banks would have failed, and every model would be cut as for a core that loses them.
 */
#include <err.h>
#include <unistd.h>

#include "selftests/lib/board.h"

int main(int argc, char **argv)
{
	struct board *board = board_open();

	if (argc < 2 || !board)
		errx(125, "usage, on the emulated board: no_compute COMMAND...");
	board_set(board, MOCK_CTL_COMPUTE, 0);
	execvp(argv[1], argv + 1);
	err(127, "%s", argv[1]);
}
