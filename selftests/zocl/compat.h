/* SPDX-License-Identifier: GPL-2.0-only */
/* Included before each of zocl's files, to make up for what Debian's kernel does differently. */

/*
 * zocl adds a memory bank to its own list if two banks have the same address, as those of the stock
 * applications do. That is harmless unless the kernel checks its lists, as Debian's does.
 */
#undef CONFIG_DEBUG_LIST

/*
 * Debian's kernel has neither the FPGA manager nor the calls that set an AI Engine's clock. A Kria
 * application uses neither through zocl, as xmutil programs the FPGA.
 */
#include <linux/fpga/fpga-mgr.h>

#define of_fpga_mgr_get(...) ERR_PTR(-ENODEV)
#define fpga_mgr_put(...) ((void)0)
#define fpga_mgr_load(...) (-ENODEV)
#define fpga_image_info_alloc(...) NULL
#define fpga_image_info_free(...) ((void)0)
#define aie_partition_get_freq(...) (-ENODEV)
#define aie_partition_set_freq_req(...) (-ENODEV)
