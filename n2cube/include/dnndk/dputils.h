/* SPDX-License-Identifier: MIT */
/*
 * libdputils puts a picture of 1 or 3 channels into an input. It is resized bilinearly, and each
 * value becomes (pixel - mean) * scale, times the tensor's own scale.
 *
 * Programs for Vitis AI carry a header of their own that declares the same. It has the same guard,
 * because C++ allows a default argument to be declared only once.
 */
#ifndef _DPUTILS_H_
#define _DPUTILS_H_

/* Programs rely on getting all of OpenCV, whose main header needs every module installed. */
#if __has_include(<opencv2/stitching.hpp>)
#include <opencv2/opencv.hpp>
#else
#include <opencv2/core.hpp>
#endif

#include "n2cube.h"

int dpuSetInputImageWithScale(DPUTask *task, const char *node, const cv::Mat &image, float *means,
			      float scale, int index = 0);

/* The scale is 1. */
int dpuSetInputImage(DPUTask *task, const char *node, const cv::Mat &image, float *means,
		     int index = 0);

/* The scale is 1, and the means are the kernel's. */
int dpuSetInputImage2(DPUTask *task, const char *node, const cv::Mat &image, int index = 0);

#endif
