// SPDX-License-Identifier: MIT
/*
 * xclbin_tool make FILE KERNEL:INSTANCE,ADDRESS,INTERRUPT...   an interrupt of -1 is none
 * xclbin_tool list FILE        its units and connections, and what XRT's own reader counts
 * xclbin_tool section FILE N   the bytes of the section of that kind
 */
#include <err.h>
#include <experimental/xrt_xclbin.h>
#include <inttypes.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <xclbin.h>

#define MAX_FILE (1 << 20)
#define MAX_UNITS 16
#define SECTIONS 8
#define BANKS 2

static union {
	struct axlf head;
	char bytes[MAX_FILE];
} file;

static struct ip_data units[MAX_UNITS];
static int n_units;

static void write_bitstream(FILE *out)
{
	fputs("thirteen bits", out);
}

static void write_topology(FILE *out)
{
	const struct mem_data bank = { .m_type = MEM_DRAM, .m_used = 1, .m_size = 1 << 20 };

	fwrite(&(uint64_t){ BANKS }, sizeof(uint64_t), 1, out);
	for (int i = 0; i < BANKS; i++)
		fwrite(&bank, sizeof(bank), 1, out);
}

static void write_layout(FILE *out)
{
	fwrite(&(uint64_t){ n_units }, sizeof(uint64_t), 1, out);
	fwrite(units, sizeof(*units), n_units, out);
}

static void write_connections(FILE *out)
{
	fwrite(&n_units, sizeof(n_units), 1, out);
	for (int i = 0; i < n_units; i++)
		fwrite(&(struct connection){ 0, i, i % BANKS }, sizeof(struct connection), 1, out);
}

static const char *name_of(int unit)
{
	return (const char *)units[unit].m_name;
}

/* With its colon. */
static int kernel_length(int unit)
{
	return strcspn(name_of(unit), ":") + 1;
}

static int same_kernel(int a, int b)
{
	return a >= 0 && b < n_units && !strncmp(name_of(a), name_of(b), kernel_length(a));
}

static void write_xml(FILE *out)
{
	fputs("<?xml version=\"1.0\"?>\n<project name=\"p\"><platform><device><core>\n", out);
	for (int i = 0; i < n_units; i++) {
		if (!same_kernel(i - 1, i))
			fprintf(out,
				"<kernel name=\"%.*s\">\n<port name=\"P\" mode=\"slave\" range=\"0x1000\" dataWidth=\"32\"/>\n"
				"<arg name=\"a\" addressQualifier=\"1\" id=\"0\" port=\"P\" size=\"8\" offset=\"16\" hostOffset=\"0\" hostSize=\"8\" type=\"int*\"/>\n",
				kernel_length(i) - 1, name_of(i));
		fprintf(out,
			"<instance name=\"%s\"><addrRemap base=\"%#" PRIx64 "\"/></instance>\n",
			name_of(i) + kernel_length(i), units[i].m_base_address);
		if (!same_kernel(i, i + 1))
			fputs("</kernel>\n", out);
	}
	for (int i = 0; i < n_units; i++)
		fprintf(out, "<connection srcInst=\"region\" dstInst=\"%s\"/>\n",
			name_of(i) + kernel_length(i));
	fputs("</core></device></platform></project>\n", out);
}

static void write_json(FILE *out)
{
	fputs("{\"build_metadata\":{\"xclbin\":{\"user_regions\":[{\"kernels\":[", out);
	for (int i = 0; i < n_units; i++)
		if (!same_kernel(i - 1, i))
			fprintf(out, "%s{\"name\":\"%.*s\"}", i ? "," : "", kernel_length(i) - 1,
				name_of(i));
	fputs("]}]}}}", out);
}

static void add_section(enum axlf_section_kind kind, void (*write)(FILE *))
{
	struct axlf_header *header = &file.head.m_header;
	struct axlf_section_header *section = file.head.m_sections;
	size_t at = (header->m_length + 7) & ~7;
	FILE *out = fmemopen(file.bytes + at, MAX_FILE - at, "w");

	write(out);
	section += header->m_numSections++;
	*section = (struct axlf_section_header){ kind, "", at, ftell(out) };
	header->m_length = at + ftell(out);
	fclose(out);
}

static void make(const char *path, char **specs)
{
	FILE *out = fopen(path, "w");

	for (; *specs; specs++) {
		struct ip_data *unit = &units[n_units++];
		int interrupt;

		if (n_units > MAX_UNITS || sscanf(*specs, "%63[^,],%" SCNx64 ",%d", unit->m_name,
						  &unit->m_base_address, &interrupt) != 3)
			errx(1, "bad unit %s", *specs);
		unit->m_type = IP_KERNEL;
		if (interrupt >= 0)
			unit->properties = interrupt << IP_INTERRUPT_ID_SHIFT | IP_INT_ENABLE_MASK;
	}
	strcpy(file.head.m_magic, "xclbin2");
	file.head.m_signature_length = -1;
	memset(file.head.m_header.uuid, 0x42, sizeof(xuid_t));
	file.head.m_header.m_length =
		offsetof(struct axlf, m_sections) + SECTIONS * sizeof(struct axlf_section_header);
	add_section(IP_LAYOUT, write_layout);
	add_section(CONNECTIVITY, write_connections);
	add_section(BITSTREAM, write_bitstream);
	add_section(MEM_TOPOLOGY, write_topology);
	add_section(BUILD_METADATA, write_json);
	add_section(EMBEDDED_METADATA, write_xml);
	add_section(ASK_GROUP_CONNECTIVITY, write_connections);
	add_section(ASK_GROUP_TOPOLOGY, write_topology);
	if (!out || !fwrite(&file, file.head.m_header.m_length, 1, out) || fclose(out))
		err(1, "%s", path);
}

static void load(const char *path)
{
	FILE *in = fopen(path, "r");
	size_t size = in ? fread(&file, 1, MAX_FILE, in) : 0;

	if (!size || size != file.head.m_header.m_length)
		errx(1, "%s does not have the length that it claims", path);
	fclose(in);
}

static void *section(uint32_t kind, size_t *size)
{
	const struct axlf_section_header *s = file.head.m_sections;

	*size = 0;
	for (uint32_t i = 0; i < file.head.m_header.m_numSections; i++, s++) {
		if (s->m_sectionOffset % 8 ||
		    s->m_sectionOffset + s->m_sectionSize > file.head.m_header.m_length)
			errx(1, "section %u is misplaced", i);
		if (s->m_sectionKind == kind) {
			*size = s->m_sectionSize;
			return file.bytes + s->m_sectionOffset;
		}
	}
	return NULL;
}

/* zocl refuses a table whose size is not just that of its rows. */
static void *rows(uint32_t kind, size_t start, size_t row_size, int *count)
{
	size_t size;
	char *table = section(kind, &size);

	*count = table ? *(int32_t *)table : 0;
	if (table && size != start + *count * row_size)
		errx(1, "the section of kind %u has a wrong size", kind);
	return table ? table + start : NULL;
}

static void list_connections(uint32_t kind, const char *title, const struct ip_data *ips)
{
	int count;
	const struct connection *c =
		rows(kind, offsetof(struct connectivity, m_connection), sizeof(*c), &count);

	for (; count--; c++)
		printf("%s %s argument %d bank %d\n", title, ips[c->m_ip_layout_index].m_name,
		       c->arg_index, c->mem_data_index);
}

static void list(const char *path)
{
	int count;
	const struct ip_data *ips =
		rows(IP_LAYOUT, offsetof(struct ip_layout, m_ip_data), sizeof(*ips), &count);
	xrtXclbinHandle xrt = xrtXclbinAllocFilename(path);

	if (!xrt)
		errx(1, "XRT refuses %s", path);
	for (int i = 0; i < count; i++)
		printf("unit %s at %#" PRIx64 " properties %#x\n", ips[i].m_name,
		       ips[i].m_base_address, ips[i].properties);
	list_connections(CONNECTIVITY, "connection", ips);
	list_connections(ASK_GROUP_CONNECTIVITY, "group", ips);
	printf("XRT: %zu kernels, %zu units\n", xrtXclbinGetNumKernels(xrt),
	       xrtXclbinGetNumKernelComputeUnits(xrt));
	xrtXclbinFreeHandle(xrt);
}

int main(int argc, char **argv)
{
	size_t size;
	void *body;

	if (argc < 3)
		errx(2, "usage: xclbin_tool make|list|section FILE ...");
	if (!strcmp(argv[1], "make")) {
		make(argv[2], argv + 3);
		return 0;
	}
	load(argv[2]);
	if (argc == 3) {
		list(argv[2]);
		return 0;
	}
	body = section(strtoul(argv[3], NULL, 10), &size);
	return !body || !fwrite(body, size, 1, stdout);
}
