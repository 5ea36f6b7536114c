// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "libsched/base/error.h"
#include "selftests/harness/fuzz/fuzz.h"

unsigned long fuzz_accepted, fuzz_checked;

__attribute__((destructor)) static void print_counts(void)
{
	fprintf(stderr, "stat::accepted: %lu\nstat::checked: %lu\n", fuzz_accepted, fuzz_checked);
}

void fuzz_fail(const char *why)
{
	fprintf(stderr, "FAILED: %s\n", why);
	abort();
}

void fuzz_check_refusal(int err)
{
	const char *text = error_get();

	FUZZ_ASSERT(err == -ENOEXEC || err == -EFBIG || err == -E2BIG);
	FUZZ_ASSERT(*text);
	for (; *text; text++)
		FUZZ_ASSERT(!iscntrl((unsigned char)*text));
}
