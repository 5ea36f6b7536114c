// SPDX-License-Identifier: MIT
/*
 * The interrupts of the zocl node, of which an xclbin has only the indices.
 *
 * In an overlay, a cell that names a controller is listed under the controller's label in
 * __fixups__ if the board has that node, and in __local_fixups__ if the overlay does.
 */
#include <stdlib.h>

#include "tools/overlay/overlay.h"

#define GIC_CELLS 3
#define GIC_SPI 0
#define LEVEL_HIGH 4
#define KV260_FIRST_SPI 89
#define KV260_INTERRUPTS 8
#define MAX_LABEL 255

struct search {
	const struct tree *tree, *board;
	bool in_overlay;
};

static bool is_label(const char *name)
{
	size_t length =
		strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789");

	return length && length <= MAX_LABEL && !name[length] && (*name < '0' || *name > '9');
}

/* The label in /@table whose strings include @string, or NULL. */
static const char *find_label(const struct tree *tree, const char *table, const char *string)
{
	const void *fdt = tree->fdt;
	int size, at = fdt_first_property_offset(fdt, fdt_subnode_offset(fdt, 0, table));

	for (; at >= 0; at = fdt_next_property_offset(fdt, at)) {
		const char *label, *list = fdt_getprop_by_offset(fdt, at, &label, &size);

		if (list && size && !list[size - 1] && fdt_stringlist_contains(list, size, string))
			return label;
	}
	return NULL;
}

static struct controller controller_at(const struct tree *tree, int node)
{
	struct controller controller = { .phandle = fdt_get_phandle(tree->fdt, node) };
	const char *label = find_label(tree, "__symbols__", tree_path(tree, node));

	if (!tree_cell(tree, node, "#interrupt-cells", &controller.cells) || !controller.cells ||
	    controller.cells > MAX_INTERRUPT_CELLS)
		fail(EXIT_FAILURE, "%s has no usable #interrupt-cells", tree_path(tree, node));
	if (label && is_label(label))
		controller.label = label;
	return controller;
}

static struct controller by_phandle(const struct tree *tree, uint32_t phandle)
{
	int node = tree->fdt ? fdt_node_offset_by_phandle(tree->fdt, phandle) : -1;

	if (node < 0)
		fail(EXIT_FAILURE,
		     "zocl's interrupt controller, with phandle %#x, is not in the device tree; use --tree or --poll",
		     phandle);
	return controller_at(tree, node);
}

static struct controller by_label(const struct tree *board, const char *label)
{
	struct controller controller = { .label = label, .cells = GIC_CELLS };
	const char *path = NULL;
	int node = -1;

	if (!is_label(label))
		fail(EXIT_FAILURE, "'%s' is not a valid device-tree label", label);
	if (board->fdt)
		path = fdt_stringlist_get(board->fdt,
					  fdt_subnode_offset(board->fdt, 0, "__symbols__"), label,
					  0, NULL);
	if (path && *path == '/')
		node = fdt_path_offset(board->fdt, path);
	if (node >= 0)
		controller.cells = controller_at(board, node).cells;
	else if (strcmp(label, "gic"))
		fail(EXIT_FAILURE,
		     "zocl's interrupts go to &%s, which only the board's device tree describes; run this on the board, or with --poll",
		     label);
	return controller;
}

static bool is_local(const struct tree *tree, const char *path, const char *property,
		     uint32_t offset)
{
	int size, node = fdt_path_offset(tree->fdt, text("/__local_fixups__%s", path));
	const fdt32_t *offsets = fdt_getprop(tree->fdt, node, property, &size);

	for (size_t i = 0; offsets && i < size / sizeof(*offsets); i++)
		if (fdt32_ld(&offsets[i]) == offset)
			return true;
	return false;
}

/* The controller that cell @at of a property names. That cell exists. */
static struct controller follow(const struct search *search, int node, const char *property,
				unsigned int at)
{
	const struct tree *tree = search->tree;
	const fdt32_t *cells = fdt_getprop(tree->fdt, node, property, NULL);
	uint32_t phandle = fdt32_ld(&cells[at]), offset = at * sizeof(*cells);
	const char *path = tree_path(tree, node), *label;
	struct controller controller;

	if (!search->in_overlay)
		return by_phandle(tree, phandle);
	label = find_label(tree, "__fixups__", text("%s:%s:%u", path, property, offset));
	if (label)
		return by_label(search->board, label);
	if (!is_local(tree, path, property, offset))
		return by_phandle(search->board, phandle);
	controller = by_phandle(tree, phandle);
	controller.local = true;
	return controller;
}

static struct controller interrupt_parent(const struct search *search, int node)
{
	uint32_t phandle;

	for (; node >= 0; node = fdt_parent_offset(search->tree->fdt, node))
		if (tree_cell(search->tree, node, "interrupt-parent", &phandle))
			return follow(search, node, "interrupt-parent", 0);
	fail(EXIT_FAILURE, "the zocl node has interrupts, but no interrupt-parent; try --poll");
}

static void read_list(struct zocl *zocl, const struct search *search)
{
	const void *fdt = search->tree->fdt;
	bool extended = fdt_getprop(fdt, zocl->node, "interrupts-extended", NULL);
	struct controller parent = {};
	const fdt32_t *cells;
	size_t at = 0, total;
	int size;

	zocl->property = extended ? "interrupts-extended" : "interrupts";
	cells = fdt_getprop(fdt, zocl->node, zocl->property, &size);
	total = cells ? size / sizeof(*cells) : 0;
	if (total && !extended)
		parent = interrupt_parent(search, zocl->node);

	while (at < total && zocl->count < MAX_INTERRUPTS) {
		struct interrupt *interrupt = &zocl->list[zocl->count++];

		if (extended)
			parent = follow(search, zocl->node, zocl->property, at++);
		if (parent.cells > total - at)
			fail(EXIT_FAILURE,
			     "the zocl node's property %s ends in the middle of an entry",
			     zocl->property);
		interrupt->parent = parent;
		interrupt->at = at;
		for (unsigned int i = 0; i < parent.cells; i++)
			interrupt->cells[i] = fdt32_ld(&cells[at++]);
	}
}

static bool look_in(struct zocl *zocl, const struct search *search)
{
	const void *fdt = search->tree->fdt;
	int node = -1;

	while (fdt && (node = fdt_node_offset_by_compatible(fdt, node, "xlnx,zocl")) >= 0) {
		const char *status = fdt_stringlist_get(fdt, node, "status", 0, NULL) ?: "okay";

		if (strcmp(status, "okay") && strcmp(status, "ok"))
			continue;
		zocl->tree = search->tree;
		zocl->node = node;
		fail_context = search->tree->path;
		read_list(zocl, search);
		fail_context = NULL;
		return true;
	}
	return false;
}

static void assume_kv260(struct zocl *zocl, const struct tree *board)
{
	int node = board->fdt ? fdt_node_offset_by_compatible(board->fdt, -1, "arm,gic-400") : -1;
	struct controller gic = { .label = "gic", .cells = GIC_CELLS };

	fail_context = board->path;
	if (node >= 0 && fdt_get_phandle(board->fdt, node))
		gic = controller_at(board, node);
	fail_context = NULL;
	for (; zocl->count < KV260_INTERRUPTS; zocl->count++)
		zocl->list[zocl->count] = (struct interrupt){
			.parent = gic,
			.cells = { GIC_SPI, KV260_FIRST_SPI + zocl->count, LEVEL_HIGH },
		};
}

void zocl_find(struct zocl *zocl, const struct tree *design, const struct tree *board)
{
	if (!look_in(zocl, &(struct search){ design, board, true }) &&
	    !look_in(zocl, &(struct search){ board, board, false }))
		assume_kv260(zocl, board);
}

bool same_controller(const struct controller *a, const struct controller *b)
{
	return a->local == b->local && a->phandle == b->phandle && a->cells == b->cells &&
	       !strcmp(a->label ?: "", b->label ?: "");
}

bool same_interrupt(const struct interrupt *a, const struct interrupt *b)
{
	return same_controller(&a->parent, &b->parent) &&
	       !memcmp(a->cells, b->cells, sizeof(a->cells));
}
