// SPDX-License-Identifier: MIT
/* accelq overlay: its options, and which cores and interrupts make up each node. */
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "tools/overlay/overlay.h"

#define LIVE_TREE "/sys/firmware/devicetree/base"

struct request {
	const char *xclbin, *app, *output, *tree;
	bool poll;
};

static const struct argp_option option_table[] = {
	OPTION("app", OPT_APP, "NAME",
	       "Copy this Kria application. NAME is a folder in /lib/firmware/xilinx, or a path."),
	OPTION("output", OPT_OUTPUT, "NAME",
	       "Write the application's copy, or an xclbin without the DPU, to this new path."),
	OPTION("tree", OPT_TREE, "PATH",
	       "Read zocl's interrupts from this .dtb, .dtbo or folder like /proc/device-tree."),
	OPTION("poll", OPT_POLL, NULL,
	       "Leave the interrupts out, so that the driver polls the DPU."),
	HELP_OPTION,
	{},
};

static const struct argp syntax = {
	.options = option_table,
	.args_doc = "DPU.xclbin\n--app NAME",
	.doc = "Hand the DPU of an xclbin or a Kria application to accelq.\n\n"
	       "With an xclbin, the command prints the source of a device-tree overlay for\n"
	       "the DPU's cores. With --app, it makes a copy of a Kria application in which\n"
	       "accelq has the DPU. Load that copy with \"xmutil loadapp\".\n"
	       "\vExamples:\n"
	       "  accelq overlay --app kv260-smartcam\n"
	       "  accelq overlay dpu.xclbin | dtc -o dpu.dtbo",
};

static void read_trees(struct handover *handover, const char *path)
{
	struct tree *board = &handover->board;

	if (path) {
		*board = tree_read(path);
		if (tree_is_overlay(board) && handover->design.fdt)
			fail(EXIT_USAGE,
			     "%s is an overlay, but with --app, --tree must be the board's full device tree",
			     path);
		if (tree_is_overlay(board)) {
			handover->design = *board;
			*board = (struct tree){};
		}
	}
	if (!board->fdt && !access(LIVE_TREE "/compatible", F_OK)) {
		*board = tree_read(LIVE_TREE);
		/* Then this is only the machine that the overlay is made on. */
		if (fdt_node_check_compatible(board->fdt, 0, "xlnx,zynqmp")) {
			free(board->fdt);
			*board = (struct tree){};
		}
	}
	if (board->fdt &&
	    (fdt_address_cells(board->fdt, 0) != 2 || fdt_size_cells(board->fdt, 0) != 2))
		fail(EXIT_FAILURE,
		     "%s is not the device tree of a ZynqMP, because its addresses and sizes do not have two cells",
		     board->path);
}

static int compare_kernels(const struct unit *a, const struct unit *b)
{
	size_t length = strcspn(a->name, ":"), other = strcspn(b->name, ":");

	return length == other ? memcmp(a->name, b->name, length) : length < other ? -1 : 1;
}

static int compare_cores(const void *left, const void *right)
{
	const struct unit *a = *(const struct unit **)left, *b = *(const struct unit **)right;

	return compare_kernels(a, b) ?: (a->address > b->address) - (a->address < b->address);
}

/* A node's cores must be alike, which only those of one kernel are sure to be. */
static void group_cores(struct handover *handover)
{
	const struct xclbin *xclbin = &handover->xclbin;
	const struct unit **cores = must_alloc(xclbin->n_units, sizeof(*cores));
	struct dpu_node *node = NULL;
	size_t count = 0;

	for (size_t i = 0; i < xclbin->n_units; i++)
		if (xclbin->units[i].is_dpu)
			cores[count++] = &xclbin->units[i];
	qsort(cores, count, sizeof(*cores), compare_cores);

	handover->nodes = must_alloc(count, sizeof(*node));
	for (size_t i = 0; i < count; i++) {
		if (!node || node->n_cores == ACCELQ_MAX_CORES ||
		    compare_kernels(node->cores[0], cores[i]))
			node = &handover->nodes[handover->n_nodes++];
		node->cores[node->n_cores++] = cores[i];
	}
	free(cores);
}

static const struct interrupt *interrupt_of(const struct handover *handover,
					    const struct unit *core)
{
	const struct xclbin *xclbin = &handover->xclbin;
	const struct zocl *zocl = &handover->zocl;
	const char *where = zocl->tree ? zocl->tree->path : "the stock KV260 applications";
	const struct interrupt *interrupt = &zocl->list[core->interrupt];

	if (core->interrupt >= (int)zocl->count)
		fail(EXIT_FAILURE,
		     "%s has interrupt %d, but zocl lists only %u interrupts in %s; name the design's device tree with --tree, or use --poll",
		     core->name, core->interrupt, zocl->count, where);
	for (const struct unit *u = xclbin->units; u < xclbin->units + xclbin->n_units; u++)
		if (u != core && u->interrupt == core->interrupt)
			fail(EXIT_FAILURE,
			     "%s shares its interrupt with %s, which accelq does not support; use --poll",
			     core->name, u->name);
	for (const struct interrupt *e = zocl->list; e < zocl->list + zocl->count; e++)
		if (e != interrupt && same_interrupt(e, interrupt))
			fail(EXIT_FAILURE,
			     "the zocl node in %s lists the interrupt of %s twice, as it does in a copy made by --app; give the original application's .dtbo as --tree",
			     where, core->name);
	return interrupt;
}

static void add_interrupts(const struct handover *handover, struct dpu_node *node, bool as_source)
{
	for (unsigned int c = 0; c < node->n_cores; c++)
		if (node->cores[c]->interrupt < 0 || !handover->zocl.count)
			return;

	for (unsigned int c = 0; c < node->n_cores; c++) {
		const struct interrupt *interrupt = interrupt_of(handover, node->cores[c]);

		if (as_source && interrupt->parent.local && !interrupt->parent.label)
			fail(EXIT_FAILURE,
			     "the interrupt controller in %s has no label, so another overlay cannot refer to it; compile it with dtc -@, or use --app",
			     handover->design.path);
		node->interrupts[node->n_interrupts++] = interrupt;
		node->mixed |= !same_controller(&interrupt->parent, &node->interrupts[0]->parent);
	}
}

static void plan(struct handover *handover, const struct request *request, const char *xclbin)
{
	xclbin_read(&handover->xclbin, xclbin);
	read_trees(handover, request->tree);
	group_cores(handover);
	if (request->poll)
		return;
	zocl_find(&handover->zocl, &handover->design, &handover->board);
	for (size_t n = 0; n < handover->n_nodes; n++)
		add_interrupts(handover, &handover->nodes[n], !request->app);
}

/* Last, so that a failure stays one line. */
static void mention_doubts(const struct handover *handover, bool copied)
{
	bool interrupts = false;

	for (size_t n = 0; n < handover->n_nodes; n++)
		interrupts |= !!handover->nodes[n].n_interrupts;
	if (interrupts && !handover->zocl.tree)
		warning("no zocl node was found, so the stock KV260 interrupts are assumed");
	if (copied && handover->xclbin.head.signature_size > 0)
		warning("%s is signed, but its copy is not", handover->xclbin.path);
}

static void describe_copy(const struct handover *handover, const struct app *app)
{
	const struct xclbin *xclbin = &handover->xclbin;

	say("wrote %s", app->copy);
	for (size_t n = 0; n < handover->n_nodes; n++) {
		const struct dpu_node *node = &handover->nodes[n];

		for (unsigned int c = 0; c < node->n_cores; c++)
			say("  accelq  %s at %#" PRIx64 "%s", node->cores[c]->name,
			    node->cores[c]->address, node->n_interrupts ? "" : ", polled");
	}
	for (const struct unit *u = xclbin->units; u < xclbin->units + xclbin->n_units; u++)
		if (!u->is_dpu)
			say("  XRT     %s", u->name);
	say("load it with: xmutil unloadapp; xmutil loadapp %s", basename(app->copy));
}

static void copy_app(struct handover *handover, const struct request *request)
{
	static struct app app;
	struct blob dtbo, xclbin;

	app_open(&app, request->app, request->output);
	handover->design = tree_read(app.dtbo);
	if (!tree_is_overlay(&handover->design))
		fail(EXIT_FAILURE, "%s is not a device-tree overlay", app.dtbo);
	plan(handover, request, app.xclbin);
	dtbo = merge_overlay(handover);
	xclbin = xclbin_without_dpu(&handover->xclbin);
	app_write(&app, dtbo, xclbin);
	describe_copy(handover, &app);
	free(dtbo.data);
	free(xclbin.data);
}

static void print_overlay(struct handover *handover, const struct request *request)
{
	plan(handover, request, request->xclbin);
	if (request->output) {
		struct blob xclbin = xclbin_without_dpu(&handover->xclbin);

		draft_write(draft_begin(request->output), xclbin, request->xclbin);
		draft_commit();
		free(xclbin.data);
	}
	print_source(handover);
}

int overlay_main(int argc, char **argv)
{
	static struct handover handover;
	struct request request = {};

	for (const struct arg *arg = parse_args(&syntax, argc, argv, NULL); arg->key; arg++) {
		if (*arg->name && arg->value && !*arg->value)
			fail(EXIT_USAGE, "--%s needs a value", arg->name);
		if (arg->key == OPT_APP)
			request.app = arg->value;
		else if (arg->key == OPT_OUTPUT)
			request.output = arg->value;
		else if (arg->key == OPT_TREE)
			request.tree = arg->value;
		else if (arg->key == OPT_POLL)
			request.poll = true;
		else if (request.xclbin)
			unexpected("overlay", arg->value);
		else
			request.xclbin = arg->value;
	}
	if (!request.app == !request.xclbin)
		fail(EXIT_USAGE, "give either an xclbin or --app; try accelq overlay --help");

	if (request.app)
		copy_app(&handover, &request);
	else
		print_overlay(&handover, &request);
	mention_doubts(&handover, request.app || request.output);
	return EXIT_SUCCESS;
}
