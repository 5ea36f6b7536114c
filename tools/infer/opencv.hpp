// SPDX-License-Identifier: MIT
/* The build compiles this by itself, to learn whether the installed OpenCV will do. */
#ifndef TOOLS_INFER_OPENCV_HPP
#define TOOLS_INFER_OPENCV_HPP

#include <opencv2/imgcodecs.hpp>

#if CV_VERSION_MAJOR * 10000 + CV_VERSION_MINOR * 100 + CV_VERSION_REVISION < 40502
#error "OpenCV ignores the orientation of a PNG file before 4.5.2"
#endif

#endif
