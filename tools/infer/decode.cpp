// SPDX-License-Identifier: MIT
/*
 * decode-picture reads a picture file from standard input. It prints "WIDTH HEIGHT CHANNELS" on a
 * line, and then the upright picture's 8-bit pixels as grey or BGR, either with or without alpha. If
 * it cannot, it prints the end of a sentence about the file on standard error.
 *
 * It is a program of its own because OpenCV loads over a hundred libraries on Debian, which would
 * slow every start of accelq.
 */
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <endian.h>
#include <string>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>
#include <zlib.h>

#include "libsched/include/accelq_image.h"
#include "tools/infer/decoder.h"
#include "tools/infer/opencv.hpp"

/*
 * IMREAD_UNCHANGED would ignore the orientation, and the plain flags would drop the alpha channel.
 * IMREAD_LOAD_GDAL keeps both, and imdecode() never uses GDAL.
 */
static const int READ_FLAGS = cv::IMREAD_LOAD_GDAL | cv::IMREAD_ANYDEPTH | cv::IMREAD_ANYCOLOR;

static int report_fd = STDERR_FILENO;

[[noreturn]] static void refuse(const std::string &why)
{
	dprintf(report_fd, "%s\n", why.c_str());
	exit(EXIT_FAILURE);
}

static std::string read_all(int fd)
{
	std::string data;
	char block[65536];
	ssize_t size;

	while ((size = read(fd, block, sizeof(block))) > 0)
		data.append(block, size);
	if (size < 0)
		refuse(std::string("cannot be read: ") + strerror(errno));
	return data;
}

/* The codecs print their warnings, and libjpeg reports damage in no other way. */
static void capture_warnings()
{
	int fd = memfd_create("warnings", 0);

	report_fd = dup(STDERR_FILENO);
	if (fd < 0 || dup2(fd, STDERR_FILENO) < 0)
		refuse(std::string("cannot be decoded: ") + strerror(errno));
}

static bool is_header_segment(const std::string &jpeg, size_t at)
{
	return at < jpeg.size() && jpeg.size() - at > 4 && jpeg[at + 1] != '\xda';
}

/* Like libjpeg, this passes over any stray bytes before the next marker. */
static size_t next_segment(const std::string &jpeg, size_t at)
{
	return jpeg.find('\xff', at + 2 + 256UL * uint8_t(jpeg[at + 2]) + uint8_t(jpeg[at + 3]));
}

/* A thumbnail in the header has an end marker of its own. */
static bool jpeg_has_end_marker(const std::string &jpeg)
{
	size_t at = 2;

	while (is_header_segment(jpeg, at))
		at = next_segment(jpeg, at);
	return jpeg.find("\xff\xd9", at) != std::string::npos;
}

static bool jpeg_was_damaged(bool has_end_marker)
{
	lseek(STDERR_FILENO, 0, SEEK_SET);
	const std::string warnings = read_all(STDERR_FILENO);

	/* libjpeg prints only its first warning, so any warning may hide that of a truncation. */
	if (!has_end_marker)
		return !warnings.empty();

	/* Many webcams leave harmless bytes before a marker. */
	return warnings.find("Corrupt JPEG data") != std::string::npos &&
	       warnings.find("extraneous bytes") == std::string::npos;
}

/*
 * OpenCV does not scale a PGM or PPM file by its maximum value, unless it is 8-bit text. It also
 * takes the LF of a header that ends in CR LF for the first pixel. Returns the value of white.
 */
static long check_pnm(const std::string &file, const cv::Mat &picture)
{
	const bool text = file[1] < '4', bitmap = file[1] == '1' || file[1] == '4';
	char *at = const_cast<char *>(file.c_str()) + 2;
	long number = 0;

	for (int field = 0; field < (bitmap ? 2 : 3); field++) {
		while (*(at += strspn(at, " \t\r\n\v\f")) == '#')
			at += strcspn(at, "\r\n");
		number = strtol(at, &at, 10);
	}

	const size_t after_header = file.size() - (at + 1 - file.c_str());
	const size_t row = bitmap ? (picture.cols + 7) / 8 : picture.cols * picture.elemSize();

	/* Bytes may follow the pixels, but then a blank first pixel could belong to the header. */
	if (!text && after_header > row * picture.rows && at[1] && strchr(" \t\r\n#", at[1]) &&
	    (*at != '\n' || file.back() != '\n'))
		refuse("has more bytes than its pixels need, so it is unclear where they start; "
		       "the header must end in a single LF, not in CR LF");
	return bitmap || (text && number < 256) ? 255 : number;
}

/* OpenCV looks for Exif data only in the first APP1 segment, where some programs put XMP data. */
static void hide_xmp(std::string &jpeg)
{
	for (size_t at = 2; is_header_segment(jpeg, at); at = next_segment(jpeg, at))
		if (jpeg[at + 1] == '\xe1' && jpeg.compare(at + 4, 4, "Exif"))
			jpeg[at + 1] = '\xfe';
}

static std::string webp_exif(const std::string &webp)
{
	uint32_t size;

	for (size_t at = 12; at + 8 <= webp.size(); at += 8 + size_t(size) + size % 2) {
		memcpy(&size, &webp[at + 4], sizeof(size));
		size = le32toh(size);
		if (!webp.compare(at, 4, "EXIF"))
			return webp.substr(at + 8, size);
	}
	return "";
}

static std::string big_endian(uint32_t value)
{
	value = htobe32(value);
	return std::string(reinterpret_cast<char *>(&value), sizeof(value));
}

/* OpenCV 4.6 ignores a WebP file's Exif data, so it is given that data in a PNG file. */
static void webp_to_png(std::string &file)
{
	const size_t header_size = 33;
	std::string exif = webp_exif(file);
	std::vector<uchar> png;

	/* Some programs copy the signature of a JPEG file's Exif data too. */
	if (!exif.compare(0, 4, "Exif"))
		exif.erase(0, 6);
	if (exif.empty())
		return;

	const cv::Mat picture =
		cv::imdecode(cv::Mat(1, int(file.size()), CV_8U, &file[0]), cv::IMREAD_UNCHANGED);
	const std::string chunk = "eXIf" + exif;
	const uLong crc = crc32_z(0, reinterpret_cast<const Bytef *>(chunk.data()), chunk.size());

	if (picture.empty() || !cv::imencode(".png", picture, png))
		return;
	file.assign(png.begin(), png.end());
	file.insert(header_size, big_endian(exif.size()) + chunk + big_endian(crc));
}

static cv::Mat decode(std::string &file)
{
	const bool jpeg = !file.compare(0, 2, "\xff\xd8");
	const bool has_end_marker = jpeg && jpeg_has_end_marker(file);
	cv::Mat picture;

	if (jpeg) {
		hide_xmp(file);
		/* With an end marker to run into, libjpeg warns of a truncated file. */
		file += "\xff\xd9";
	}
	/* OpenCV reads past the last number of a PGM file in text. */
	if (file.size() > 1 && file[0] == 'P' && file[1] < '4')
		file += '\n';
	try {
		if (!file.compare(0, 4, "RIFF"))
			webp_to_png(file);
		if (!file.empty())
			picture = cv::imdecode(cv::Mat(1, int(file.size()), CV_8U, &file[0]),
					       READ_FLAGS);
	} catch (const cv::Exception &error) {
		if (error.err.find("CV_IO_MAX_IMAGE") == std::string::npos)
			refuse("cannot be decoded: " + error.err);
		refuse("is larger than the limit of " + std::to_string(ACCELQ_IMAGE_MAX_SIDE) +
		       " pixels per side");
	}
	if (picture.empty() || (jpeg && jpeg_was_damaged(has_end_marker)))
		refuse("is truncated or damaged, or the installed OpenCV cannot read its format");
	if ((picture.depth() != CV_8U && picture.depth() != CV_16U) || picture.channels() == 2)
		refuse("has pixels other than 8-bit or 16-bit grey or colour");
	return picture;
}

/* A 32-bit BMP file that has no use for its fourth channel leaves it zero. */
static void ignore_unused_alpha(cv::Mat &picture)
{
	if (picture.channels() == 4 && cv::sum(picture)[3] == 0)
		picture += cv::Scalar(0, 0, 0, 255);
}

/* OpenCV widens grey with alpha to BGRA, but grey is resized with other rounding than colour. */
static void keep_grey(const std::string &file, cv::Mat &picture)
{
	const size_t colour_type_at = 25;
	const char grey_with_alpha = 4;

	if (picture.channels() != 4 || file.compare(0, 4, "\x89PNG") ||
	    file[colour_type_at] != grey_with_alpha)
		return;
	cv::Mat grey(picture.size(), CV_8UC2);

	cv::mixChannels(picture, grey, std::vector<int>{ 0, 0, 3, 1 });
	picture = grey;
}

/* Returns in a new child for each request, so that no picture can harm the next one. */
static void serve()
{
	char request;

	while (read(DECODER_SOCKET, &request, 1) == 1) {
		const pid_t child = fork();
		int status;

		if (!child)
			return;
		if (child < 0 || waitpid(child, &status, 0) < 0 ||
		    write(DECODER_SOCKET, &status, sizeof(status)) < 0)
			refuse(std::string("cannot be decoded: ") + strerror(errno));
	}
	_exit(EXIT_SUCCESS);
}

int main(int argc, char **argv)
{
	if (argc > 1 && !strcmp(argv[1], DECODER_SERVE))
		serve();
	std::string file = read_all(STDIN_FILENO);

	capture_warnings();
	cv::Mat picture = decode(file);
	long white = picture.depth() == CV_8U ? 255 : 65535;

	if (file[0] == 'P' && file[1] >= '1' && file[1] <= '6')
		white = check_pnm(file, picture);
	picture.convertTo(picture, CV_8U, 255.0 / double(white));
	if (file[0] == 'B')
		ignore_unused_alpha(picture);
	keep_grey(file, picture);

	printf("%d %d %d\n", picture.cols, picture.rows, picture.channels());
	for (int y = 0; y < picture.rows; y++)
		fwrite(picture.ptr(y), picture.elemSize(), picture.cols, stdout);
	if (ferror(stdout) | fclose(stdout))
		refuse(std::string("cannot be decoded: ") + strerror(errno));
	return EXIT_SUCCESS;
}
