// SPDX-License-Identifier: GPL-2.0-only
/*
 * While this is loaded, a platform device is in an IOMMU group whenever a driver probes it. The
 * emulated board has no SMMU, so the group has no domain, and Linux would defer the probe if the
 * device joined it any earlier.
 */
#include <linux/iommu.h>
#include <linux/module.h>
#include <linux/platform_device.h>

static char *device = "";
module_param(device, charp, 0444);
MODULE_PARM_DESC(device, "The name of the platform device");

static struct iommu_group *group;

static int iommu_test_notify(struct notifier_block *block, unsigned long event, void *data)
{
	struct device *dev = data;

	if (strcmp(dev_name(dev), device))
		return NOTIFY_DONE;

	if (event == BUS_NOTIFY_BIND_DRIVER)
		WARN_ON(iommu_group_add_device(group, dev));
	else if (event == BUS_NOTIFY_BOUND_DRIVER || event == BUS_NOTIFY_DRIVER_NOT_BOUND)
		iommu_group_remove_device(dev);
	return NOTIFY_OK;
}

static struct notifier_block notifier = { .notifier_call = iommu_test_notify };

static int __init iommu_test_init(void)
{
	int err;

	group = iommu_group_alloc();
	if (IS_ERR(group))
		return PTR_ERR(group);

	err = bus_register_notifier(&platform_bus_type, &notifier);
	if (err)
		iommu_group_put(group);
	return err;
}
module_init(iommu_test_init);

static void __exit iommu_test_exit(void)
{
	bus_unregister_notifier(&platform_bus_type, &notifier);
	iommu_group_put(group);
}
module_exit(iommu_test_exit);

MODULE_DESCRIPTION("An IOMMU group without an IOMMU, for accelq's selftests");
MODULE_LICENSE("GPL");
