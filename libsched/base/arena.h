/* SPDX-License-Identifier: MIT */
/* Many allocations that end together, under one limit on their total. */
#ifndef LIBSCHED_BASE_ARENA_H
#define LIBSCHED_BASE_ARENA_H

#include <stddef.h>

struct arena;

struct arena *arena_create(size_t limit);
void arena_destroy(struct arena *arena);

/* Memory aligned for any scalar up to 64 bits, or NULL. Only arena_array() zeroes it. */
void *arena_alloc(struct arena *arena, size_t size);
void *arena_array(struct arena *arena, size_t n, size_t size);
/* Returns a copy with a NUL after it, or NULL. */
void *arena_copy(struct arena *arena, const void *bytes, size_t size);

/* Why an allocation failed: -EFBIG at the limit, or -ENOMEM. 0 if none has. */
int arena_error(const struct arena *arena);

#endif
