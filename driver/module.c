// SPDX-License-Identifier: GPL-2.0-only
#include <linux/module.h>
#include <linux/platform_device.h>

#include "driver/base/device.h"
#include "driver/dpu/platform.h"

/* Work that ends a job may queue the last put of its objects. */
static void accelq_destroy_workqueues(void)
{
	destroy_workqueue(accelq_signal_wq);
	destroy_workqueue(accelq_wq);
}

static int __init accelq_init(void)
{
	int err;

	accelq_wq = alloc_workqueue("accelq", WQ_UNBOUND, 0);
	if (!accelq_wq)
		return -ENOMEM;

	accelq_signal_wq =
		alloc_workqueue("accelq_signal", WQ_UNBOUND | WQ_HIGHPRI | WQ_MEM_RECLAIM, 0);
	if (!accelq_signal_wq) {
		destroy_workqueue(accelq_wq);
		return -ENOMEM;
	}

	err = platform_driver_register(&dpu_driver);
	if (err)
		accelq_destroy_workqueues();
	return err;
}
module_init(accelq_init);

static void __exit accelq_exit(void)
{
	platform_driver_unregister(&dpu_driver);
	accelq_destroy_workqueues();
}
module_exit(accelq_exit);

MODULE_DESCRIPTION("Shared, preemptible access to AMD's DPUCZDX8G");
MODULE_LICENSE("GPL");
ACCELQ_IMPORT_NS("DMA_BUF");
