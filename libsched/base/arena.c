// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "libsched/base/arena.h"

#define CHUNK_SIZE ((size_t)64 * 1024)

struct chunk {
	struct chunk *next;
	uint64_t data[];
};

struct arena {
	struct chunk *chunks;
	char *next;
	size_t room; /* at @next */
	size_t allowance; /* for further chunks */
	int error;
};

struct arena *arena_create(size_t limit)
{
	struct arena *arena = calloc(1, sizeof(*arena));

	if (arena)
		arena->allowance = limit;
	return arena;
}

void arena_destroy(struct arena *arena)
{
	while (arena->chunks) {
		struct chunk *chunk = arena->chunks;

		arena->chunks = chunk->next;
		free(chunk);
	}
	free(arena);
}

static void *add_chunk(struct arena *arena, size_t size)
{
	struct chunk *chunk;

	if (size > arena->allowance) {
		arena->error = -EFBIG;
		return NULL;
	}
	chunk = malloc(sizeof(*chunk) + size);
	if (!chunk) {
		arena->error = -ENOMEM;
		return NULL;
	}
	arena->allowance -= size;
	chunk->next = arena->chunks;
	arena->chunks = chunk;
	return chunk->data;
}

void *arena_alloc(struct arena *arena, size_t size)
{
	if (size > CHUNK_SIZE / 8)
		return add_chunk(arena, size);

	size = (size + 7) & ~(size_t)7;
	if (size >= arena->room) {
		char *data = add_chunk(arena, CHUNK_SIZE);

		if (!data)
			return NULL;
		arena->next = data;
		arena->room = CHUNK_SIZE;
	}
	arena->next += size;
	arena->room -= size;
	return arena->next - size;
}

void *arena_array(struct arena *arena, size_t n, size_t size)
{
	size_t total;
	void *data;

	if (__builtin_mul_overflow(n, size, &total))
		total = SIZE_MAX;
	data = arena_alloc(arena, total);
	return data ? memset(data, 0, total) : NULL;
}

void *arena_copy(struct arena *arena, const void *bytes, size_t size)
{
	char *copy = arena_alloc(arena, size + 1);

	if (!copy)
		return NULL;
	copy[size] = '\0';
	return size ? memcpy(copy, bytes, size) : copy;
}

int arena_error(const struct arena *arena)
{
	return arena->error;
}
