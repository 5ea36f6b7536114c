// SPDX-License-Identifier: GPL-2.0-only
/* Keeps dpu.dtso applied while it is loaded, as an FPGA manager does with a design's overlay. */
#include <linux/module.h>
#include <linux/of.h>

extern const u8 __dtbo_dpu_begin[], __dtbo_dpu_end[];

static int changeset;

static int __init overlay_init(void)
{
	int err = of_overlay_fdt_apply(__dtbo_dpu_begin, __dtbo_dpu_end - __dtbo_dpu_begin,
				       &changeset, NULL);

	if (err)
		of_overlay_remove(&changeset);
	return err;
}
module_init(overlay_init);

static void __exit overlay_exit(void)
{
	WARN_ON(of_overlay_remove(&changeset));
}
module_exit(overlay_exit);

MODULE_DESCRIPTION("A DPU in a device-tree overlay, for accelq's selftests");
MODULE_LICENSE("GPL");
