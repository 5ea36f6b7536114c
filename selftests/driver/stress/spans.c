// SPDX-License-Identifier: GPL-2.0-only
#include <accelq.h>
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

#include "libsched/command.h"
#include "selftests/driver/stress/havoc.h"
#include "selftests/driver/stress/spans.h"

#define MAX_SPANS 256

static uint32_t crcs[MAX_SPANS];
static size_t count;

void spans_learn(const struct netgen_model *net, unsigned int max_call_us)
{
	int device = open(HAVOC_DEVICE, O_RDWR | O_CLOEXEC), fd = memfd_create("net", MFD_CLOEXEC);
	struct accelq_info_args info;
	struct model_file *file;
	char path[32];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	if (ioctl(device, ACCELQ_IOCTL_INFO, &info) ||
	    write(fd, net->xmodel, net->xmodel_size) < 0 || accelq_private_file_open(path, &file))
		errx(1, "cannot read a network");

	for (size_t d = 0; d < file->n_dpus; d++) {
		struct cut *cut;

		if (accelq_private_cut(&file->dpus[d], &info, max_call_us, &cut))
			errx(1, "%s", accelq_error());
		for (size_t i = 0; i < cut->n_spans && count < MAX_SPANS; i++)
			crcs[count++] = crc32_z(0, (const Bytef *)cut->spans[i].words,
						cut->spans[i].n_words * sizeof(uint32_t));
		accelq_private_cut_free(cut);
	}
	accelq_private_file_free(file);
	close(fd);
	close(device);
}

bool spans_know(const struct start_record *start)
{
	for (size_t i = 0; i < count; i++)
		if (crcs[i] == start->crc)
			return true;
	return false;
}
