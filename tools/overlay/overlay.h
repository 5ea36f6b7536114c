/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_OVERLAY_H
#define TOOLS_OVERLAY_H

#include <libfdt.h>
#include <sys/types.h>

#include "tools/cli.h"
#include "tools/xclbin_format.h"
#include "tools/xrt_names.h"
#include "uapi/accelq.h"

#define DPU_COMPATIBLE "accelq,dpuczdx8g-vitis"
/* All registers lie in it, and Vitis may put cores this close. */
#define DPU_WINDOW 0x1000
/* An xclbin has 7 bits for an interrupt's index. */
#define MAX_INTERRUPTS 128
#define MAX_INTERRUPT_CELLS 4

struct blob {
	char *data;
	size_t size;
};

/* xclbin.c */

/* An entry of IP_LAYOUT. */
struct unit {
	char name[XCLBIN_NAME_SIZE + 1]; /* KERNEL:INSTANCE */
	uint64_t address;
	bool is_dpu;
	int interrupt; /* an index into zocl's list, or -1 */
};

struct section {
	struct xclbin_entry header;
	struct blob body; /* with no data once it is dropped */
};

struct xclbin {
	const char *path;
	struct xclbin_head head;
	struct section *sections;
	struct unit *units;
	size_t n_sections, n_units;
};

/* Exits unless the file is sound and has a DPU. */
void xclbin_read(struct xclbin *xclbin, const char *path);
/* Returns the file without the DPU's compute units. It spends the sections, but not the units. */
struct blob xclbin_without_dpu(struct xclbin *xclbin);

/* metadata.c */
void xml_remove_dpu(struct blob *xml, const struct xclbin *xclbin);
void json_remove_dpu(struct blob *json);

/* tree.c */

struct tree {
	const char *path;
	void *fdt; /* NULL if there is no such tree */
};

/* A blob or a folder. What it returns is safe for libfdt. */
struct tree tree_read(const char *path);
bool tree_is_overlay(const struct tree *tree);
bool tree_cell(const struct tree *tree, int node, const char *property, uint32_t *value);
const char *tree_path(const struct tree *tree, int node);
/* Exits with libfdt's message if @ret is negative, and otherwise returns it. */
int must_fdt(int ret);

/* zocl.c */

struct controller {
	const char *label; /* or NULL */
	uint32_t phandle; /* where it has no label, or is local */
	bool local; /* a node of the design's overlay */
	uint32_t cells;
};

struct interrupt {
	struct controller parent;
	uint32_t cells[MAX_INTERRUPT_CELLS];
	unsigned int at; /* the first of those cells, in zocl's property */
};

struct zocl {
	const struct tree *tree; /* NULL for the stock KV260's */
	int node;
	const char *property;
	struct interrupt list[MAX_INTERRUPTS];
	unsigned int count;
};

/* Looks in the design's overlay, and then in the board's tree. */
void zocl_find(struct zocl *zocl, const struct tree *design, const struct tree *board);
bool same_controller(const struct controller *a, const struct controller *b);
bool same_interrupt(const struct interrupt *a, const struct interrupt *b);

/* overlay.c */

/* The cores of one kernel. With no interrupts the driver polls. */
struct dpu_node {
	const struct unit *cores[ACCELQ_MAX_CORES];
	const struct interrupt *interrupts[ACCELQ_MAX_CORES];
	unsigned int n_cores, n_interrupts;
	bool mixed; /* the interrupts' controllers differ */
};

struct handover {
	struct xclbin xclbin;
	struct tree design, board;
	struct zocl zocl;
	struct dpu_node *nodes;
	size_t n_nodes;
};

/* source.c */
void print_source(const struct handover *handover);

/* merge.c: the design's overlay, with the DPU's nodes. */
struct blob merge_overlay(const struct handover *handover);

/* app.c */

struct app {
	const char *path, *copy;
	const char *dtbo, *xclbin; /* paths */
	char **others; /* the paths of what is copied as it is */
	size_t n_others;
};

/* @copy may be NULL. */
void app_open(struct app *app, const char *name, const char *copy);
void app_write(const struct app *app, struct blob dtbo, struct blob xclbin);

/* draft.c: one new file or folder, which appears whole or not at all. */

/* Exits if @path exists. Returns where to build it; that is removed if the command fails. */
const char *draft_begin(const char *path);
/* The new file has the permissions of @original. */
void draft_write(const char *path, struct blob contents, const char *original);
void draft_copy(const char *path, const char *original);
void draft_commit(void);

#endif
