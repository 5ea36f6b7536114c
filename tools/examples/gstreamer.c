// SPDX-License-Identifier: MIT
/*
 * Classify the newest frame of a GStreamer source, again and again:
 *
 *	gstreamer MODEL.xmodel v4l2src device=/dev/video0
 *
 * The appsink holds one frame, and replaces it when the next arrives. So a model that is slower
 * than the camera skips frames and never falls behind. Build this program with:
 *
 *	cc gstreamer.c -o gstreamer $(pkg-config --cflags --libs libaccelq-image \
 *		gstreamer-app-1.0 gstreamer-video-1.0)
 */
#include <accelq_image.h>
#include <gst/app/gstappsink.h>
#include <gst/video/video.h>
#include <stdbool.h>

#include "classifier.h"

/* videoconvert does nothing if the source gives one of these formats. */
#define SINK                                                                                 \
	" ! videoconvert ! video/x-raw,format={NV12,I420,YUY2,UYVY,RGB,BGR,RGBx,BGRx,GRAY8}" \
	" ! appsink name=sink max-buffers=1 drop=true sync=false"

static enum accelq_pixels pixels_of(const GstVideoInfo *info)
{
	bool full = info->colorimetry.range == GST_VIDEO_COLOR_RANGE_0_255;
	bool bt709 = info->colorimetry.matrix == GST_VIDEO_COLOR_MATRIX_BT709;

#define YUV(name) (full ? name##_FULL : bt709 ? name##_BT709 : name)
	switch (GST_VIDEO_INFO_FORMAT(info)) {
	case GST_VIDEO_FORMAT_NV12:
		return YUV(ACCELQ_PIXELS_NV12);
	case GST_VIDEO_FORMAT_I420:
		return YUV(ACCELQ_PIXELS_I420);
	case GST_VIDEO_FORMAT_YUY2:
		return YUV(ACCELQ_PIXELS_YUYV);
	case GST_VIDEO_FORMAT_UYVY:
		return YUV(ACCELQ_PIXELS_UYVY);
	case GST_VIDEO_FORMAT_RGB:
		return ACCELQ_PIXELS_RGB;
	case GST_VIDEO_FORMAT_BGR:
		return ACCELQ_PIXELS_BGR;
	case GST_VIDEO_FORMAT_RGBx:
		return ACCELQ_PIXELS_RGBA;
	case GST_VIDEO_FORMAT_BGRx:
		return ACCELQ_PIXELS_BGRA;
	default:
		return ACCELQ_PIXELS_GREY;
	}
}

static void set_frame(struct accelq_tensor *input, GstSample *sample)
{
	const struct accelq_image_options options = { .norm = classifier_norm };
	struct accelq_image image;
	GstVideoFrame frame = {};
	GstVideoInfo info;

	if (!gst_video_info_from_caps(&info, gst_sample_get_caps(sample)) ||
	    !gst_video_frame_map(&frame, &info, gst_sample_get_buffer(sample), GST_MAP_READ))
		errx(1, "cannot read a frame");
	image = (struct accelq_image){ .data = frame.data[0],
				       .width = info.width,
				       .height = info.height,
				       .pixels = pixels_of(&info),
				       .stride = frame.info.stride[0],
				       .uv = frame.data[1],
				       .v = frame.data[2],
				       .uv_stride = frame.info.stride[1] };
	if (accelq_tensor_set_image(input, &image, &options, NULL))
		errx(1, "%s", accelq_error());
	gst_video_frame_unmap(&frame);
}

/* Returns NULL at the end of the stream. An element that fails says so only on the bus. */
static GstSample *next_sample(GstAppSink *sink, GstBus *bus)
{
	for (;;) {
		GstSample *sample = gst_app_sink_try_pull_sample(sink, 100 * GST_MSECOND);
		GstMessage *message = gst_bus_pop_filtered(bus, GST_MESSAGE_ERROR);
		GError *error;

		if (message) {
			gst_message_parse_error(message, &error, NULL);
			errx(1, "%s: %s", GST_MESSAGE_SRC_NAME(message), error->message);
		}
		if (sample || gst_app_sink_is_eos(sink))
			return sample;
	}
}

int main(int argc, char **argv)
{
	struct accelq_device *device;
	struct accelq_model *model;
	struct accelq_job *job;
	GstElement *pipeline;
	GError *error = NULL;
	GstSample *sample;
	GstAppSink *sink;

	gst_init(&argc, &argv);
	if (argc < 3)
		errx(2, "usage: gstreamer MODEL.xmodel SOURCE...");
	if (accelq_open(NULL, &device) || accelq_model_load(device, argv[1], NULL, &model) ||
	    accelq_job_create(model, NULL, &job))
		errx(1, "%s", accelq_error());

	pipeline = gst_parse_launch(g_strconcat(g_strjoinv(" ", argv + 2), SINK, NULL), &error);
	if (error)
		errx(1, "%s", error->message);
	sink = GST_APP_SINK(gst_bin_get_by_name(GST_BIN(pipeline), "sink"));
	gst_element_set_state(pipeline, GST_STATE_PLAYING);

	while ((sample = next_sample(sink, GST_ELEMENT_BUS(pipeline)))) {
		GstClockTime time = GST_BUFFER_PTS(gst_sample_get_buffer(sample));

		/* The source gets its buffer back before the model runs. */
		set_frame(accelq_job_input(job, 0), sample);
		gst_sample_unref(sample);
		if (accelq_job_run(job))
			errx(1, "%s", accelq_error());
		printf("%.3f s: ", (double)time / GST_SECOND);
		classifier_print(job);
		fflush(stdout);
	}
	gst_element_set_state(pipeline, GST_STATE_NULL);
	return 0;
}
