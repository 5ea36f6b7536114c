// SPDX-License-Identifier: GPL-2.0-only
/* accelq-test-banks is board_test_banks() for scripts. */
#include <err.h>

#include "selftests/harness/lib/board.h"

int main(void)
{
	struct board *board = board_open();

	if (!board)
		err(1, "opening the emulated board");
	board_test_banks(board);
	board_close(board);
	return 0;
}
