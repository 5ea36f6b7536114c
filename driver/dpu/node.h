/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ACCELQ_DPU_NODE_H
#define ACCELQ_DPU_NODE_H

struct device;
struct dpu_node;

struct dpu_node *dpu_node_get(struct device *dev);
void dpu_node_put(struct dpu_node *node);
const char *dpu_node_memory_remedy(const struct dpu_node *node);

#endif /* ACCELQ_DPU_NODE_H */
