// SPDX-License-Identifier: MIT
/*
 * The DPU's nodes in a design's own overlay. They get a new fragment and no phandles, so every
 * path in __fixups__, __local_fixups__ and __symbols__ stays right.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "tools/overlay/overlay.h"

#define FRAGMENT "fragment@"
/* More than a node and its fixups take. */
#define ROOM_A_NODE 4096

/* Whether a DPU core, or else another unit, is wired to an entry of zocl's list. */
static bool is_used(const struct handover *handover, const struct interrupt *entry, bool by_dpu)
{
	const struct xclbin *xclbin = &handover->xclbin;

	for (const struct unit *u = xclbin->units; u < xclbin->units + xclbin->n_units; u++)
		if (u->is_dpu == by_dpu && u->interrupt == entry - handover->zocl.list)
			return true;
	return false;
}

/* Another entry of the same controller, if possible one that nothing is wired to; or NULL. */
static const struct interrupt *stand_in(const struct handover *handover,
					const struct interrupt *taken)
{
	const struct zocl *zocl = &handover->zocl;
	const struct interrupt *best = NULL;

	for (const struct interrupt *e = zocl->list; e < zocl->list + zocl->count; e++)
		if (same_controller(&e->parent, &taken->parent) && !is_used(handover, e, true) &&
		    (!best || !is_used(handover, e, false)))
			best = e;
	return best;
}

/*
 * zocl asks only for the interrupts of the xclbin's units. But a program may still load the
 * original xclbin, so the DPU's entries go too. They are overwritten, as removing one would change
 * the indices of those after it.
 */
static void take_from_zocl(void *fdt, const struct handover *handover, const struct dpu_node *node)
{
	const struct zocl *zocl = &handover->zocl;

	for (unsigned int c = 0; c < node->n_interrupts; c++) {
		const struct interrupt *taken = node->interrupts[c];
		const struct interrupt *other = stand_in(handover, taken);
		fdt32_t *cells = fdt_getprop_w(fdt, zocl->node, zocl->property, NULL);

		for (unsigned int i = 0; cells && other && i < other->parent.cells; i++)
			fdt32_st(&cells[taken->at + i], other->cells[i]);
		/* Then the whole list is the DPU's. */
		if (cells && !other && !strcmp(zocl->property, "interrupts"))
			must_fdt(fdt_nop_property(fdt, zocl->node, zocl->property));
	}
}

/* Makes what is missing of @path. */
static int node_at(void *fdt, const char *path)
{
	int node = 0;

	while (*path++) {
		int length = strcspn(path, "/");
		int child = fdt_subnode_offset_namelen(fdt, node, path, length);

		node = child >= 0 ? child :
				    must_fdt(fdt_add_subnode_namelen(fdt, node, path, length));
		path += length;
	}
	return node;
}

static void append_cell(void *fdt, const char *path, const char *property, uint32_t value)
{
	must_fdt(fdt_appendprop_u32(fdt, node_at(fdt, path), property, value));
}

static void append_controller(void *fdt, const char *path, const char *property,
			      const struct controller *controller)
{
	uint32_t phandle = controller->phandle;
	int offset;

	if (!fdt_getprop(fdt, node_at(fdt, path), property, &offset))
		offset = 0;
	if (controller->local) {
		append_cell(fdt, text("/__local_fixups__%s", path), property, offset);
	} else if (controller->label) {
		const char *use = text("%s:%s:%d", path, property, offset);

		must_fdt(fdt_appendprop(fdt, node_at(fdt, "/__fixups__"), controller->label, use,
					strlen(use) + 1));
		phandle = UINT32_MAX;
	}
	append_cell(fdt, path, property, phandle);
}

static void add_node(void *fdt, const char *fragment, const struct dpu_node *node)
{
	const char *property = node->mixed ? "interrupts-extended" : "interrupts";
	char *path =
		must_copy(text("%s/__overlay__/dpu@%" PRIx64, fragment, node->cores[0]->address));

	for (unsigned int c = 0; c < node->n_interrupts; c++) {
		const struct interrupt *interrupt = node->interrupts[c];

		if (node->mixed || !c)
			append_controller(fdt, path, node->mixed ? property : "interrupt-parent",
					  &interrupt->parent);
		for (unsigned int i = 0; i < interrupt->parent.cells; i++)
			append_cell(fdt, path, property, interrupt->cells[i]);
	}
	for (unsigned int c = 0; c < node->n_cores; c++) {
		must_fdt(fdt_appendprop_u64(fdt, node_at(fdt, path), "reg",
					    node->cores[c]->address));
		must_fdt(fdt_appendprop_u64(fdt, node_at(fdt, path), "reg", DPU_WINDOW));
	}
	must_fdt(fdt_setprop(fdt, node_at(fdt, path), "compatible", DPU_COMPATIBLE,
			     sizeof(DPU_COMPATIBLE)));
	free(path);
}

static char *new_fragment(const void *fdt)
{
	uint64_t number = 0;
	char *path;

	for (int node = fdt_first_subnode(fdt, 0); node >= 0; node = fdt_next_subnode(fdt, node)) {
		const char *name = fdt_get_name(fdt, node, NULL);

		if (!strncmp(name, FRAGMENT, strlen(FRAGMENT)))
			number = MAX(number,
				     (uint32_t)strtoul(name + strlen(FRAGMENT), NULL, 10) + 1ULL);
	}
	path = must_copy(text("/" FRAGMENT "%" PRIu64, number));
	if (fdt_path_offset(fdt, path) >= 0)
		must_fdt(-FDT_ERR_EXISTS);
	return path;
}

/* The offset that follows a node and all its children. */
static int end_of(const void *fdt, int node)
{
	int depth = 0;

	while (depth >= 0)
		node = must_fdt(fdt_next_node(fdt, node, &depth));
	return node;
}

/*
 * The kernel adds devices in the fragments' order, and removes them in the reverse one. The DPU
 * needs the design's clocks, AXI ports and interrupt controller, but libfdt puts a new node first.
 */
static void move_last(void *fdt, int node)
{
	char *tags = (char *)fdt + fdt_off_dt_struct(fdt);
	int after = end_of(fdt, node), size = after - node, end = end_of(fdt, 0) - FDT_TAGSIZE;
	char *saved = memcpy(must_alloc(size, 1), tags + node, size);

	memmove(tags + node, tags + after, end - after);
	memcpy(tags + end - size, saved, size);
	free(saved);
}

struct blob merge_overlay(const struct handover *handover)
{
	const struct tree *design = &handover->design;
	/* Twice, in case the blocks of the original overlap. */
	size_t room = 2 * (size_t)fdt_totalsize(design->fdt) + handover->n_nodes * ROOM_A_NODE;
	void *fdt = must_alloc(room, 1);
	char *fragment;

	fail_context = design->path;
	if (fdt_node_offset_by_compatible(design->fdt, -1, DPU_COMPATIBLE) >= 0)
		fail(EXIT_FAILURE, "the overlay already has a node for accelq");
	must_fdt(fdt_open_into(design->fdt, fdt, room));
	/* First, while the offsets of nodes are still those of the original. */
	for (size_t n = 0; handover->zocl.tree == design && n < handover->n_nodes; n++)
		take_from_zocl(fdt, handover, &handover->nodes[n]);

	fragment = new_fragment(fdt);
	/* Backwards, as each goes before the others. */
	for (size_t n = handover->n_nodes; n--;)
		add_node(fdt, fragment, &handover->nodes[n]);
	must_fdt(fdt_setprop(fdt, node_at(fdt, fragment), "target-path", "/", sizeof("/")));
	move_last(fdt, node_at(fdt, fragment));
	must_fdt(fdt_pack(fdt));
	free(fragment);
	fail_context = NULL;
	return (struct blob){ fdt, fdt_totalsize(fdt) };
}
