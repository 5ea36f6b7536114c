// SPDX-License-Identifier: GPL-2.0-only
/* The guest's memory, and a cache that makes a repeated start cost the host one memcmp(). */
#include "selftests/mock/qemu/dpu.h"

#include <zlib.h>

#include "hw/boards.h"

/* The device tree keeps Linux out of these first bytes. */
#define NULL_GUARD 0x200000
#define CACHE_BYTES (256 << 20)

/* What the DPU sees and what the CPU sees, which differ only under MOCK_CTL_CACHE. */
static uint8_t *ram, *cpu_ram;
static uint64_t ram_size;

static void *map_guest(void *ctx, uint64_t address, size_t size, bool write)
{
	if (address < NULL_GUARD || address > ram_size || size > ram_size - address)
		return NULL;
	return ram + address;
}

const struct mock_memory guest_memory = { .map = map_guest };

bool cache_enabled(void)
{
	return ram != cpu_ram;
}

/* The worst cache: it holds all of RAM, and neither writes back nor evicts unless it is told to. */
void cache_enable(bool on)
{
	if (on == cache_enabled())
		return;
	if (!on)
		g_free(ram);
	ram = on ? g_malloc0(ram_size) : cpu_ram;
}

bool cache_sync(uint64_t address, uint32_t size, bool clean)
{
	if (address + size > ram_size)
		return false;
	memmove((clean ? ram : cpu_ram) + address, (clean ? cpu_ram : ram) + address, size);
	return true;
}

static void put_value(gpointer stream)
{
	stream_put(stream);
}

void streams_init(struct dpu *dpu, const struct dpu_target *target)
{
	cpu_ram = memory_region_get_ram_ptr(current_machine->ram);
	ram = cpu_ram;
	ram_size = current_machine->ram_size;
	dpu->stopwatch = target ? mock_core_new(target, 0) : NULL;
	dpu->streams = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, put_value);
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
		memcpy(stream->copy, ram + address, length);
	stream->crc = crc32_z(0, stream->copy, length);
	return stream;
}

bool stream_unchanged(const struct stream *stream)
{
	return !stream->length || !memcmp(stream->copy, ram + stream->address, stream->length);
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
