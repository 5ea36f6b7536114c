// SPDX-License-Identifier: MIT
/* on_terminal COLUMNS COMMAND...: run it on a terminal of that width, and print what it wrote. */
#include <err.h>
#include <pty.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	struct winsize size = { .ws_row = 24 };
	int terminal, status;
	char block[4096];
	ssize_t length;
	pid_t pid;

	if (argc < 3)
		errx(2, "usage: on_terminal COLUMNS COMMAND...");
	size.ws_col = strtoul(argv[1], NULL, 10);
	pid = forkpty(&terminal, NULL, NULL, &size);
	if (pid < 0)
		err(1, "forkpty");
	if (!pid) {
		execvp(argv[2], argv + 2);
		err(127, "%s", argv[2]);
	}

	while ((length = read(terminal, block, sizeof(block))) > 0)
		fwrite(block, 1, length, stdout);
	if (waitpid(pid, &status, 0) < 0)
		err(1, "waitpid");
	return !!status;
}
