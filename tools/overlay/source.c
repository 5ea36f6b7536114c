// SPDX-License-Identifier: MIT
/* The DPU's nodes as device-tree source. */
#include <inttypes.h>
#include <string.h>

#include "tools/overlay/overlay.h"

/* Returns the text with nothing that could end a comment, for dtc or for the C preprocessor. */
static const char *in_comment(const char *untrusted)
{
	char *copy = (char *)clean(untrusted);

	for (char *c = copy; (c = strpbrk(c, "*\\"));)
		*c = '?';
	return copy;
}

static const char *reference(const struct controller *controller)
{
	return controller->label ? text("&%s", controller->label) :
				   text("%#x", controller->phandle);
}

static void print_interrupts(const struct dpu_node *node)
{
	if (!node->mixed)
		printf("\t\tinterrupt-parent = <%s>;\n", reference(&node->interrupts[0]->parent));
	printf("\t\tinterrupts%s =", node->mixed ? "-extended" : "");
	for (unsigned int c = 0; c < node->n_interrupts; c++) {
		const struct interrupt *interrupt = node->interrupts[c];

		printf("%s <%s", c ? "," : "",
		       node->mixed ? text("%s ", reference(&interrupt->parent)) : "");
		for (unsigned int i = 0; i < interrupt->parent.cells; i++)
			printf("%s%u", i ? " " : "", interrupt->cells[i]);
		putchar('>');
	}
	puts(";");
}

static void print_node(const struct dpu_node *node)
{
	printf("\n\tdpu@%" PRIx64 " {\n", node->cores[0]->address);
	puts("\t\tcompatible = \"" DPU_COMPATIBLE "\";");
	for (unsigned int c = 0; c < node->n_cores; c++) {
		const struct unit *core = node->cores[c];

		printf("\t\t%s <0x%x 0x%x 0x0 %#x>%c /* %s */\n",
		       c ? "     " : "reg =", (uint32_t)(core->address >> 32),
		       (uint32_t)core->address, DPU_WINDOW, c + 1 < node->n_cores ? ',' : ';',
		       in_comment(core->name));
	}
	if (node->n_interrupts)
		print_interrupts(node);
	else
		puts("\t\t/* This node has no interrupts, so the driver polls the DPU. */");
	puts("\t};");
}

void print_source(const struct handover *handover)
{
	const struct tree *tree = handover->zocl.tree;
	bool interrupts = false, by_number = false;

	for (size_t n = 0; n < handover->n_nodes; n++) {
		for (unsigned int c = 0; c < handover->nodes[n].n_interrupts; c++) {
			interrupts = true;
			by_number |= !handover->nodes[n].interrupts[c]->parent.label;
		}
	}

	printf("/*\n * The DPU of %s, for accelq.\n", in_comment(handover->xclbin.path));
	if (interrupts && tree)
		printf(" * Its interrupts are from the zocl node in %s.\n", in_comment(tree->path));
	else if (interrupts)
		puts(" * No zocl node was found, so the stock KV260 interrupts are assumed.");
	if (by_number)
		puts(" * Their controller has no label. Its phandle may differ in other trees.");
	puts(" */\n/dts-v1/;\n/plugin/;\n");
	puts("&{/} {\n\t#address-cells = <2>;\n\t#size-cells = <2>;");
	for (size_t n = 0; n < handover->n_nodes; n++)
		print_node(&handover->nodes[n]);
	puts("};");
}
