// SPDX-License-Identifier: GPL-2.0-only
/*
 * The worst write-back cache: it holds all of RAM, and neither writes back nor evicts a line unless
 * it is told to. The guest's own RAM stands for the cache, and the DPU gets a second copy.
 *
 * QEMU does not report the CPU's stores, so a line counts as dirty when it differs from a third
 * copy, which is taken at each sync. That would miss a store of the value that a stale byte already
 * has. So a byte that the DPU changes turns to rubbish for the CPU, which is no worse than stale.
 */
#include "selftests/mock/qemu/dpu.h"

#define LINE 64

struct cache {
	uint8_t *cpu, *memory, *synced;
};

struct cache *cache_new(uint8_t *cpu, size_t size)
{
	struct cache *cache = g_new(struct cache, 1);

	*cache = (struct cache){ cpu, g_malloc0(size), g_malloc0(size) };
	return cache;
}

void cache_free(struct cache *cache)
{
	g_free(cache->memory);
	g_free(cache->synced);
	g_free(cache);
}

uint8_t *cache_memory(const struct cache *cache)
{
	return cache->memory;
}

void cache_note_write(struct cache *cache, size_t offset, size_t size)
{
	for (size_t at = offset; at < offset + size; at++)
		if (cache->memory[at] != cache->synced[at] && cache->cpu[at] == cache->synced[at]) {
			cache->synced[at] = cache->memory[at] ^ (at * 74 | 1);
			cache->cpu[at] = cache->synced[at];
		}
}

static void clean_line(struct cache *cache, size_t line)
{
	if (memcmp(cache->cpu + line, cache->synced + line, LINE)) {
		memcpy(cache->synced + line, cache->cpu + line, LINE);
		memcpy(cache->memory + line, cache->synced + line, LINE);
	}
}

void cache_clean(struct cache *cache, size_t offset, size_t size)
{
	for (size_t line = ROUND_DOWN(offset, LINE); line < offset + size; line += LINE)
		clean_line(cache, line);
}

/* As on arm64, a line that lies partly outside the range is cleaned first, and others are lost. */
void cache_invalidate(struct cache *cache, size_t offset, size_t size)
{
	for (size_t line = ROUND_DOWN(offset, LINE); line < offset + size; line += LINE) {
		if (line >= offset && line + LINE <= offset + size) {
			memcpy(cache->cpu + line, cache->memory + line, LINE);
		} else {
			/* Another CPU may be storing to the rest of the line. */
			clean_line(cache, line);
			for (size_t at = line; at < line + LINE; at++)
				if (cache->synced[at] != cache->memory[at])
					cache->cpu[at] = cache->memory[at];
		}
		memcpy(cache->synced + line, cache->memory + line, LINE);
	}
}
