/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ACCELQ_USAGE_H
#define ACCELQ_USAGE_H

#include "driver/objects/client.h"

int accelq_usage_open(struct accelq_client *client);
void accelq_usage_close(struct accelq_client *client);
void accelq_usage_of(struct accelq_client *client, struct accelq_usage_args *usage);
bool accelq_usage_of_program(struct accelq_client *client, unsigned long handle,
			     struct accelq_usage_args *usage);
int accelq_usage_find(struct accelq_client *caller, struct accelq_usage_args *usage);

#endif /* ACCELQ_USAGE_H */
