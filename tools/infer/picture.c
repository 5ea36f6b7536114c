// SPDX-License-Identifier: MIT
/* A picture file, as a viewer would show it, into a tensor. */
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tools/infer/decoder.h"
#include "tools/infer/infer.h"

#define MAX_MESSAGE 1024

struct picture {
	uint8_t *pixels;
	int width, height, channels;
};

/* One decoder serves all pictures, because it takes long to start. */
static struct {
	pid_t pid;
	int socket;
	int files[3]; /* its standard input, output and error, in memory */
} decoder;

static void start_decoder(void)
{
	posix_spawn_file_actions_t actions;
	int sockets[2];

	/* OpenCV then refuses a larger picture before it decodes any of it. */
	setenv("OPENCV_IO_MAX_IMAGE_WIDTH", text("%d", ACCELQ_IMAGE_MAX_SIDE), true);
	setenv("OPENCV_IO_MAX_IMAGE_HEIGHT", text("%d", ACCELQ_IMAGE_MAX_SIDE), true);
	signal(SIGCHLD, SIG_DFL);
	posix_spawn_file_actions_init(&actions);
	for (int fd = 0; fd < 3; fd++) {
		decoder.files[fd] = memfd_create("picture", MFD_CLOEXEC);
		if (decoder.files[fd] < 0)
			fail(EXIT_FAILURE, "cannot make a file in memory: %m");
		posix_spawn_file_actions_adddup2(&actions, decoder.files[fd], fd);
	}
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets))
		fail(EXIT_FAILURE, "cannot make a socket for the picture decoder: %m");
	posix_spawn_file_actions_adddup2(&actions, sockets[1], DECODER_SOCKET);
	errno = posix_spawn(&decoder.pid, DECODER, &actions, NULL,
			    (char *[]){ DECODER, DECODER_SERVE, NULL }, environ);
	if (errno)
		fail(EXIT_FAILURE, "cannot run " DECODER ": %m");
	posix_spawn_file_actions_destroy(&actions);
	close(sockets[1]);
	decoder.socket = sockets[0];
}

/* Returns the status of decoding one picture, or that of the decoder itself if it has ended. */
static int run_decoder(void)
{
	int status = 0;

	if (send(decoder.socket, "", 1, MSG_NOSIGNAL) == 1 &&
	    recv(decoder.socket, &status, sizeof(status), 0) == sizeof(status))
		return status;
	waitpid(decoder.pid, &status, 0);
	return status ?: W_EXITCODE(EXIT_FAILURE, 0);
}

/* Opens one of the decoder's files at its start. Both processes share the position in it. */
static FILE *open_file(int fd)
{
	FILE *file = fdopen(fcntl(decoder.files[fd], F_DUPFD_CLOEXEC, 0), "r+");

	if (!file)
		fail(EXIT_FAILURE, "cannot open a file in memory: %m");
	rewind(file);
	return file;
}

static void refill(int fd, const struct input *input, size_t size)
{
	int file = decoder.files[fd];

	if (ftruncate(file, 0) || pwrite(file, input->data, size, 0) != (ssize_t)size ||
	    lseek(file, 0, SEEK_SET))
		fail(EXIT_FAILURE, "%s: %m", input->path);
}

static struct picture take_pixels(FILE *file)
{
	struct picture p = {};
	size_t rows;

	if (fscanf(file, "%d %d %d", &p.width, &p.height, &p.channels) != 3 || fgetc(file) != '\n')
		fail(EXIT_FAILURE, DECODER " printed no picture");
	p.pixels = must_alloc((size_t)p.width * p.height, p.channels);
	rows = fread(p.pixels, (size_t)p.width * p.channels, p.height, file);
	if (rows != (size_t)p.height)
		fail(EXIT_FAILURE, DECODER " printed only part of a picture");
	return p;
}

static const char *take_message(FILE *file, int status)
{
	char line[MAX_MESSAGE] = "";

	if (WIFSIGNALED(status))
		return text("could not be read, because a signal ended the picture decoder: %s",
			    strsignal(WTERMSIG(status)));
	if (!fgets(line, sizeof(line), file))
		return "cannot be decoded";
	/* Any other status is the dynamic linker's. */
	return text("%s%.*s", WEXITSTATUS(status) == EXIT_FAILURE ? "" : "cannot be decoded: ",
		    (int)strcspn(line, "\n"), line);
}

static const char *decode(const struct input *input, struct picture *p)
{
	const char *why = NULL;
	FILE *result;
	int status;

	/* A decoder that has just started may be writing why it cannot load. */
	if (!decoder.pid)
		start_decoder();
	else
		refill(STDERR_FILENO, input, 0);
	refill(STDOUT_FILENO, input, 0);
	refill(STDIN_FILENO, input, input->size);

	status = run_decoder();
	result = open_file(status ? STDERR_FILENO : STDOUT_FILENO);
	if (status)
		why = take_message(result, status);
	else
		*p = take_pixels(result);
	fclose(result);
	return why;
}

/* Lays a picture with alpha over a background, in place. */
static void flatten(struct picture *p, unsigned int background)
{
	const uint8_t *from = p->pixels;
	uint8_t *to = p->pixels;

	p->channels--;
	for (size_t i = 0; i < (size_t)p->width * p->height; i++, from += p->channels + 1) {
		unsigned int alpha = from[p->channels];

		for (int c = 0; c < p->channels; c++)
			*to++ = (from[c] * alpha + background * (255 - alpha) + 127) / 255;
	}
}

static void require_pixel_range(const struct accelq_tensor_info *info,
				const struct accelq_norm *norm, const char *path)
{
	/* A limit of 254 still counts as fitting. */
	if (!norm->channels && info->type == ACCELQ_INT8 && 128 * info->scale < 255)
		fail(EXIT_USAGE,
		     "%s holds values up to 255, but input %s can only hold values up to %g; give the model's --mean and --scale, such as --scale 1/255",
		     path, info->name, 127 * info->scale);
}

const char *picture_read(struct accelq_tensor *tensor, const struct input *input,
			 const struct accelq_image_options *options)
{
	struct accelq_image image;
	struct picture p = {};
	const char *why = decode(input, &p);

	if (why)
		return why;
	require_pixel_range(accelq_tensor_info(tensor), &options->norm, input->path);
	if (p.channels % 2 == 0)
		flatten(&p, options->background);

	image = (struct accelq_image){ .data = p.pixels,
				       .width = p.width,
				       .height = p.height,
				       .pixels = p.channels == 1 ? ACCELQ_PIXELS_GREY :
								   ACCELQ_PIXELS_BGR };
	if (accelq_tensor_set_image(tensor, &image, options, NULL))
		fail(EXIT_FAILURE, "%s: %s", input->path, accelq_error());
	free(p.pixels);
	return NULL;
}
