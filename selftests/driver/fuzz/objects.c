// SPDX-License-Identifier: GPL-2.0-only
/* The ioctl fuzzer's requests that make, use and destroy objects. */
#include <err.h>
#include <fcntl.h>
#include <linux/dma-buf.h>
#include <linux/dma-heap.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "selftests/driver/fuzz/client.h"
#include "selftests/harness/lib/stream.h"
#include "selftests/driver/stress/havoc.h"

#define PIECES 16
#define PIECE_WORDS 16
#define MAX_CALLS 5
#define MAX_SPANS (MAX_CALLS * (MAX_CALLS - 1) / 2)

static struct piece {
	uint32_t words[PIECE_WORDS];
	uint32_t size;
} pieces[PIECES];

/* Each piece copies from one region to another; the longest takes 0.2 ms. */
void code_init(uint64_t fingerprint)
{
	static struct stream s;

	for (unsigned int i = 0; i < PIECES; i++) {
		stream_init(&s, fingerprint);
		stream_put(&s, INSN(LOAD, .reg_id = i % REGIONS, .length = 1 + i * i,
				    .channel = 4096, .jump_read = 64));
		stream_then(&s, INSN(SAVE, .reg_id = i % 3 ? OUTPUT_REGION : SCRATCH_REGION,
				     .channel = 4096, .ddr_addr = i % 2 * (REGION_BYTES - 4096)));
		stream_end(&s);
		pieces[i].size = s.words * sizeof(*s.code);
		memcpy(pieces[i].words, s.code, pieces[i].size);
	}
}

static struct accelq_code_desc any_code(struct thread *t)
{
	const struct piece *piece = &pieces[below(t, PIECES)];

	return (struct accelq_code_desc){ .data = (uintptr_t)piece->words, .size = piece->size };
}

static void keep_handle(struct thread *t, struct kit *kit, atomic_uint *slot, int handle)
{
	struct accelq_handle_args old = { 0 };

	if (handle <= 0)
		return;
	old.handle = atomic_exchange(slot, handle);
	/* The number may have passed to the new object. */
	if (old.handle && old.handle != (uint32_t)handle)
		request(t, kit->device, ACCELQ_IOCTL_DESTROY, &old, 0);
}

static void add_spans(struct thread *t, struct accelq_load_args *args,
		      struct accelq_span_desc spans[MAX_SPANS])
{
	for (uint32_t first = 0; first < args->num_calls; first++)
		for (uint32_t calls = 2; first + calls <= args->num_calls; calls++)
			if (one_in(t, 2))
				spans[args->num_spans++] =
					(struct accelq_span_desc){ any_code(t), first, calls };
	if (args->num_spans)
		spoil(t, spans, args->num_spans * sizeof(*spans), 0);
	args->spans = (uintptr_t)spans;
	args->span_size = sizeof(*spans);
}

static void load(struct thread *t, struct kit *kit)
{
	static const char weights[REGION_BYTES] = "weights";
	struct accelq_call_desc calls[MAX_CALLS] = { 0 };
	struct accelq_span_desc spans[MAX_SPANS];
	struct piece altered = pieces[below(t, PIECES)];
	uint64_t pointers = WORD(accelq_load_args, whole) | WORD(accelq_load_args, calls) |
			    WORD(accelq_load_args, spans);
	struct accelq_load_args args = {
		.whole = { .data = (uintptr_t)altered.words, .size = altered.size },
		.num_calls = below(t, MAX_CALLS + 1),
		.regions = {
			[OUTPUT_REGION] = { 0, REGION_BYTES, ACCELQ_REGION_OUTPUT },
			[INPUT_REGION] = { 0, REGION_BYTES, ACCELQ_REGION_INPUT },
			[CONST_REGION] = { (uintptr_t)weights, REGION_BYTES, ACCELQ_REGION_CONST },
			[SCRATCH_REGION] = { 0, REGION_BYTES, ACCELQ_REGION_SCRATCH },
		},
	};
	size_t size = args.num_calls * sizeof(*calls);

	for (unsigned int k = 0; k < args.num_calls; k++) {
		calls[k].run = any_code(t);
		if (k && !one_in(t, 4))
			calls[k].restore = any_code(t);
		if (k && !one_in(t, 4))
			calls[k - 1].save = any_code(t);
	}
	/* The driver only reads through these, so any value is harmless. */
	spoil(t, altered.words, altered.size, 0);
	if (size)
		spoil(t, calls, size, 0);
	add_spans(t, &args, spans);
	args.calls = (uintptr_t)memcpy(scratch(t, size), calls, size);
	keep_handle(t, kit, &kit->program,
		    request(t, kit->device, ACCELQ_IOCTL_LOAD, &args, pointers));
}

static void open_queue(struct thread *t, struct kit *kit)
{
	static const uint8_t priorities[] = { 0, 128, 128, 128, 128, 128, 128, 200, 254, 255 };
	struct accelq_queue_args args = { .priority = priorities[below(t, sizeof(priorities))],
					  .cores = below(t, 4) };
	uint32_t programs[] = { kit->program, kit->program };
	int handle;

	if (one_in(t, 3)) {
		args.period_us = ACCELQ_MIN_PERIOD_US << (2 + below(t, 7));
		args.deadline_us = args.period_us >> one_in(t, 3);
		args.budget_us = 1 + below(t, args.deadline_us >> below(t, 6));
		args.num_programs = below(t, 3);
		args.programs = (uintptr_t)programs;
		spoil(t, programs, sizeof(programs), 0);
	}
	handle = request(t, kit->device, ACCELQ_IOCTL_QUEUE, &args,
			 WORD(accelq_queue_args, programs));
	t->client->counts->admitted += args.period_us && handle > 0;
	t->client->counts->not_admitted += handle == -EBUSY;
	keep_handle(t, kit, &kit->queue, handle);
}

static void reserve(struct thread *t, struct kit *kit)
{
	struct accelq_reserve_args args = { .queue = kit->queue, .program = kit->program };

	keep_handle(t, kit, &kit->workspace,
		    request(t, kit->device, ACCELQ_IOCTL_RESERVE, &args, 0));
}

static atomic_int *any_dmabuf(struct thread *t)
{
	return &t->client->dmabufs[below(t, KITS)];
}

static int allocate(struct thread *t, struct kit *kit)
{
	struct accelq_alloc_args args = { .size = REGION_BYTES << below(t, 2) };
	struct dma_heap_allocation_data foreign = { .len = args.size,
						    .fd_flags = one_in(t, 4) ? O_RDONLY : O_RDWR };

	if (!one_in(t, 4))
		return request(t, kit->device, ACCELQ_IOCTL_ALLOC, &args, 0);
	if (ioctl(t->client->heaps[below(t, 2)], DMA_HEAP_IOCTL_ALLOC, &foreign))
		return -1;
	return foreign.fd;
}

/* Kits share dma-bufs, and so their jobs wait for each other's fences. */
static void attach(struct thread *t, struct kit *kit, unsigned int region)
{
	atomic_int *slot = any_dmabuf(t);
	struct accelq_attach_args args = { 0 };

	if (!*slot || one_in(t, 2))
		keep_fd(slot, allocate(t, kit));
	args.fd = *slot;
	keep_handle(t, kit, &kit->buffers[region],
		    request(t, kit->device, ACCELQ_IOCTL_ATTACH, &args, 0));
}

static void bind_buffers(struct thread *t, struct kit *kit)
{
	struct accelq_bind_args args = { .program = kit->program };

	for (unsigned int r = OUTPUT_REGION; r <= INPUT_REGION; r++) {
		args.ranges[r].buffer = kit->buffers[r];
		args.ranges[r].size = REGION_BYTES;
		spoil(t, &args.ranges[r], sizeof(args.ranges[r]), 0);
	}
	keep_handle(t, kit, &kit->binding, request(t, kit->device, ACCELQ_IOCTL_BIND, &args, 0));
}

void do_kit(struct thread *t, struct kit *kit)
{
	t->careful = !one_in(t, 4);
	load(t, kit);
	open_queue(t, kit);
	reserve(t, kit);
	attach(t, kit, OUTPUT_REGION);
	attach(t, kit, INPUT_REGION);
	bind_buffers(t, kit);
	t->careful = false;
}

void do_part(struct thread *t, struct kit *kit)
{
	switch (below(t, 5)) {
	case 0:
		load(t, kit);
		reserve(t, kit);
		break;
	case 1:
		open_queue(t, kit);
		reserve(t, kit);
		return;
	case 2:
		reserve(t, kit);
		return;
	case 3:
		attach(t, kit, below(t, 2));
		break;
	default:
		break;
	}
	bind_buffers(t, kit);
}

void do_destroy(struct thread *t, struct kit *kit)
{
	atomic_uint *const slots[] = { &kit->program, &kit->queue, &kit->workspace,
				       &kit->buffers[below(t, 2)], &kit->binding };
	struct accelq_handle_args args = { .handle = atomic_exchange(slots[below(t, 5)], 0) };

	request(t, kit->device, ACCELQ_IOCTL_DESTROY, &args, 0);
}

/* Faults the pages in by a call that reports what would be a signal. */
static void map(struct thread *t, int fd, size_t pages)
{
	size_t size = (1 + below(t, pages)) * 4096;
	void *at = mmap(NULL, size, one_in(t, 4) ? PROT_READ | PROT_WRITE : PROT_READ,
			one_in(t, 8) ? MAP_PRIVATE : MAP_SHARED, fd, one_in(t, 8) ? 4096 : 0);

	if (at == MAP_FAILED)
		return;
	madvise(at, size, MADV_POPULATE_READ);
	munmap(at, size);
}

void do_buffer(struct thread *t, struct kit *kit)
{
	struct accelq_handle_args export = { .handle = kit->buffers[below(t, 2)] };
	struct accelq_sync_args sync = { .buffer = export.handle,
					 .direction = 1 + below(t, 3),
					 .offset = below(t, REGION_BYTES / 2),
					 .size = below(t, REGION_BYTES / 2) };
	struct dma_buf_sync access = { .flags =
					       (1 + below(t, 3)) | below(t, 2) * DMA_BUF_SYNC_END };

	switch (below(t, 5)) {
	case 0:
		keep_fd(any_dmabuf(t), request(t, kit->device, ACCELQ_IOCTL_EXPORT, &export, 0));
		break;
	case 1:
		map(t, *any_dmabuf(t), 20);
		break;
	case 2:
		ioctl(*any_dmabuf(t), DMA_BUF_IOCTL_SYNC, &access);
		break;
	default:
		request(t, kit->device, ACCELQ_IOCTL_SYNC, &sync, 0);
	}
}

void reopen(struct thread *t, int device)
{
	int fd = open(HAVOC_DEVICE, O_RDWR);

	if (fd < 0) {
		/* The driver is unbound, and its next probe needs the CPU. */
		usleep(100000);
		return;
	}
	dup2(fd, device);
	close(fd);
	for (struct kit *kit = t->client->kits; kit < t->client->kits + KITS; kit++)
		if (kit->device == device)
			*kit = (struct kit){ .device = device };
}

void do_file(struct thread *t, struct kit *kit)
{
	struct accelq_usage_args usage = { .kind = below(t, 3),
					   .id = below(t, 6),
					   .program = below(t, 8) };
	struct accelq_info_args info = { 0 };

	request(t, kit->device, ACCELQ_IOCTL_INFO, &info, 0);
	request(t, kit->device, ACCELQ_IOCTL_USAGE, &usage, 0);
	if (one_in(t, 30))
		reopen(t, kit->device);
	map(t, kit->device, 300);
	/* No request has this direction. */
	if (ioctl(kit->device, _IO(ACCELQ_IOCTL_TYPE, below(t, 256)), &info) != -1 ||
	    errno != ENOTTY)
		errx(1, "an unknown request was not refused as such");
}
