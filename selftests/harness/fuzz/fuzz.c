// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "libsched/base/error.h"
#include "selftests/harness/fuzz/fuzz.h"
#include "selftests/harness/lib/random.h"

unsigned long fuzz_accepted, fuzz_checked;

static uint8_t kept[1 << 16];
static size_t kept_size;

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

void fuzz_keep(const uint8_t *data, size_t size)
{
	if (size <= sizeof(kept))
		memcpy(kept, data, kept_size = size);
}

size_t fuzz_recall(uint64_t *random, uint8_t *data, size_t size, size_t max_size)
{
	if (kept_size && kept_size <= max_size && random_one_in(random, 3))
		memcpy(data, kept, size = kept_size);
	return size;
}
