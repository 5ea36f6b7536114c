/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ACCELQ_ADMIT_H
#define ACCELQ_ADMIT_H

#include "common/admission.h"
#include "driver/base/device.h"

/**
 * struct accelq_demand - what one program can make others wait for
 * @node: This is in accelq_device.demands once the program has been admitted.
 * @cut: This has the longest call and stubs of the program's cut form, and the program's user.
 * @longest_us: No call of that form with its save stub, and no restore stub, has a longer estimate.
 * @fallback_us: If the banks do not survive, the program runs uncut with this estimate; or it is 0.
 */
struct accelq_demand {
	struct hlist_node node;
	struct accelq_stream cut;
	u32 longest_us;
	u32 fallback_us;
};

/**
 * struct accelq_grant - a reservation, as admission sees it
 * @link: This is in accelq_device.grants while the reservation is admitted.
 * @core: It is admitted to this core.
 * @stream: It is admitted with these figures.
 * @policy: This is the reservation as the policy sees it. accelq_device.lock guards it.
 */
struct accelq_grant {
	struct list_head link;
	unsigned int core;
	struct accelq_stream stream;
	struct accelq_reservation policy;
};

int accelq_admit_program(struct accelq_device *adev, struct accelq_demand *demand,
			 struct accelq_reason *why);
void accelq_dismiss_program(struct accelq_device *adev, struct accelq_demand *demand);
int accelq_admit_call_limit(struct accelq_device *adev, u32 limit_us);

void accelq_stream_cover(struct accelq_device *adev, struct accelq_stream *stream,
			 const struct accelq_demand *demand);
int accelq_admit_grant(struct accelq_device *adev, struct accelq_grant *grant, unsigned long cores,
		       struct accelq_reason *why);
int accelq_admit_growth(struct accelq_device *adev, struct accelq_grant *grant,
			const struct accelq_demand *demand, struct accelq_reason *why);
void accelq_dismiss_grant(struct accelq_device *adev, struct accelq_grant *grant);

#endif /* ACCELQ_ADMIT_H */
