// SPDX-License-Identifier: GPL-2.0-only
/* The device's type and properties. Its sysbus regions are the register map's windows. */
#include "selftests/mock/qemu/dpu.h"

#include "hw/qdev-properties.h"
#include "qapi/error.h"

#define MAX_START_US 1000

static const Property properties[] = {
	DEFINE_PROP_STRING("flow", struct dpu, flow_name),
	DEFINE_PROP_UINT64("fingerprint", struct dpu, fingerprint, 0),
	DEFINE_PROP_UINT32("cores", struct dpu, nr_cores, 1),
	DEFINE_PROP_BOOL("resets", struct dpu, resets, false),
	DEFINE_PROP_BOOL("soft-reset", struct dpu, soft_reset, false),
	DEFINE_PROP_UINT32("mhz", struct dpu, mhz, DPU_MHZ),
	DEFINE_PROP_BOOL("high-memory", struct dpu, high_memory, false),
	DEFINE_PROP_BOOL("compute", struct dpu, compute, true),
	DEFINE_PROP_BOOL("lose-banks", struct dpu, lose_banks, false),
	DEFINE_PROP_BOOL("any-shape", struct dpu, any_shape, false),
	DEFINE_PROP_UINT32("start-us", struct dpu, start_us, 10),
	DEFINE_PROP_UINT32("transfer-cycles", struct dpu, transfer_cycles, 4),
	DEFINE_PROP_UINT32("jitter", struct dpu, jitter_percent, 5),
	DEFINE_PROP_UINT32("seed", struct dpu, seed, 1),
	DEFINE_PROP_UINT32("slowdown", struct dpu, slowdown, 1),
	DEFINE_PROP_UINT32("lose-weights", struct dpu, lose_weights, 0),
	DEFINE_PROP_UINT32("round-bases", struct dpu, round_bases, 0),
	DEFINE_PROP_UINT32("no-tail-mask", struct dpu, no_tail_mask, 0),
	DEFINE_PROP_UINT32("miscompute", struct dpu, miscompute, 0),
	DEFINE_PROP_UINT32("miscompute-bytes", struct dpu, miscompute_bytes, 0),
};

static bool in_range(const char *name, uint32_t value, uint32_t min, uint32_t max, Error **errp)
{
	if (value >= min && value <= max)
		return true;
	error_setg(errp, TYPE_DPU ": %s must be %u to %u", name, min, max);
	return false;
}

static void dpu_realize(DeviceState *dev, Error **errp)
{
	struct dpu *dpu = OBJECT_CHECK(struct dpu, dev, TYPE_DPU);
	struct dpu_target storage, *target = &storage;

	if (!in_range("cores", dpu->nr_cores, 1, MOCK_MAX_CORES, errp) ||
	    !in_range("jitter", dpu->jitter_percent, 0, 100, errp) ||
	    !in_range("mhz", dpu->mhz, 1, 4 * DPU_MHZ, errp) ||
	    !in_range("start-us", dpu->start_us, 0, MAX_START_US, errp) ||
	    !in_range("slowdown", dpu->slowdown, 1, DPU_MAX_SLOWDOWN, errp))
		return;
	dpu->flow = g_strcmp0(dpu->flow_name, "vivado") ? &vitis_flow : &vivado_flow;
	dpu->jitter = g_rand_new_with_seed(dpu->seed);

	/* A DPU of another family still shows its fingerprint, for the driver to refuse. */
	if (dpu_target_init(target, dpu->fingerprint))
		target = NULL;
	streams_init(dpu, target);
	for (unsigned int i = 0; i < dpu->nr_cores; i++)
		core_init(dpu, i, target);
	control_init(dpu);
	dpu->flow->init(dpu);
}

static void dpu_class_init(ObjectClass *class, void *data)
{
	DeviceClass *dc = DEVICE_CLASS(class);

	dc->realize = dpu_realize;
	device_class_set_props(dc, properties);
}

static const TypeInfo types[] = { {
	.name = TYPE_DPU,
	.parent = TYPE_SYS_BUS_DEVICE,
	.instance_size = sizeof(struct dpu),
	.class_init = dpu_class_init,
} };

DEFINE_TYPES(types)
