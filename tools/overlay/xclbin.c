// SPDX-License-Identifier: MIT
/* An xclbin's compute units, and a copy of it without the DPU's. */
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>
#include <uuid/uuid.h>

#include "tools/overlay/overlay.h"

#define HEAD_SIZE sizeof(struct xclbin_head)
#define SECTION_ALIGN 8
#define MAX_XCLBIN (512 << 20)
#define MAX_UNITS 256 /* as in zocl */
#define ADDRESS_BITS 40

static struct blob read_file(const char *path, struct xclbin_head *head)
{
	FILE *file = must_open(path, "rbe");
	struct blob all = {};
	uint64_t length;

	all.data = read_more(file, path, NULL, &all.size, HEAD_SIZE - 1);
	fail_context = path;
	if (all.size < sizeof(XCLBIN_MAGIC) || memcmp(all.data, XCLBIN_MAGIC, sizeof(XCLBIN_MAGIC)))
		fail(EXIT_FAILURE, "the file is not an xclbin");
	if (all.size < HEAD_SIZE)
		fail(EXIT_FAILURE, "the file is truncated inside its header");
	memcpy(head, all.data, HEAD_SIZE);
	length = head->file_size;
	if (length < HEAD_SIZE)
		fail(EXIT_FAILURE, "the file is damaged: it claims to have %" PRIu64 " bytes",
		     length);
	if (length > MAX_XCLBIN)
		fail(EXIT_FAILURE, "its size is %s, which is above the limit of %s",
		     size_text(length), size_text(MAX_XCLBIN));

	all.data = read_more(file, "reading", all.data, &all.size, length - 1);
	fclose(file);
	if (all.size < length)
		fail(EXIT_FAILURE,
		     "the file is truncated: it has only %zu of its %" PRIu64 " bytes", all.size,
		     length);
	return all;
}

/* Each body gets memory of its own, which is aligned whatever the file's offsets are. */
static void read_sections(struct xclbin *xclbin, struct blob all)
{
	size_t count = xclbin->head.n_sections, left = all.size;

	if (count > XCLBIN_MAX_SECTIONS ||
	    count > (all.size - HEAD_SIZE) / sizeof(struct xclbin_entry))
		fail(EXIT_FAILURE, "the file is damaged: it claims to have %zu sections", count);
	xclbin->sections = must_alloc(count, sizeof(*xclbin->sections));
	xclbin->n_sections = count;

	for (size_t i = 0; i < count; i++) {
		struct section *section = &xclbin->sections[i];
		struct xclbin_entry *header = &section->header;

		memcpy(header, all.data + HEAD_SIZE + i * sizeof(*header), sizeof(*header));
		if (header->offset > all.size || header->size > all.size - header->offset)
			fail(EXIT_FAILURE, "the file is damaged: section %zu lies beyond its end",
			     i);
		if (header->size > left)
			fail(EXIT_FAILURE, "the file is damaged: its sections overlap");
		left -= header->size;
		section->body.size = header->size;
		section->body.data = memcpy(must_alloc(section->body.size, 1),
					    all.data + header->offset, section->body.size);
	}
}

static struct blob *find_section(const struct xclbin *xclbin, enum xclbin_kind kind)
{
	struct blob *found = NULL;

	for (size_t i = 0; i < xclbin->n_sections; i++) {
		if (xclbin->sections[i].header.kind != kind)
			continue;
		if (found)
			fail(EXIT_FAILURE, "the file is damaged: it has two sections of kind %d",
			     kind);
		found = &xclbin->sections[i].body;
	}
	return found;
}

/* A table starts with its count, and has its rows from @start on. */
static size_t count_rows(const struct blob *table, const char *name, size_t start, size_t row_size)
{
	const uint32_t *count = (const uint32_t *)table->data;

	if (table->size < start || *count > (table->size - start) / row_size)
		fail(EXIT_FAILURE, "the file is damaged: %s is shorter than it claims", name);
	return *count;
}

/* zocl wants the exact size, and xclbinutil at least one row; both accept no table at all. */
static void set_rows(struct blob *table, size_t start, size_t row_size, size_t count)
{
	*(uint32_t *)table->data = count;
	table->size = start + count * row_size;
	if (!count) {
		free(table->data);
		table->data = NULL;
	}
}

static struct xclbin_block *ip_rows(const struct blob *layout)
{
	return (struct xclbin_block *)(layout->data + XCLBIN_LAYOUT_START);
}

/* Old tools left every index at 0, and wired the interrupts in the order of the addresses. */
static void number_old_interrupts(struct xclbin *xclbin, const struct xclbin_block *rows)
{
	struct unit *units = xclbin->units;
	size_t wired = 0;

	for (size_t i = 0; i < xclbin->n_units; i++) {
		if (units[i].interrupt > 0)
			return;
		wired += !units[i].interrupt;
	}
	for (size_t i = 0; wired > 1 && i < xclbin->n_units; i++) {
		if (units[i].interrupt < 0)
			continue;
		for (size_t k = 0; k < xclbin->n_units; k++)
			units[i].interrupt += rows[k].type == XCLBIN_TYPE_KERNEL &&
					      units[k].address < units[i].address;
		if (units[i].interrupt >= MAX_INTERRUPTS)
			fail(EXIT_FAILURE, "it has more than %d compute units, which is the limit",
			     MAX_INTERRUPTS);
	}
}

static void check_core(const struct xclbin *xclbin, const struct unit *core)
{
	if (core->address % DPU_WINDOW || core->address >> ADDRESS_BITS)
		fail(EXIT_FAILURE, "%s has an address that is unaligned or out of range: %#" PRIx64,
		     core->name, core->address);
	for (const struct unit *u = xclbin->units; u < core; u++)
		if (u->is_dpu && u->address == core->address)
			fail(EXIT_FAILURE, "%s and %s have the same address", u->name, core->name);
}

static void read_units(struct xclbin *xclbin)
{
	const struct blob *layout = find_section(xclbin, XCLBIN_IP_LAYOUT);
	bool has_dpu = false;

	if (layout)
		xclbin->n_units = count_rows(layout, "IP_LAYOUT", XCLBIN_LAYOUT_START,
					     sizeof(struct xclbin_block));
	if (xclbin->n_units > MAX_UNITS)
		fail(EXIT_FAILURE,
		     "its IP_LAYOUT section has more than %d entries, which is the limit",
		     MAX_UNITS);
	xclbin->units = must_alloc(xclbin->n_units, sizeof(*xclbin->units));

	for (size_t i = 0; i < xclbin->n_units; i++) {
		const struct xclbin_block *ip = &ip_rows(layout)[i];
		struct unit *unit = &xclbin->units[i];

		memcpy(unit->name, ip->name, sizeof(ip->name));
		unit->address = ip->address;
		unit->is_dpu = ip->type == XCLBIN_TYPE_KERNEL && names_a_dpu(unit->name);
		unit->interrupt = -1;
		if (ip->type == XCLBIN_TYPE_KERNEL && ip->properties & XCLBIN_HAS_INTERRUPT)
			unit->interrupt =
				(ip->properties & XCLBIN_INTERRUPT_MASK) >> XCLBIN_INTERRUPT_SHIFT;
		if (unit->is_dpu)
			check_core(xclbin, unit);
		has_dpu |= unit->is_dpu;
	}
	if (!has_dpu)
		fail(EXIT_FAILURE, "it lists no DPUCZDX8G among its compute units");
	number_old_interrupts(xclbin, ip_rows(layout));
}

void xclbin_read(struct xclbin *xclbin, const char *path)
{
	struct blob all = read_file(path, &xclbin->head);

	xclbin->path = path;
	read_sections(xclbin, all);
	free(all.data);
	read_units(xclbin);
	fail_context = NULL;
}

/* Gives each unit's new place, or -1. */
static void remove_units(const struct xclbin *xclbin, int *places)
{
	struct blob *layout = find_section(xclbin, XCLBIN_IP_LAYOUT);
	struct xclbin_block *rows = ip_rows(layout);
	int kept = 0;

	for (size_t i = 0; i < xclbin->n_units; i++) {
		const struct unit *unit = &xclbin->units[i];

		places[i] = unit->is_dpu ? -1 : kept;
		if (unit->is_dpu)
			continue;
		/* An index that only the order of the addresses gave would change. */
		if (unit->interrupt > 0)
			rows[i].properties |= unit->interrupt << XCLBIN_INTERRUPT_SHIFT;
		memmove(&rows[kept++], &rows[i], sizeof(*rows));
	}
	set_rows(layout, XCLBIN_LAYOUT_START, sizeof(*rows), kept);
}

static void remove_connections(const struct xclbin *xclbin, enum xclbin_kind kind, const char *name,
			       const int *places)
{
	const size_t start = XCLBIN_CONNECTIONS_START;
	struct blob *table = find_section(xclbin, kind);
	struct xclbin_connection *rows;
	size_t count, kept = 0;

	if (!table)
		return;
	count = count_rows(table, name, start, sizeof(*rows));
	rows = (struct xclbin_connection *)(table->data + start);
	for (size_t i = 0; i < count; i++) {
		struct xclbin_connection row = rows[i];

		if ((size_t)row.block >= xclbin->n_units)
			fail(EXIT_FAILURE,
			     "the file is damaged: %s names a compute unit that does not exist",
			     name);
		row.block = places[row.block];
		if (row.block >= 0)
			rows[kept++] = row;
	}
	set_rows(table, start, sizeof(*rows), kept);
}

/* What follows the sections is left out: a signature, and a JSON mirror for xclbinutil. */
static struct blob pack(const struct xclbin *xclbin)
{
	const struct section *end = xclbin->sections + xclbin->n_sections;
	size_t count = 0, bodies = 0, at;
	struct xclbin_entry *header;
	struct xclbin_head *head;

	for (const struct section *s = xclbin->sections; s < end; s++) {
		count += !!s->body.data;
		bodies += s->body.size + SECTION_ALIGN;
	}
	at = HEAD_SIZE + count * sizeof(*header);
	head = memcpy(must_alloc(at + bodies + sizeof(*header), 1), &xclbin->head, HEAD_SIZE);
	header = (struct xclbin_entry *)(head + 1);

	for (const struct section *s = xclbin->sections; s < end; s++) {
		if (!s->body.data)
			continue;
		at = roundup(at, SECTION_ALIGN);
		*header = s->header;
		header->offset = at;
		header->size = s->body.size;
		memcpy((char *)head + at, s->body.data, s->body.size);
		at += s->body.size;
		header++;
	}
	/* XRT reads one entry of the directory even if there is no section. */
	at = MAX(at, HEAD_SIZE + sizeof(*header));
	head->signature_size = -1;
	head->n_sections = count;
	head->file_size = at;
	/* zocl ignores a file with the UUID of the one that it has. */
	uuid_generate_sha1(head->uuid, xclbin->head.uuid, "accelq", strlen("accelq"));
	return (struct blob){ (char *)head, at };
}

struct blob xclbin_without_dpu(struct xclbin *xclbin)
{
	int places[MAX_UNITS];
	struct blob *metadata;

	fail_context = xclbin->path;
	remove_units(xclbin, places);
	remove_connections(xclbin, XCLBIN_CONNECTIVITY, "CONNECTIVITY", places);
	remove_connections(xclbin, XCLBIN_GROUP_CONNECTIVITY, "GROUP_CONNECTIVITY", places);
	metadata = find_section(xclbin, XCLBIN_XML);
	if (metadata)
		xml_remove_dpu(metadata, xclbin);
	metadata = find_section(xclbin, XCLBIN_BUILD_METADATA);
	if (metadata)
		json_remove_dpu(metadata);
	fail_context = NULL;
	return pack(xclbin);
}
