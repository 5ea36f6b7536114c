// SPDX-License-Identifier: GPL-2.0-only
/*
 * QEMU has no caches. This passes the kernel's cache maintenance on to the mock, which under
 * MOCK_CTL_CACHE sees no other write of the CPU's, and shows the CPU no other write of its own.
 * It probes the two functions that all streaming DMA ends in, whichever driver owns the memory.
 */
#include <linux/dma-direction.h>
#include <linux/io.h>
#include <linux/kprobes.h>
#include <linux/module.h>
#include <linux/of_address.h>

#include "selftests/mock/control.h"

static bool deaf;
module_param(deaf, bool, 0600);
MODULE_PARM_DESC(deaf, "Lose every sync, as if the driver had left it out");

static bool enable;
module_param(enable, bool, 0400);
MODULE_PARM_DESC(enable, "Turn the mock's cache on, which must come before accelq is loaded");

static u64 __iomem *control;

static void cache_pass_on(struct pt_regs *regs, enum mock_ctl action)
{
	if (!READ_ONCE(deaf))
		writeq(MOCK_RANGE(regs_get_kernel_argument(regs, 0),
				  regs_get_kernel_argument(regs, 1)),
		       control + action);
}

static int cache_for_device(struct kprobe *probe, struct pt_regs *regs)
{
	cache_pass_on(regs, MOCK_CTL_CLEAN);
	return 0;
}

static int cache_for_cpu(struct kprobe *probe, struct pt_regs *regs)
{
	if ((u32)regs_get_kernel_argument(regs, 2) != DMA_TO_DEVICE)
		cache_pass_on(regs, MOCK_CTL_INVALIDATE);
	return 0;
}

static struct kprobe *probes[] = {
	&(struct kprobe){ .symbol_name = "arch_sync_dma_for_device",
			  .pre_handler = cache_for_device },
	&(struct kprobe){ .symbol_name = "arch_sync_dma_for_cpu", .pre_handler = cache_for_cpu },
};

static void __exit cache_exit(void)
{
	unregister_kprobes(probes, ARRAY_SIZE(probes));
	iounmap(control);
}
module_exit(cache_exit);

static int __init cache_init(void)
{
	struct device_node *node = of_find_compatible_node(NULL, NULL, "accelq,mock-control");
	int err;

	control = node ? of_iomap(node, 0) : NULL;
	of_node_put(node);
	if (!control)
		return -ENODEV;

	err = register_kprobes(probes, ARRAY_SIZE(probes));
	if (err)
		iounmap(control);
	else if (enable)
		writeq(1, control + MOCK_CTL_CACHE);
	return err;
}
module_init(cache_init);

MODULE_DESCRIPTION("A cache that is not coherent with the mock DPU, for accelq's selftests");
MODULE_LICENSE("GPL");
