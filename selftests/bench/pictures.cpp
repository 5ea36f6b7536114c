// SPDX-License-Identifier: GPL-2.0-only
/*
 * pictures_bench MODEL.xmodel...: a camera's frame into a model's int8 input, by libaccelq-image
 * and by OpenCV's fastest way. OpenCV keeps all of its buffers, paints the background only once, and
 * writes straight into the tensor. Each way must give the tensor that we give, within MAX_STEPS.
 */
#include <accelq_image.h>
#include <chrono>
#include <cstdio>
#include <err.h>
#include <functional>
#include <map>
#include <opencv2/imgproc.hpp>

#include "selftests/libsched/tensors/bench_input.h"

using cv::Mat;
using cv::Size;
using Ways = std::map<std::string, std::function<void()>>;

/* As for YOLOX, the stored value is half of the pixel's. */
static const double GAIN = 0.5;
static const double MAX_STEPS = 2;
static const int BACKGROUND = 114;

/* The first round allocates, and a timer's tick can fall into only one of the others. */
static double time_us(const std::function<void()> &work)
{
	std::chrono::duration<double, std::micro> best = std::chrono::hours(1);

	for (int round = 0; round < 3; round++) {
		auto start = std::chrono::steady_clock::now();

		work();
		best = std::min<decltype(best)>(best, std::chrono::steady_clock::now() - start);
	}
	return best.count();
}

/* Like a camera's, the picture has fine detail in its brightness and little in its colours. */
static Mat make_frame(accelq_pixels pixels, Size size)
{
	Mat tile(size / 10, CV_8U), frame;

	cv::randu(tile, 60, 200);
	Mat luma = cv::repeat(tile, 10, 10), uv;
	const Mat corners = (cv::Mat_<uint8_t>(2, 4) << 110, 145, 140, 115, 145, 110, 115, 140);

	cv::resize(corners.reshape(2), uv, Size(size.width / 2, size.height / 2));
	if (pixels == ACCELQ_PIXELS_NV12) {
		cv::vconcat(luma, uv.reshape(1), frame);
	} else if (pixels == ACCELQ_PIXELS_YUYV) {
		Mat doubled;

		cv::hconcat(uv, uv, doubled);
		cv::merge(std::vector<Mat>{ luma, doubled.reshape(1, size.height) }, frame);
	} else {
		cv::cvtColorTwoPlane(luma, uv, frame, cv::COLOR_YUV2BGR_NV12);
	}
	return frame;
}

/* The ways from @frame to @bgr, which has its final size, with one kind of bilinear @filter. */
static Ways ways_to_bgr(accelq_pixels pixels, const Mat &frame, Mat &bgr, int filter)
{
	static Mat large, luma, uv, large_uv[2], small_uv[2], pairs, quads;
	const Size size = bgr.size(), half = size / 2;
	const int rows = frame.rows * 2 / 3;
	auto resize = [=](const Mat &from, Mat &to, Size to_size) {
		cv::resize(from, to, to_size, 0, 0, filter);
	};
	auto from_planes = [&bgr] { cv::cvtColorTwoPlane(luma, uv, bgr, cv::COLOR_YUV2BGR_NV12); };
	auto yuyv_colours = [=] {
		resize(frame.reshape(4), quads, half);
		uv.create(half, CV_8UC2);
		cv::mixChannels(quads, uv, std::vector<int>{ 1, 0, 3, 1 });
	};

	if (pixels == ACCELQ_PIXELS_BGR)
		return { { "resize", [=, &bgr] { resize(frame, bgr, size); } } };

	const int code =
		pixels == ACCELQ_PIXELS_NV12 ? cv::COLOR_YUV2BGR_NV12 : cv::COLOR_YUV2BGR_YUYV;
	Ways ways = { { "convert first", [=, &bgr] {
			       cv::cvtColor(frame, large, code);
			       resize(large, bgr, size);
		       } } };

	/* OpenCV converts YUV only at an even size. */
	if (half * 2 != size)
		return ways;
	if (pixels == ACCELQ_PIXELS_NV12) {
		const Mat y = frame.rowRange(0, rows);
		const Mat colours = frame.rowRange(rows, frame.rows).reshape(2);

		ways["resize two planes"] = [=] {
			resize(y, luma, size);
			resize(colours, uv, half);
			from_planes();
		};
		ways["resize three planes"] = [=] {
			resize(y, luma, size);
			cv::split(colours, large_uv);
			resize(large_uv[0], small_uv[0], half);
			resize(large_uv[1], small_uv[1], half);
			cv::merge(small_uv, 2, uv);
			from_planes();
		};
		return ways;
	}

	ways["extract, then resize"] = [=] {
		cv::extractChannel(frame, large, 0);
		resize(large, luma, size);
		yuyv_colours();
		from_planes();
	};
	ways["split, then resize"] = [=] {
		cv::split(frame, large_uv);
		resize(large_uv[0], luma, size);
		yuyv_colours();
		from_planes();
	};
	ways["resize, then extract"] = [=] {
		resize(frame, pairs, size);
		cv::extractChannel(pairs, luma, 0);
		yuyv_colours();
		from_planes();
	};
	return ways;
}

static Ways ways_to_int8(const Mat &bgr, Mat &stored)
{
	Mat table(1, 256, CV_8S);

	for (int level = 0; level < table.cols; level++)
		table.at<int8_t>(level) = int8_t(level * GAIN);
	return { { "convertTo", [&] { bgr.convertTo(stored, CV_8S, GAIN, -GAIN / 2); } },
		 { "convertScaleAbs",
		   [&] {
			   Mat bytes(stored.size(), CV_8UC3, stored.data, stored.step);

			   cv::convertScaleAbs(bgr, bytes, GAIN, -GAIN / 2);
		   } },
		 { "addWeighted",
		   [&] {
			   Mat bytes(stored.size(), CV_8UC3, stored.data, stored.step);

			   cv::addWeighted(bgr, GAIN, bgr, 0, -GAIN / 2, bytes);
		   } },
		 { "LUT", [&, table] { cv::LUT(bgr, table, stored); } } };
}

/* Prints the time of each way, and returns the shortest. @right judges what a way has made. */
static double fastest(const Ways &ways, const std::string &what, Mat &made,
		      const std::function<bool()> &right)
{
	double best = INFINITY;

	for (const auto &way : ways) {
		made = 0;
		double us = time_us(way.second);

		if (!right())
			errx(1, "%s: \"%s\" gives another tensor", what.c_str(), way.first.c_str());
		printf("way_us\t%.1f\t%s: %s\n", us, what.c_str(), way.first.c_str());
		best = std::min(best, us);
	}
	return best;
}

static void compare(accelq_tensor *tensor, const std::string &name, accelq_pixels pixels, Size size)
{
	const auto *info = accelq_tensor_info(tensor);
	const Mat whole(int(info->shape[1]), int(info->shape[2]), CV_8SC3,
			accelq_tensor_data(tensor));
	const Mat frame = make_frame(pixels, size);
	const std::string what = name + " " + std::to_string(size.height) + "p";
	accelq_image_options options = {};
	accelq_image image = {};
	accelq_placement at;

	image.data = frame.data;
	image.width = size.width;
	image.height = size.height;
	image.pixels = pixels;
	options.fit = ACCELQ_FIT_LETTERBOX;
	options.order = ACCELQ_PIXELS_BGR;
	options.background = BACKGROUND;
	options.norm.channels = 1;
	options.norm.scale[0] = float(GAIN * info->scale);
	printf("ours_us\t%.1f\t%s\n",
	       time_us([&] { must(accelq_tensor_set_image(tensor, &image, &options, &at)); }),
	       what.c_str());

	Mat stored = whole(
		cv::Rect(int(at.area.x), int(at.area.y), int(at.area.width), int(at.area.height)));
	Mat ours = stored.clone(), bgr(stored.size(), CV_8UC3);
	const Ways quantisers = ways_to_int8(bgr, stored);
	auto is_ours = [&] { return cv::norm(stored, ours, cv::NORM_INF) <= MAX_STEPS; };
	Ways ways = ways_to_bgr(pixels, frame, bgr, cv::INTER_LINEAR);

	for (const auto &way : ways_to_bgr(pixels, frame, bgr, cv::INTER_LINEAR_EXACT))
		ways[way.first + ", exactly"] = way.second;
	double us = fastest(ways, what, bgr, [&] {
		quantisers.at("convertTo")();
		return is_ours();
	});

	us += fastest(quantisers, what, stored, is_ours);
	printf("opencv_us\t%.1f\t%s\n", us, what.c_str());
}

int main(int argc, char **argv)
{
	accelq_job *job;

	if (argc < 2)
		errx(2, "usage: pictures_bench MODEL.xmodel...");
	must(accelq_job_create(load_picture_model(argv + 1), nullptr, &job));
	for (Size size : { Size(1280, 720), Size(1920, 1080) }) {
		compare(accelq_job_input(job, 0), "NV12", ACCELQ_PIXELS_NV12, size);
		compare(accelq_job_input(job, 0), "YUYV", ACCELQ_PIXELS_YUYV, size);
		compare(accelq_job_input(job, 0), "BGR", ACCELQ_PIXELS_BGR, size);
	}
	return 0;
}
