// SPDX-License-Identifier: GPL-2.0-only
/*
 * QEMU has no caches. This passes the kernel's cache maintenance on to the mock, which under
 * MOCK_CTL_CACHE sees no other write of the CPU's, and shows the CPU no other write of its own.
 * It follows dma_sync_single_*() alone, so imported buffers are not covered.
 */
#include <linux/dma-direction.h>
#include <linux/io.h>
#include <linux/module.h>
#include <linux/of_address.h>
#include <linux/tracepoint.h>

#include "selftests/mock/control.h"

static bool deaf;
module_param(deaf, bool, 0600);
MODULE_PARM_DESC(deaf, "Lose every sync, as if the driver had left it out");

static u64 __iomem *regs;

static struct cache_hook {
	const char *name;
	enum mock_ctl action;
	struct tracepoint *tracepoint;
} hooks[] = {
	{ "dma_sync_single_for_device", MOCK_CTL_CLEAN },
	{ "dma_sync_single_for_cpu", MOCK_CTL_INVALIDATE },
};

static void cache_pass_on(void *data, struct device *dev, dma_addr_t address, size_t size,
			  enum dma_data_direction dir)
{
	const struct cache_hook *hook = data;

	if (!READ_ONCE(deaf))
		writeq(MOCK_RANGE(address, size), regs + hook->action);
}

static void cache_attach(struct tracepoint *tracepoint, void *data)
{
	struct cache_hook *hook = data;

	if (!strcmp(tracepoint->name, hook->name) &&
	    !tracepoint_probe_register(tracepoint, cache_pass_on, hook))
		hook->tracepoint = tracepoint;
}

static void cache_detach(void)
{
	struct cache_hook *hook;

	for (hook = hooks; hook < hooks + ARRAY_SIZE(hooks); hook++)
		if (hook->tracepoint)
			tracepoint_probe_unregister(hook->tracepoint, cache_pass_on, hook);
	tracepoint_synchronize_unregister();
	iounmap(regs);
}
module_exit(cache_detach);

static int __init cache_init(void)
{
	struct device_node *node = of_find_compatible_node(NULL, NULL, "accelq,mock-control");
	struct cache_hook *hook;

	regs = node ? of_iomap(node, 0) : NULL;
	of_node_put(node);
	if (!regs)
		return -ENODEV;

	for (hook = hooks; hook < hooks + ARRAY_SIZE(hooks); hook++) {
		for_each_kernel_tracepoint(cache_attach, hook);
		if (!hook->tracepoint) {
			cache_detach();
			return -ENOENT;
		}
	}
	return 0;
}
module_init(cache_init);

MODULE_DESCRIPTION("A cache that is not coherent with the mock DPU, for accelq's selftests");
MODULE_LICENSE("GPL");
