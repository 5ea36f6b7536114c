// SPDX-License-Identifier: GPL-2.0-only
/*
 * Open files and buffers outlive the driver's removal from a device, and keep its struct device for
 * DMA. A node holds what the device tree gave that struct device, and every probe of the device
 * shares the same node.
 */
#include <linux/of.h>
#include <linux/of_reserved_mem.h>
#include <linux/platform_device.h>
#include <linux/property.h>
#include <linux/slab.h>

#include "driver/base/compat.h"
#include "driver/dpu/node.h"

/**
 * struct dpu_node - a struct device that is in use
 * @link: This is in dpu_nodes.
 * @users: This many instances of struct dpu_device, current or removed, still hold the node.
 * @dev: Each of @users holds a reference to this device.
 * @has_pool: @dev has a memory pool of its own.
 * @removal: This is notified when @dev leaves its bus.
 */
struct dpu_node {
	struct list_head link;
	unsigned int users;
	struct device *dev;
	bool has_pool;
	struct notifier_block removal;
};

static DEFINE_MUTEX(dpu_nodes_lock); /* It guards the list, and each node's users. */
static LIST_HEAD(dpu_nodes);

/* An overlay that is being removed wants its nodes back at once, and leaks any that are held. */
static int dpu_node_removed(struct notifier_block *nb, unsigned long action, void *dev)
{
	struct device_node *np = dev_of_node(dev);

	if (action != BUS_NOTIFY_REMOVED_DEVICE ||
	    dev != container_of(nb, struct dpu_node, removal)->dev || !np ||
	    !of_node_check_flag(np, OF_DETACHED))
		return NOTIFY_DONE;

	device_set_node(dev, NULL);
	of_node_put(np);
	return NOTIFY_OK;
}

/* Tensors are mapped cached, which takes a pool with pages behind it. */
static int dpu_node_use_pool(struct dpu_node *node)
{
	struct device *dev = node->dev;
	struct device_node *region = of_parse_phandle(dev_of_node(dev), "memory-region", 0);
	int err = 0;

	if (!region)
		return 0;

	node->has_pool = of_property_read_bool(region, "reusable");
	if (node->has_pool)
		err = of_reserved_mem_device_init(dev);
	else
		dev_notice(dev, "%pOF is not reusable: using the default CMA instead\n", region);
	if (err)
		dev_err_probe(dev, err, "%pOF is no shared-dma-pool that was reserved at boot\n",
			      region);
	of_node_put(region);
	return err;
}

static struct dpu_node *dpu_node_create(struct device *dev)
{
	struct dpu_node *node = kzalloc(sizeof(*node), GFP_KERNEL);
	int err;

	if (!node)
		return ERR_PTR(-ENOMEM);

	node->dev = dev;
	node->users = 1;
	node->removal.notifier_call = dpu_node_removed;
	err = dpu_node_use_pool(node) ?: bus_register_notifier(&platform_bus_type, &node->removal);
	if (err) {
		of_reserved_mem_device_release(dev);
		kfree(node);
		return ERR_PTR(err);
	}

	list_add(&node->link, &dpu_nodes);
	return node;
}

/* Returns an error pointer on failure. The caller keeps @dev until dpu_node_put(). */
struct dpu_node *dpu_node_get(struct device *dev)
{
	struct dpu_node *node;

	mutex_lock(&dpu_nodes_lock);
	list_for_each_entry(node, &dpu_nodes, link) {
		if (node->dev == dev) {
			node->users++;
			goto unlock;
		}
	}
	node = dpu_node_create(dev);
unlock:
	mutex_unlock(&dpu_nodes_lock);
	return node;
}

/* Memory goes back to the pool that the device points at, so that must stay until the last. */
void dpu_node_put(struct dpu_node *node)
{
	if (IS_ERR_OR_NULL(node))
		return;

	mutex_lock(&dpu_nodes_lock);
	if (!--node->users) {
		bus_unregister_notifier(&platform_bus_type, &node->removal);
		of_reserved_mem_device_release(node->dev);
		list_del(&node->link);
		kfree(node);
	}
	mutex_unlock(&dpu_nodes_lock);
}

const char *dpu_node_memory_remedy(const struct dpu_node *node)
{
	return node->has_pool ? "enlarge the DPU's memory-region in the device tree" :
				"raise cma= on the kernel command line";
}
