// SPDX-License-Identifier: GPL-2.0-only
/* QEMU's ZCU102 plus the DPU and the host's folders, as dts/emulated-board.dts describes it. */
#include "selftests/mock/qemu/dpu.h"

#include "exec/address-spaces.h"
#include "hw/9pfs/virtio-9p.h"
#include "hw/boards.h"
#include "hw/irq.h"
#include "hw/qdev-properties.h"
#include "hw/virtio/virtio-mmio.h"
#include "qapi/error.h"
#include "qemu/main-loop.h"
#include "standard-headers/linux/virtio_mmio.h"

#define TYPE_ZCU102 MACHINE_TYPE_NAME("xlnx-zcu102")

#define VIVADO_BASE 0x8f000000
#define VITIS_BASE 0xa0010000
#define VITIS_STRIDE 0x10000
#define RESET_BASE 0xa0100000
#define CONTROL_BASE 0xb0000000
#define DPU_SPI 89
#define INTC_BASE 0xa0110000
#define INTC_SPI 96

#define FOLDERS 5
#define FOLDER_BASE 0xa0200000
#define FOLDER_STRIDE 0x1000
#define FOLDER_SPI 104

static qemu_irq spi(unsigned int number)
{
	return qdev_get_gpio_in(DEVICE(object_resolve_path("/machine/soc/gic", NULL)), (int)number);
}

/* Each core's line goes to both controllers, and the device tree chooses. */
static void fan_out(void *intc, int core, int level)
{
	qemu_set_irq(spi(DPU_SPI + core), level);
	intc_set_input(intc, core, level);
}

static struct intc *add_intc(void)
{
	struct intc *intc = g_new0(struct intc, 1);

	intc_init(intc, spi(INTC_SPI));
	memory_region_add_subregion(get_system_memory(), INTC_BASE, &intc->window);
	return intc;
}

static void add_dpu(struct intc *intc)
{
	struct dpu *dpu = OBJECT_CHECK(struct dpu, qdev_new(TYPE_DPU), TYPE_DPU);
	SysBusDevice *dev = &dpu->parent;
	struct core *core;

	sysbus_realize_and_unref(dev, &error_fatal);
	memory_region_add_subregion(get_system_memory(), CONTROL_BASE, &dpu->control);
	for_each_core(dpu, core)
		sysbus_connect_irq(dev, (int)core->index,
				   qemu_allocate_irq(fan_out, intc, (int)core->index));

	if (dpu->flow == &vivado_flow) {
		sysbus_mmio_map(dev, 0, VIVADO_BASE);
		return;
	}
	for_each_core(dpu, core)
		sysbus_mmio_map(dev, (int)core->index, VITIS_BASE + core->index * VITIS_STRIDE);
	if (dpu->resets)
		memory_region_add_subregion(get_system_memory(), RESET_BASE, &dpu->reset_reg);
}

static uint64_t doorbell_read(void *opaque, hwaddr offset, unsigned int size)
{
	return 0;
}

/*
 * Answer a file request before the CPU goes on. Otherwise the host's speed would decide how far
 * the guest's clock moves meanwhile, and timed runs would not repeat.
 */
static void doorbell_write(void *opaque, hwaddr offset, uint64_t value, unsigned int size)
{
	VirtIODevice *vdev = virtio_bus_get_device(&VIRTIO_MMIO(opaque)->bus);

	if (!vdev)
		return;
	virtio_queue_notify(vdev, 0);
	while (!QLIST_EMPTY(&VIRTIO_9P(vdev)->state.active_list))
		aio_poll(qemu_get_aio_context(), true);
}

static const MemoryRegionOps doorbell_ops = DPU_MMIO_OPS(doorbell, 4);

static void add_folder_transport(unsigned int index)
{
	hwaddr base = FOLDER_BASE + index * FOLDER_STRIDE;
	DeviceState *dev = qdev_new(TYPE_VIRTIO_MMIO);
	MemoryRegion *doorbell = g_new(MemoryRegion, 1);

	qdev_prop_set_bit(dev, "ioeventfd", false);
	sysbus_realize_and_unref(SYS_BUS_DEVICE(dev), &error_fatal);
	sysbus_mmio_map(SYS_BUS_DEVICE(dev), 0, base);
	sysbus_connect_irq(SYS_BUS_DEVICE(dev), 0, spi(FOLDER_SPI + index));

	memory_region_init_io(doorbell, OBJECT(dev), &doorbell_ops, dev, "doorbell", 4);
	memory_region_add_subregion_overlap(get_system_memory(), base + VIRTIO_MMIO_QUEUE_NOTIFY,
					    doorbell, 1);
}

/* QEMU would describe more than 2 GiB of its own RAM to Linux as one range from address 0. */
static void add_ram(MachineState *machine)
{
	MemoryRegion *high = g_new(MemoryRegion, 1);

	memory_region_init_ram(high, NULL, "high-ram", HIGH_RAM_SIZE, &error_fatal);
	memory_region_add_subregion(get_system_memory(), HIGH_RAM_BASE, high);
	guest_memory_add(0, machine->ram);
	guest_memory_add(HIGH_RAM_BASE, high);
}

static void board_init(MachineState *machine)
{
	MACHINE_CLASS(object_class_by_name(TYPE_ZCU102))->init(machine);
	add_ram(machine);
	add_dpu(add_intc());
	for (unsigned int i = 0; i < FOLDERS; i++)
		add_folder_transport(i);
}

static void board_class_init(ObjectClass *class, void *data)
{
	MachineClass *mc = MACHINE_CLASS(class);

	mc->desc = "ZynqMP with a mock DPUCZDX8G";
	mc->init = board_init;
	/* A wrong register access should abort, not read as zero. */
	mc->ignore_memory_transaction_failures = false;
}

static const TypeInfo types[] = { {
	.name = MACHINE_TYPE_NAME("accelq-zynqmp"),
	.parent = TYPE_ZCU102,
	.class_init = board_class_init,
} };

DEFINE_TYPES(types)
