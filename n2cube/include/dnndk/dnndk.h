/* SPDX-License-Identifier: MIT */
/* This is the header that DNNDK programs include. */
#ifndef ACCELQ_DNNDK_DNNDK_H
#define ACCELQ_DNNDK_DNNDK_H

#include "n2cube.h"

/* Up to DNNDK 3.1, programs also get the functions for pictures from here, and OpenCV with them. */
#if defined(__cplusplus) && __has_include(<opencv2/core.hpp>)
#include "dputils.h"
#endif

#endif
