// SPDX-License-Identifier: GPL-2.0-only
/* A core is reset at probe, and after a hang. */
#include "driver/dpu/dpu.h"
#include "driver/dpu/irq.h"
#include "driver/dpu/reset.h"

int dpu_core_reset(struct dpu_core *core)
{
	int err;

	/* A core in reset does not answer on the bus. */
	dpu_irq_disable(core);
	err = core->dpu->flow->reset(core);
	dpu_irq_enable(core);

	/* No base has this value, so the next start writes them all. */
	memset(core->bases, 0xff, sizeof(core->bases));
	return err;
}
