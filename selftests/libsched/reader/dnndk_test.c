// SPDX-License-Identifier: GPL-2.0-only
/* The reader for DNNDK's files, on generated kernels: as they are, and after edits. */
#include <elf.h>

#include "kselftest_harness.h"
#include "libsched/dpu/dnndk.h"
#include "libsched/include/accelq_kernel.h"
#include "selftests/harness/lib/host.h"
#include "selftests/harness/lib/refused.h"
#include "selftests/harness/netgen/dnndk.h"

#define ULTRA96 0x01000000f6014405

/* Changes one word of a section, sees the file refused, and undoes the change. */
#define REFUSED_IF(section, index, value, text)                                     \
	do {                                                                        \
		uint32_t *place = &self->kernels[0].sections[section].words[index]; \
		uint32_t before = *place;                                           \
		*place = (value);                                                   \
		REFUSED(parse(self, 1), -ENOEXEC, text);                            \
		*place = before;                                                    \
	} while (0)

FIXTURE(reader)
{
	struct netgen_model *net;
	struct netgen_kernel kernels[257];
	struct model_file *model;
	bool arm32;
	uint8_t *elf;
	size_t size;
};

FIXTURE_SETUP(reader)
{
}

static void forget(FIXTURE_DATA(reader) * self)
{
	model_file_free(self->model);
	self->model = NULL;
}

FIXTURE_TEARDOWN(reader)
{
	forget(self);
	free(self->elf);
	netgen_kernel_free(self->kernels);
	netgen_free(self->net);
}

static void make(FIXTURE_DATA(reader) * self, uint32_t abi, uint32_t target, bool debug, bool split)
{
	const struct netgen_config config = { .seed = 3,
					      .fingerprint = ULTRA96,
					      .duration_us = 200,
					      .channels = 20,
					      .inputs = 2,
					      .outputs = 3,
					      .old_layout = !split,
					      .layer_code = debug };

	if (self->net) {
		netgen_kernel_free(self->kernels);
		netgen_free(self->net);
	}
	if (netgen_generate(&config, &self->net))
		abort();
	netgen_kernel_make(self->kernels, "net_0", self->net, abi, target);
}

static int parse_bytes(FIXTURE_DATA(reader) * self, size_t size)
{
	forget(self);
	return model_file_parse(self->elf, size, &self->model) ?: dpu_rewrite_dnndk(self->model);
}

static int parse(FIXTURE_DATA(reader) * self, size_t kernels)
{
	free(self->elf);
	self->elf = netgen_elf(self->kernels, kernels, self->arm32, &self->size);
	return parse_bytes(self, self->size);
}

/* Runs the streams in turn on the mock, which also judges their tokens. */
static bool computes(const struct model_dpu *dpu, const struct model_code *codes, size_t count,
		     const struct netgen_subgraph *reference)
{
	struct mock_core *core = host_core(dpu->fingerprint, 1);
	bool right = dpu->n_outputs == reference->nr_outputs;
	struct host_job job;

	host_job_init(&job, dpu);
	for (size_t i = 0; i < dpu->n_inputs; i++)
		memcpy(host_job_tensor(&job, &dpu->inputs[i]), reference->inputs[i].data,
		       reference->inputs[i].size);
	for (size_t i = 0; i < count && right; i++)
		right = host_job_run(&job, core, codes[i].words, codes[i].n_words, NULL) == MOCK_OK;
	for (size_t i = 0; i < dpu->n_outputs && right; i++)
		right = dpu->outputs[i].bytes == reference->outputs[i].size &&
			dpu->outputs[i].fix_point == reference->outputs[i].fix_point &&
			!memcmp(host_job_tensor(&job, &dpu->outputs[i]), reference->outputs[i].data,
				reference->outputs[i].size);
	host_job_fini(&job);
	mock_core_free(core);
	return right;
}

TEST_F(reader, every_form_computes_the_reference)
{
	static const struct {
		uint32_t abi, target;
		bool debug, split, arm32;
	} forms[] = {
		{ NETGEN_ABI_2_1, 0x141, false, false, false },
		{ NETGEN_ABI_2_1, 0x141, true, true, false },
		{ NETGEN_ABI_2_0, 0x140, true, false, true },
		{ NETGEN_ABI_1_7, 0x140, false, false, false },
	};

	for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
		const struct model_dpu *dpu;

		make(self, forms[i].abi, forms[i].target, forms[i].debug, forms[i].split);
		self->arm32 = forms[i].arm32;
		ASSERT_EQ(0, parse(self, 1))
		TH_LOG("%s", error_get());
		dpu = self->model->dpus;
		EXPECT_EQ(ULTRA96, dpu->fingerprint);
		EXPECT_STREQ(forms[i].abi == NETGEN_ABI_2_1 ? "out1:0" : "Concat:1",
			     dpu->outputs[1].name);
		EXPECT_TRUE(computes(dpu, &dpu->code, 1, self->net->subgraphs));
		EXPECT_EQ(forms[i].debug, dpu->n_layers > 1);
		if (forms[i].debug)
			EXPECT_TRUE(
				computes(dpu, dpu->layers, dpu->n_layers, self->net->subgraphs));
	}
}

TEST_F(reader, finds_a_kernel_by_name)
{
	char path[] = "/tmp/accelq-kernel-XXXXXX";
	const struct accelq_kernel *kernel;
	int fd = mkstemp(path);

	make(self, NETGEN_ABI_2_1, 0x141, false, false);
	self->kernels[1] = self->kernels[0];
	self->kernels[1].name = "net_2";
	ASSERT_EQ(0, parse(self, 2));
	EXPECT_STREQ("net_2", self->model->dpus[1].subgraph->name);
	ASSERT_EQ((ssize_t)self->size, write(fd, self->elf, self->size));
	close(fd);

	REFUSED(accelq_kernel_find(path, "net", &kernel), -ESRCH, "only 'net_0', 'net_2'");
	REFUSED(accelq_kernel_find("/proc/self/exe", "net", &kernel), -ENOEXEC, "no DNNDK kernel");
	ASSERT_EQ(0, accelq_kernel_find(path, "net_2", &kernel));
	unlink(path);
	EXPECT_EQ(1, kernel->subgraph);
	EXPECT_EQ(123, kernel->means[2]);
	ASSERT_EQ(2, kernel->num_nodes);
	EXPECT_STREQ("Concat", kernel->nodes[1].name);
	EXPECT_EQ(ACCELQ_KERNEL_INTERNAL, kernel->nodes[1].inputs[0]);
	for (int i = 0; i < 3; i++) {
		EXPECT_EQ(i, kernel->nodes[1].outputs[i]);
		EXPECT_EQ(self->net->subgraphs->outputs[i].offset, kernel->offsets[2 + i]);
	}
	EXPECT_EQ(1, kernel->nodes[0].inputs[1]);
	accelq_kernel_free(kernel);
}

TEST_F(reader, names_a_dpu_that_it_does_not_know)
{
	make(self, NETGEN_ABI_1_7, 0x140, false, false);
	REFUSED_IF(NETGEN_METADATA, 10, 9 << 16 | 2, "DPU target 1.3.0");
	REFUSED_IF(NETGEN_METADATA, 10, 9 << 16 | 12, "DPU target 1.3.7");
	REFUSED_IF(NETGEN_METADATA, 10, 9 << 16 | 14, "no DPU target has the code 14");
	REFUSED_IF(NETGEN_METADATA, 10, 4 << 16 | 8, "not one of B512 to B4096");
	REFUSED_IF(NETGEN_METADATA, 9, 0x10006, "ABI 1.6");
	REFUSED_IF(NETGEN_METADATA, 9, 0x20002, "ABI 2.2");
	REFUSED_IF(NETGEN_METADATA, 9, NETGEN_ABI_2_0, "description of the DPU is missing");

	make(self, NETGEN_ABI_2_1, 0x141, false, false);
	REFUSED_IF(NETGEN_CONFIGURABLE, 10, 0x142, "DPU target 1.4.2");
	REFUSED_IF(NETGEN_CONFIGURABLE, 20, 16, "8 x 12 x 16");
	REFUSED_IF(NETGEN_CONFIGURABLE, 17, 4, "4 bank groups");
	REFUSED_IF(NETGEN_CONFIGURABLE, 28, 4096, "4096 lines in an image bank");
}

TEST_F(reader, refuses_damaged_tables)
{
	/* These are the places of the first node's fields, and of an output's record. */
	enum {
		NAME_AT = 1,
		BASES = 4,
		INPUTS = 9,
		CODE = 14,
		OUTPUT = 13
	};

	make(self, NETGEN_ABI_2_1, 0x141, true, false);
	REFUSED_IF(NETGEN_METADATA, 3, UINT32_MAX, "nodes do not fit");
	REFUSED_IF(NETGEN_METADATA, 3, 1, "more data than its 1 nodes");
	REFUSED_IF(NETGEN_METADATA, 4, 48, "records of 52 bytes");
	REFUSED_IF(NETGEN_METADATA, 5, 16, "lies outside");
	REFUSED_IF(NETGEN_METADATA, 5, UINT32_MAX, "can address only 512 MiB");
	REFUSED_IF(NETGEN_NODE, 0, 0x80, "does not run on the DPU");
	REFUSED_IF(NETGEN_NODE, NAME_AT, 1 << 20, "has no name");
	REFUSED_IF(NETGEN_NODE, BASES, 1 << 30, "cut short");
	REFUSED_IF(NETGEN_NODE, BASES + 1, 8 << 16 | 2, "no base address 8");
	REFUSED_IF(NETGEN_NODE, BASES + 1, 4 << 16 | 2, "disagree");
	REFUSED_IF(NETGEN_NODE, INPUTS + 1, 6, "names tensor 6, but there are only 6");
	REFUSED_IF(NETGEN_NODE, CODE + 1, 4, "does not follow");
	REFUSED_IF(NETGEN_NODE, CODE + 2, 1 << 30, "does not follow");
	REFUSED_IF(NETGEN_TENSOR, OUTPUT + 1, 0, "is empty");
	REFUSED_IF(NETGEN_TENSOR, OUTPUT + 4, UINT32_MAX, "lies outside");
	REFUSED_IF(NETGEN_TENSOR, OUTPUT + 6, 16, "values of 16 bits");
	REFUSED_IF(NETGEN_TENSOR, OUTPUT + 8, UINT32_MAX, "impossible strides");
	REFUSED_IF(NETGEN_CODE, 0, 0xf0000000,
		   "opcode is unknown, in node 'Layer0', in kernel 'net_0'");
	REFUSED_IF(NETGEN_CODE, self->kernels[0].sections[NETGEN_CODE].size / 4 - 1, 0,
		   "stops inside an instruction");

	for (int s = 0; s < NETGEN_SECTIONS; s++) {
		size_t size = self->kernels[0].sections[s].size;

		/* A kernel that only pools has no parameters. */
		self->kernels[0].sections[s].size = 0;
		EXPECT_EQ(s == NETGEN_PARAMETER ? 0 : -ENOEXEC, parse(self, 1));
		self->kernels[0].sections[s].size = size;
	}
}

TEST_F(reader, refuses_damaged_containers)
{
	static char names[ARRAY_SIZE(self->kernels)][8];

	make(self, NETGEN_ABI_2_1, 0x141, false, false);
	ASSERT_EQ(0, parse(self, 1));
	for (size_t size = SELFMAG; size < self->size; size += 1 + size / 64)
		REFUSED(parse_bytes(self, size), -ENOEXEC, "truncated");
	self->elf[EI_DATA] = ELFDATA2MSB;
	EXPECT_EQ(-ENOEXEC, parse_bytes(self, self->size));

	self->kernels[1] = self->kernels[0];
	REFUSED(parse(self, 2), -ENOEXEC, "two sections named .deephi.strtab.net_0");
	for (size_t i = 1; i < ARRAY_SIZE(self->kernels); i++) {
		snprintf(names[i], sizeof(names[i]), "k%zu", i);
		self->kernels[i] =
			(struct netgen_kernel){ names[i], { self->kernels[0].sections[0] } };
	}
	REFUSED(parse(self, ARRAY_SIZE(self->kernels)), -EFBIG, "more than 256 kernels");
}

TEST_HARNESS_MAIN
