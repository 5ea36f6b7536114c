// SPDX-License-Identifier: GPL-2.0-only
/* AMD's AXI interrupt controller with level inputs, as far as Linux's driver uses it. */
#include "selftests/mock/qemu/dpu.h"

#include "hw/irq.h"

#define INTC_STATUS 0x00
#define INTC_ENABLE 0x08
#define INTC_ACKNOWLEDGE 0x0c
#define INTC_SET_ENABLE 0x10
#define INTC_CLEAR_ENABLE 0x14
#define INTC_VECTOR 0x18
#define INTC_MASTER 0x1c
#define INTC_MASTER_ON 3
#define INTC_BYTES 0x1000

/* An input that is high sets its status bit, which stays set until it is acknowledged. */
static void intc_update(struct intc *intc)
{
	intc->status |= intc->inputs;
	qemu_set_irq(intc->output, intc->master == INTC_MASTER_ON && (intc->status & intc->enable));
}

static uint64_t intc_read(void *opaque, hwaddr offset, unsigned int size)
{
	struct intc *intc = opaque;
	uint32_t pending = intc->status & intc->enable;

	switch (offset) {
	case INTC_STATUS:
		return intc->status;
	case INTC_ENABLE:
		return intc->enable;
	case INTC_VECTOR:
		return pending ? ctz32(pending) : UINT32_MAX;
	case INTC_MASTER:
		return intc->master;
	default:
		return 0;
	}
}

static void intc_write(void *opaque, hwaddr offset, uint64_t value, unsigned int size)
{
	struct intc *intc = opaque;

	if (offset == INTC_ENABLE)
		intc->enable = value;
	else if (offset == INTC_ACKNOWLEDGE)
		intc->status &= ~value;
	else if (offset == INTC_SET_ENABLE)
		intc->enable |= value;
	else if (offset == INTC_CLEAR_ENABLE)
		intc->enable &= ~value;
	else if (offset == INTC_MASTER)
		intc->master = value;
	intc_update(intc);
}

static const MemoryRegionOps intc_ops = DPU_MMIO_OPS(intc, 4);

void intc_set_input(struct intc *intc, unsigned int input, bool high)
{
	intc->inputs = deposit32(intc->inputs, (int)input, 1, high);
	intc_update(intc);
}

void intc_init(struct intc *intc, qemu_irq output)
{
	intc->output = output;
	memory_region_init_io(&intc->window, NULL, &intc_ops, intc, "axi-intc", INTC_BYTES);
}
