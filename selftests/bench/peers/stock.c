// SPDX-License-Identifier: GPL-2.0-only
/*
 * The way of AMD's driver: a mutex, a blocking ioctl with a timeout, and the whole model in one
 * start. That driver also rewrites every register and reads ten counters back, which this saves.
 */
#include <linux/completion.h>
#include <linux/mutex.h>
#include <linux/uaccess.h>

#include "peer.h"

#define STOCK_TIMEOUT (5 * HZ)

static DEFINE_MUTEX(core_lock);
static DECLARE_COMPLETION(ended);

static long stock_ioctl(void *client, unsigned int cmd, unsigned long arg)
{
	struct peer_run run;
	unsigned long left;

	if (cmd == PEER_URGENT)
		return 0;
	if (cmd != PEER_RUN)
		return -ENOTTY;
	if (copy_from_user(&run, (void __user *)arg, sizeof(run)))
		return -EFAULT;

	mutex_lock(&core_lock);
	peer_start(run.code, &run.bases);
	left = wait_for_completion_timeout(&ended, STOCK_TIMEOUT);
	mutex_unlock(&core_lock);
	return left ? 0 : -ETIMEDOUT;
}

static void stock_start_ended(void)
{
	complete(&ended);
}

const struct peer_scheduler peer_stock = {
	.ioctl = stock_ioctl,
	.start_ended = stock_start_ended,
};
