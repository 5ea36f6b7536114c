// SPDX-License-Identifier: MIT
/*
 * What "accelq switch on" puts into every process. It is linked as an auxiliary filter on the
 * adapter: the loader puts that just ahead of it, as if preloaded, and says nothing if it is gone.
 */

/*
 * Replaces the Vitis AI Library's variable, with the value that XLNX_ENABLE_C_SOFTMAX=1 gives it.
 * The Library reads its environment before a constructor here could set that.
 */
int GLOBAL_ENABLE_C_SOFTMAX = 2;
