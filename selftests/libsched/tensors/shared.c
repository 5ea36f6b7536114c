// SPDX-License-Identifier: GPL-2.0-only
#include <elf.h>
#include <err.h>
#include <fcntl.h>
#include <linux/udmabuf.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "selftests/libsched/tensors/shared.h"

#define PAGE 4096UL
#define HUGE_PAGE (2 << 20)

static void must(int ret)
{
	if (ret < 0)
		errx(1, "%s", accelq_error());
}

void trial_open(struct trial *trial, unsigned int subgraph)
{
	const struct netgen_config config = {
		.seed = 2, .duration_us = 1, .channels = 4, .subgraphs = 2
	};
	struct accelq_device *device;
	struct accelq_model *model;

	*trial = (struct trial){ .board = board_open() };
	if (!trial->board || netgen_generate(&config, &trial->network))
		errx(1, "no emulated board, or no network");
	trial->in = trial->network->subgraphs[subgraph].inputs;
	trial->out = trial->network->subgraphs[subgraph].outputs;
	if (trial->in->size > PAGE || trial->out->size > PAGE)
		errx(1, "tensors of %zu and %zu bytes are too large", trial->in->size,
		     trial->out->size);

	must(accelq_open(NULL, &device));
	must(accelq_model_load_memory(device, trial->network->xmodel, trial->network->xmodel_size,
				      &(struct accelq_model_options){ .subgraph = subgraph },
				      &model));
	must(accelq_job_create(model, NULL, &trial->job));
	trial->input = accelq_job_input(trial->job, 0);
	trial->output = accelq_job_output(trial->job, 0);
	accelq_model_free(model);
	accelq_close(device);
}

void trial_close(struct trial *trial)
{
	accelq_job_free(trial->job);
	netgen_free(trial->network);
	board_close(trial->board);
}

void trial_run(struct trial *trial)
{
	struct start_record start;

	must(accelq_job_run(trial->job));
	if (board_record(trial->board, board_starts(trial->board) - 1, &start, 1) != 1)
		errx(1, "the DPU recorded no start");
	trial->input_address = start.base[trial->in->region] + trial->in->offset;
	trial->output_address = start.base[trial->out->region] + trial->out->offset;
}

bool trial_gives(struct trial *trial, const void *expected)
{
	char output[PAGE];

	trial_run(trial);
	must(accelq_tensor_read(trial->output, output, trial->out->size));
	return !memcmp(output, expected, trial->out->size);
}

/*
 * Where a physical address lies in /proc/kcore. The kernel's image comes before the RAM that holds
 * it, and shows zeroes for the pages of its own that it has given away.
 */
static off_t kcore_offset(int fd, uint64_t address)
{
	Elf64_Ehdr header = {};
	Elf64_Phdr part;

	if (pread(fd, &header, sizeof(header), 0) < 0)
		err(1, "/proc/kcore");
	for (size_t i = header.e_phnum; i--;)
		if (pread(fd, &part, sizeof(part), header.e_phoff + i * sizeof(part)) > 0 &&
		    part.p_type == PT_LOAD && part.p_paddr != UINT64_MAX &&
		    address - part.p_paddr < part.p_filesz)
			return part.p_offset + (address - part.p_paddr);
	errx(1, "there is no RAM at %#llx", (unsigned long long)address);
}

/* Debian's kernels show RAM only in /proc/kcore, and the debug kernel only in /dev/mem. */
static bool ram_holds(uint64_t address, const void *data, size_t size)
{
	bool kcore = !access("/proc/kcore", R_OK);
	int fd = open(kcore ? "/proc/kcore" : "/dev/mem", O_RDONLY);
	char ram[PAGE];

	if (fd < 0 || size > PAGE ||
	    pread(fd, ram, size, kcore ? kcore_offset(fd, address) : (off_t)address) !=
		    (ssize_t)size)
		err(1, "reading RAM");
	close(fd);
	return !memcmp(ram, data, size);
}

/* A copy would hold the same bytes too, but would not follow a change. */
bool is_memory_of(uint64_t address, void *view, size_t size)
{
	bool same = true;

	for (int pass = 0; pass < 2; pass++) {
		for (size_t i = 0; i < size; i++)
			((char *)view)[i] ^= 0x55;
		same &= ram_holds(address, view, size);
	}
	return same;
}

int spare_buffer(void)
{
	struct trial trial;
	size_t offset;
	int fd;

	trial_open(&trial, 0);
	fd = accelq_tensor_export(trial.input, &offset);
	must(fd);
	trial_close(&trial);
	return fd;
}

int sealed_memfd(unsigned int flags, size_t size)
{
	int fd = memfd_create("frame", MFD_ALLOW_SEALING | flags);

	if (fd < 0 || ftruncate(fd, size) || fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK))
		err(1, "making a memfd");
	return fd;
}

struct buffer udmabuf_buffer(void)
{
	struct udmabuf_create create = { sealed_memfd(MFD_HUGETLB, HUGE_PAGE), 0, PAGE, 4 * PAGE };
	char *view = map_shared(create.memfd, HUGE_PAGE, 0);
	int fd;

	view[0] = 0;
	fd = ioctl(open("/dev/udmabuf", O_RDWR), UDMABUF_CREATE, &create);
	if (fd < 0)
		err(1, "udmabuf");
	return (struct buffer){ fd, view + create.offset, create.size };
}

void *map_shared(int fd, size_t size, size_t offset)
{
	void *view = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, offset);

	if (view == MAP_FAILED)
		err(1, "mapping a buffer");
	return view;
}
