/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PEERS_PEER_H
#define PEERS_PEER_H

#include <linux/device.h>

#include "abi.h"

/**
 * struct peer_scheduler - a way to share the core
 * @init: optional, at probe
 * @fini: undoes that
 * @open: optional; returns a file's state, or NULL without memory
 * @close: waits for that file's jobs, and frees its state
 * @ioctl: any request but PEER_ALLOC. One thread uses a file.
 * @start_ended: called in the interrupt handler
 */
struct peer_scheduler {
	int (*init)(struct device *dev);
	void (*fini)(void);
	void *(*open)(void);
	void (*close)(void *client);
	long (*ioctl)(void *client, unsigned int cmd, unsigned long arg);
	void (*start_ended)(void);
};

extern const struct peer_scheduler peer_stock, peer_drm_sched;
extern unsigned int peer_credits;

/* The caller has the idle core to itself. */
void peer_start(u64 code, const struct peer_bases *bases);

#endif
