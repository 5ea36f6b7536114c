// SPDX-License-Identifier: MIT
/*
 * What "accelq switch on" puts into every process. It is linked as an auxiliary filter on the
 * adapter: the loader puts that just ahead of it, as if preloaded, and says nothing if it is gone.
 */
