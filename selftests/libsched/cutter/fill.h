/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SELFTESTS_CUTTER_FILL_H
#define SELFTESTS_CUTTER_FILL_H

#include "selftests/harness/lib/stream.h"

/*
 * Puts LOADs from region 0 into the empty @stream, of all that the valid @code reads before it has
 * written it, and makes @code wait for them. The two together are valid, and have only one result.
 */
void fill_banks(struct stream *stream, uint32_t *code, size_t n_words);

#endif
