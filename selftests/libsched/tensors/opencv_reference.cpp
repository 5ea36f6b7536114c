// SPDX-License-Identifier: GPL-2.0-only
#include <map>
#include <opencv2/imgproc.hpp>

#include "selftests/libsched/tensors/opencv_reference.h"

void opencv_reference(const accelq_image *image, const accelq_rect *region, accelq_pixels order,
		      uint8_t *to, int width, int height)
{
	struct Format {
		int channels, half_rows, to_rgb;
	};
	static const std::map<accelq_pixels, Format> formats = {
		{ ACCELQ_PIXELS_RGB, { 3, 2, -1 } },
		{ ACCELQ_PIXELS_BGR, { 3, 2, cv::COLOR_BGR2RGB } },
		{ ACCELQ_PIXELS_RGBA, { 4, 2, cv::COLOR_RGBA2RGB } },
		{ ACCELQ_PIXELS_BGRA, { 4, 2, cv::COLOR_BGRA2RGB } },
		{ ACCELQ_PIXELS_GREY, { 1, 2, cv::COLOR_GRAY2RGB } },
		{ ACCELQ_PIXELS_YUYV, { 2, 2, cv::COLOR_YUV2RGB_YUYV } },
		{ ACCELQ_PIXELS_UYVY, { 2, 2, cv::COLOR_YUV2RGB_UYVY } },
		{ ACCELQ_PIXELS_NV12, { 1, 3, cv::COLOR_YUV2RGB_NV12 } },
		{ ACCELQ_PIXELS_I420, { 1, 3, cv::COLOR_YUV2RGB_I420 } },
	};
	const Format &format = formats.at(image->pixels);
	const cv::Mat source(int(image->height) * format.half_rows / 2, int(image->width),
			     CV_8UC(format.channels), const_cast<void *>(image->data));
	cv::Mat result(height, width, CV_8UC(order == ACCELQ_PIXELS_GREY ? 1 : 3), to), picture;

	if (format.to_rgb < 0)
		picture = source.clone();
	else
		cv::cvtColor(source, picture, format.to_rgb);
	if (order != ACCELQ_PIXELS_RGB)
		cv::cvtColor(picture, picture,
			     order == ACCELQ_PIXELS_BGR ? cv::COLOR_RGB2BGR : cv::COLOR_RGB2GRAY);
	cv::resize(picture(cv::Rect(int(region->x), int(region->y), int(region->width),
				    int(region->height))),
		   result, result.size());
}
