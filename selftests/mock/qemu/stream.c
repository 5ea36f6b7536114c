// SPDX-License-Identifier: GPL-2.0-only
/* The guest's memory, and a cache that makes a repeated start cost the host one memcmp(). */
#include "selftests/mock/qemu/dpu.h"

#include <zlib.h>

#include "isa/shape.h"

/* The device tree keeps Linux out of these first bytes. */
#define NULL_GUARD 0x200000
#define CACHE_BYTES (256 << 20)

/* One range of RAM. What the DPU sees and what the CPU sees differ only under MOCK_CTL_CACHE. */
struct ram {
	uint64_t base, size;
	uint8_t *dpu, *cpu;
	struct cache *cache;
};

static struct ram rams[2], *rams_end = rams;
/* The design maps no RAM from this address on. */
static uint64_t mapped_end;

void guest_memory_add(uint64_t base, MemoryRegion *region)
{
	uint8_t *memory = memory_region_get_ram_ptr(region);

	*rams_end++ = (struct ram){ base, memory_region_size(region), memory, memory, NULL };
}

static struct ram *find_ram(uint64_t address, size_t size)
{
	for (struct ram *ram = rams; ram < rams_end; ram++)
		if (address - ram->base <= ram->size && size <= ram->size - (address - ram->base))
			return ram;
	return NULL;
}

static void *map_guest(void *ctx, uint64_t address, size_t size, bool write)
{
	struct ram *ram = find_ram(address, size);

	if (!ram || address < NULL_GUARD || address >= mapped_end)
		return NULL;
	return ram->dpu + (address - ram->base);
}

static void unmap_guest(void *ctx, void *host, size_t size, bool write)
{
	for (struct ram *ram = rams; write && ram < rams_end; ram++) {
		size_t offset = (uintptr_t)host - (uintptr_t)ram->dpu;

		if (ram->cache && offset < ram->size)
			cache_note_write(ram->cache, offset, size);
	}
}

const struct mock_memory guest_memory = { .map = map_guest, .unmap = unmap_guest };

bool cache_enabled(void)
{
	return rams->dpu != rams->cpu;
}

void cache_enable(bool on)
{
	if (on == cache_enabled())
		return;
	for (struct ram *ram = rams; ram < rams_end; ram++) {
		if (!on)
			cache_free(ram->cache);
		ram->cache = on ? cache_new(ram->cpu, ram->size) : NULL;
		ram->dpu = on ? cache_memory(ram->cache) : ram->cpu;
	}
}

bool cache_sync(uint64_t address, uint32_t size, bool clean)
{
	struct ram *ram = find_ram(address, size);

	if (!ram)
		return false;
	if (ram->cache)
		(clean ? cache_clean : cache_invalidate)(ram->cache, address - ram->base, size);
	return true;
}

static void put_value(gpointer stream)
{
	stream_put(stream);
}

void streams_init(struct dpu *dpu, const struct dpu_target *target)
{
	mapped_end = HIGH_RAM_BASE + (dpu->high_memory ? HIGH_RAM_SIZE : 0);
	dpu->stopwatch = target ? mock_core_new(target, 0) : NULL;
	dpu->streams = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, put_value);
	dpu->exempt = g_hash_table_new(NULL, NULL);
}

static void find_odd_shape(const struct dpu *dpu, struct stream *stream)
{
	struct dpu_walker walker;
	struct dpu_target target;

	if (mock_finished(stream->timing.status) && !dpu_target_init(&target, dpu->fingerprint))
		stream->odd_shape =
			dpu_shape_check(&walker, &target, (const uint32_t *)stream->copy,
					stream->timing.words, &stream->odd_index);
}

static struct stream *stream_new(struct dpu *dpu, uint64_t address)
{
	struct mock_result timing = { .status = MOCK_INVALID, .message = "unknown fingerprint" };
	struct mock_start start = {
		.code = address,
		.memory = guest_memory,
		.transfer_cycles = dpu->transfer_cycles,
	};
	struct stream *stream;
	size_t length;

	if (dpu->stopwatch) {
		mock_core_reset(dpu->stopwatch);
		mock_core_time(dpu->stopwatch, &start, &timing);
	}
	length = timing.words * sizeof(uint32_t);
	stream = g_rc_box_alloc0(sizeof(*stream) + length);
	stream->address = address;
	stream->timing = timing;
	stream->length = length;
	if (length)
		memcpy(stream->copy, map_guest(NULL, address, length, false), length);
	stream->crc = crc32_z(0, stream->copy, length);
	find_odd_shape(dpu, stream);
	return stream;
}

bool stream_unchanged(const struct stream *stream)
{
	const void *code = map_guest(NULL, stream->address, stream->length, false);

	return !stream->length || (code && !memcmp(stream->copy, code, stream->length));
}

struct stream *stream_get(struct dpu *dpu, uint64_t address)
{
	struct stream *stream = g_hash_table_lookup(dpu->streams, &address);

	if (stream && stream_unchanged(stream))
		return g_rc_box_acquire(stream);

	stream = stream_new(dpu, address);
	/* What stopped a stream may lie beyond its copy. */
	if (!mock_finished(stream->timing.status))
		return stream;
	dpu->stream_bytes += sizeof(*stream) + stream->length;
	if (dpu->stream_bytes > CACHE_BYTES) {
		g_hash_table_remove_all(dpu->streams);
		dpu->stream_bytes = 0;
	}
	g_hash_table_replace(dpu->streams, &stream->address, g_rc_box_acquire(stream));
	return stream;
}

void stream_put(struct stream *stream)
{
	g_rc_box_release(stream);
}
