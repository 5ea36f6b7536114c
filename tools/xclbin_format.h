/* SPDX-License-Identifier: MIT */
/*
 * The parts of an xclbin that accelq reads or changes. All numbers are little-endian.
 *
 * A file is a head, then a directory with one entry for each section, and then the sections. The
 * tests make their files with XRT's own header and read the results with XRT's library, so they
 * would notice a field in the wrong place.
 */
#ifndef TOOLS_XCLBIN_FORMAT_H
#define TOOLS_XCLBIN_FORMAT_H

#include <stdint.h>

#define XCLBIN_MAGIC "xclbin2"
#define XCLBIN_MAX_SECTIONS 0x10000

struct xclbin_head {
	char magic[8];
	int32_t signature_size; /* -1 if the file is not signed */
	uint8_t unused1[292];
	uint64_t file_size;
	uint8_t unused2[104];
	uint8_t uuid[16];
	uint8_t unused3[16];
	uint32_t n_sections;
	uint32_t unused4;
};

enum xclbin_kind {
	XCLBIN_XML = 2, /* xclbinutil calls it EMBEDDED_METADATA */
	XCLBIN_CONNECTIVITY = 7,
	XCLBIN_IP_LAYOUT = 8,
	XCLBIN_BUILD_METADATA = 14,
	XCLBIN_GROUP_CONNECTIVITY = 27,
};

struct xclbin_entry {
	uint32_t kind;
	uint8_t unused[20];
	uint64_t offset, size;
};

/* IP_LAYOUT is a 32-bit count, padding, and then one row for each block in the design. */
#define XCLBIN_LAYOUT_START 8
#define XCLBIN_TYPE_KERNEL 1
/* A kernel's properties say whether it has an interrupt, and give its index in zocl's list. */
#define XCLBIN_HAS_INTERRUPT 0x01
#define XCLBIN_INTERRUPT_MASK 0xfe
#define XCLBIN_INTERRUPT_SHIFT 1
#define XCLBIN_NAME_SIZE 64

struct xclbin_block {
	uint32_t type, properties;
	uint64_t address;
	char name[XCLBIN_NAME_SIZE]; /* KERNEL:INSTANCE, with no NUL if it fills the field */
};

/* A connectivity section is a 32-bit count, and then one row for each argument of a kernel. */
#define XCLBIN_CONNECTIONS_START 4

struct xclbin_connection {
	int32_t argument;
	int32_t block; /* a row of IP_LAYOUT */
	int32_t memory;
};

#endif
