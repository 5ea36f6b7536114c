/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The driver clears the banks between users with this code, and the command estimates its time. */
#ifndef DPU_CLEAR_H
#define DPU_CLEAR_H

#include "isa/sight.h"
#include "isa/writer.h"

/* Zeroes the parts of the banks in the mask, which is not empty. The pattern must be all zeroes. */
void dpu_writer_clear(struct dpu_writer *w, unsigned int parts);

#endif
