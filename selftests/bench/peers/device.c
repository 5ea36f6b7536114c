// SPDX-License-Identifier: GPL-2.0-only
/*
 * What the peers share: the first core of a DPU in the Vitis flow, driven with as few
 * register accesses as accelq makes, and DMA memory.
 */
#include <linux/dma-mapping.h>
#include <linux/interrupt.h>
#include <linux/io-64-nonatomic-lo-hi.h>
#include <linux/miscdevice.h>
#include <linux/mod_devicetable.h>
#include <linux/module.h>
#include <linux/platform_device.h>
#include <linux/uaccess.h>

#include "peer.h"

#define REG_CONTROL 0x00
#define CONTROL_START BIT(0)
#define CONTROL_DONE BIT(1)
#define REG_IRQ_STATUS 0x0c
#define REG_DONE_CLEAR 0x40
#define REG_CODE 0x50
#define REG_BASES 0x60

unsigned int peer_credits;
module_param_named(credits, peer_credits, uint, 0444);
MODULE_PARM_DESC(credits, "drm_sched's credit limit, or 0 for the stock scheduler");

static struct {
	struct device *dev;
	void __iomem *regs;
	u64 bases[PEER_REGIONS];
	const struct peer_scheduler *scheduler;
} dpu;

struct peer_memory {
	struct list_head link;
	struct page *page;
	dma_addr_t address;
	size_t size;
};

struct peer_file {
	struct list_head memory;
	void *client;
};

void peer_start(u64 code, const struct peer_bases *bases)
{
	unsigned long used;

	writel_relaxed(1, dpu.regs + REG_DONE_CLEAR);
	lo_hi_writeq_relaxed(code, dpu.regs + REG_CODE);
	for (used = bases->used & GENMASK(PEER_REGIONS - 1, 0); used; used &= used - 1) {
		unsigned long r = __ffs(used);

		if (dpu.bases[r] != bases->address[r]) {
			dpu.bases[r] = bases->address[r];
			lo_hi_writeq_relaxed(dpu.bases[r], dpu.regs + REG_BASES + 8 * r);
		}
	}
	writel(CONTROL_START, dpu.regs + REG_CONTROL);
}

static irqreturn_t peer_irq(int irq, void *data)
{
	writel_relaxed(readl_relaxed(dpu.regs + REG_IRQ_STATUS), dpu.regs + REG_IRQ_STATUS);
	if (!(readl(dpu.regs + REG_CONTROL) & CONTROL_DONE))
		return IRQ_NONE;

	dpu.scheduler->start_ended();
	return IRQ_HANDLED;
}

static long peer_alloc(struct peer_file *pf, struct peer_alloc __user *user)
{
	struct peer_memory *mem;
	struct peer_alloc args;

	if (copy_from_user(&args, user, sizeof(args)))
		return -EFAULT;

	mem = kzalloc(sizeof(*mem), GFP_KERNEL);
	if (!mem)
		return -ENOMEM;

	mem->size = PAGE_ALIGN(args.size);
	mem->page = dma_alloc_pages(dpu.dev, mem->size, &mem->address, DMA_BIDIRECTIONAL,
				    GFP_KERNEL | __GFP_NOWARN);
	if (!mem->page) {
		kfree(mem);
		return -ENOMEM;
	}
	list_add(&mem->link, &pf->memory);

	if (args.data &&
	    copy_from_user(page_address(mem->page), u64_to_user_ptr(args.data), args.size))
		return -EFAULT;
	dma_sync_single_for_device(dpu.dev, mem->address, mem->size, DMA_BIDIRECTIONAL);
	return put_user(mem->address, &user->address);
}

static long peer_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	struct peer_file *pf = file->private_data;

	if (cmd == PEER_ALLOC)
		return peer_alloc(pf, (void __user *)arg);
	return dpu.scheduler->ioctl(pf->client, cmd, arg);
}

static int peer_open(struct inode *inode, struct file *file)
{
	struct peer_file *pf = kzalloc(sizeof(*pf), GFP_KERNEL);

	if (!pf)
		return -ENOMEM;

	INIT_LIST_HEAD(&pf->memory);
	if (dpu.scheduler->open) {
		pf->client = dpu.scheduler->open();
		if (!pf->client) {
			kfree(pf);
			return -ENOMEM;
		}
	}
	file->private_data = pf;
	return 0;
}

static int peer_release(struct inode *inode, struct file *file)
{
	struct peer_file *pf = file->private_data;
	struct peer_memory *mem, *next;

	if (pf->client)
		dpu.scheduler->close(pf->client);
	list_for_each_entry_safe(mem, next, &pf->memory, link) {
		dma_free_pages(dpu.dev, mem->size, mem->page, mem->address, DMA_BIDIRECTIONAL);
		kfree(mem);
	}
	kfree(pf);
	return 0;
}

static const struct file_operations peer_fops = {
	.owner = THIS_MODULE,
	.open = peer_open,
	.release = peer_release,
	.unlocked_ioctl = peer_ioctl,
};

static struct miscdevice peer_misc = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "dpu-peer",
	.fops = &peer_fops,
};

static void peer_fini(void *unused)
{
	if (dpu.scheduler->fini)
		dpu.scheduler->fini();
}

/* accelq has had the core before, and has left it idle with its interrupt enabled. */
static int peer_probe(struct platform_device *pdev)
{
	int irq = platform_get_irq(pdev, 0);
	int err;

	if (irq < 0)
		return irq;

	dpu.dev = &pdev->dev;
	dpu.scheduler = peer_credits ? &peer_drm_sched : &peer_stock;
	dpu.regs = devm_platform_ioremap_resource(pdev, 0);
	if (IS_ERR(dpu.regs))
		return PTR_ERR(dpu.regs);

	err = dma_set_mask_and_coherent(dpu.dev, DMA_BIT_MASK(32));
	if (!err && dpu.scheduler->init)
		err = dpu.scheduler->init(dpu.dev);
	if (!err)
		err = devm_add_action_or_reset(dpu.dev, peer_fini, NULL);
	if (!err)
		err = devm_request_irq(dpu.dev, irq, peer_irq, 0, "dpu-peer", NULL);
	return err ?: misc_register(&peer_misc);
}

static void peer_remove(struct platform_device *pdev)
{
	misc_deregister(&peer_misc);
}

static const struct of_device_id peer_of_match[] = {
	{ .compatible = "accelq,dpuczdx8g-vitis" },
	{},
};

static struct platform_driver peer_driver = {
	.probe = peer_probe,
	.remove = peer_remove,
	.driver = {
		.name = "dpu-peer",
		.of_match_table = peer_of_match,
		.suppress_bind_attrs = true,
	},
};
module_platform_driver(peer_driver);

MODULE_DESCRIPTION("Other ways to share a DPU, for accelq's benchmarks");
MODULE_LICENSE("GPL");
