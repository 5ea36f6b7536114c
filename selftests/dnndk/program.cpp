// SPDX-License-Identifier: MIT
/*
 * A DNNDK program as users write it, with its kernel linked in: program INPUT-FILE OUTPUT-FILE.
 * It leans on the header for the standard ones, and its status says whether all was right.
 */
#include <dnndk/dnndk.h>
#include <opencv2/imgproc.hpp>

static std::string contents(const char *path)
{
	std::ifstream file(path);

	return { std::istreambuf_iterator<char>(file), {} };
}

/* The input must hold what OpenCV's own resizing gives, less the kernel's means, times @scale. */
static bool holds(DPUTask *task, const cv::Mat &picture, float scale)
{
	const cv::Size size(dpuGetInputTensorWidth(task, "Layer0"),
			    dpuGetInputTensorHeight(task, "Layer0"));
	const int8_t *input = dpuGetInputTensorAddress(task, "Layer0");
	const float means[] = { 104, 117, 123 };
	cv::Mat resized;

	scale *= dpuGetInputTensorScale(task, "Layer0");
	cv::resize(picture, resized, size, 0, 0, cv::INTER_LINEAR);
	for (int i = 0; i < 3 * size.area(); i++)
		if (input[i] != (int8_t)(int)((resized.data[i] - means[i % 3]) * scale))
			return false;
	return true;
}

static bool takes_pictures(DPUTask *task)
{
	cv::Mat large(301, 403, CV_8UC3);
	const cv::Mat part = large(cv::Rect(1, 2, dpuGetInputTensorWidth(task, "Layer0"),
					    dpuGetInputTensorHeight(task, "Layer0")));
	float means[] = { 104, 117, 123 };

	cv::randu(large, 0, 256);
	dpuSetExceptionMode(N2CUBE_EXCEPTION_MODE_RET_ERR_CODE);
	return !dpuSetInputImage2(task, "Layer0", large) && holds(task, large, 1) &&
	       !dpuSetInputImage(task, "Layer0", part, means) && holds(task, part, 1) &&
	       !dpuSetInputImageWithScale(task, "Layer0", part.clone(), means, 0.01f) &&
	       holds(task, part, 0.01f) && dpuSetInputImage2(task, "Layer0", cv::Mat()) == -2 &&
	       dpuSetInputImage2(task, "Layer0", cv::Mat(9, 9, CV_8UC1)) == -2004;
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;

	std::string input = contents(argv[1]), output = contents(argv[2]);

	dpuOpen();
	DPUKernel *kernel = dpuLoadKernel("net_0");
	DPUTask *task = dpuCreateTask(kernel, 0);

	dpuSetInputTensorInHWCInt8(task, "Layer0", (int8_t *)input.data(), input.size());
	std::thread(dpuRunTask, task).join();
	bool right =
		!memcmp(dpuGetOutputTensorAddress(task, "Concat"), output.data(), output.size());

	right = right && takes_pictures(task);
	dpuDestroyTask(task);
	dpuDestroyKernel(kernel);
	dpuClose();
	return !right;
}
