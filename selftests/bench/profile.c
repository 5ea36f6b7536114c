// SPDX-License-Identifier: GPL-2.0-only
/* With $PROFILE set to a period in ns, marks what symbolize is to explain. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "bench.h"

void profile_begin(void)
{
	board_set(board, MOCK_CTL_PROFILE, strtoull(getenv("PROFILE") ?: "0", NULL, 10));
}

void profile_end(const char *unit, unsigned int units)
{
	FILE *maps, *profiles;
	char line[PATH_MAX];

	if (!getenv("PROFILE"))
		return;

	board_set(board, MOCK_CTL_PROFILE, 0);
	maps = fopen("/proc/self/maps", "r");
	profiles = fopen("/tmp/profiles", "a");
	if (!maps || !profiles)
		err(1, "recording a profile");
	fprintf(profiles, "title %u %s, %s\n", units, unit, contender->name);
	while (fgets(line, sizeof(line), maps))
		fprintf(profiles, "map %s", line);
	fclose(maps);
	fclose(profiles);
}
