// SPDX-License-Identifier: MIT
/* Writes DNNDK's .elf format. It shares no code with the library's reader for it. */
#include <err.h>
#include <gelf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "dnndk.h"
#include "isa/isa.h"
#include "libsched/model/file.h"

#define ADD_WORDS(section, ...) \
	add(section, (const uint32_t[]){ __VA_ARGS__ }, sizeof((const uint32_t[]){ __VA_ARGS__ }))

struct maker {
	struct netgen_section *s;
	const struct model_dpu *dpu;
	struct dpu_target target;
	uint32_t abi, version;
};

/* Returns where the bytes went. */
static uint32_t add(struct netgen_section *section, const void *bytes, size_t size)
{
	section->words = realloc(section->words, section->size + size + 1);
	if (!section->words)
		err(1, "writing a kernel");
	memcpy((char *)section->words + section->size, bytes, size);
	section->size += size;
	return section->size - size;
}

static uint32_t add_string(struct netgen_section *table, const char *text)
{
	return add(table, text, strlen(text) + 1);
}

static void add_insn(const struct maker *m, struct dpu_insn *insn)
{
	bool old = m->version == 0x140;
	uint32_t words[DPU_MAX_INSN_WORDS], offset = 0;
	unsigned int length;

	if (insn->opcode == DPU_LOAD) {
		insn->dpdon &= ~(1u << DPU_ENGINE_LOAD);
		insn->dpdby &= ~(1u << DPU_ENGINE_LOAD);
	}
	if (old && (insn->opcode == DPU_CONVINIT || insn->opcode == DPU_DWINIT))
		insn->shift_bias--;
	if (old && (insn->opcode == DPU_CONV || insn->opcode == DPU_DPTWISE)) {
		offset = insn->channel_offset << (insn->opcode == DPU_CONV ? 20 : 12);
		insn->channel_offset = 0;
	}
	if (dpu_encode(&m->target, insn, words, &length))
		errx(1, "target 1.4.0 cannot express this network");
	if (offset)
		words[1] |= offset;
	add(&m->s[NETGEN_CODE], words,
	    sizeof(*words) * (old && insn->opcode == DPU_ELEW ? 2 : length));
}

static void add_code(const struct maker *m, const struct model_code *code)
{
	unsigned int words;

	for (size_t at = 0; at < code->n_words; at += words) {
		struct dpu_insn insn;

		if (dpu_decode(&m->target, code->words + at, code->n_words - at, &insn, &words))
			errx(1, "the network's code is invalid");
		add_insn(m, &insn);
	}
}

/* The table lists them backwards, so that no reader can rely on its order. */
static void add_tensors(const struct maker *m, const struct model_tensor *tensors, size_t count,
			uint32_t role)
{
	while (count--) {
		const struct model_tensor *t = &tensors[count];
		char name[32];

		snprintf(name, sizeof(name), "%s%zu:0", role == 2 ? "in" : "out", count);
		ADD_WORDS(&m->s[NETGEN_TENSOR], role, t->shape[1], t->shape[2], t->shape[3],
			  t->offset, t->elements, 8, t->fix_point, t->strides[2],
			  m->abi == NETGEN_ABI_2_1 ? add_string(&m->s[NETGEN_STRTAB], name) : 0, 0,
			  0, 0);
	}
}

static void begin_node(const struct maker *m, uint32_t type, const char *name)
{
	ADD_WORDS(&m->s[NETGEN_NODE], type, add_string(&m->s[NETGEN_STRTAB], name), 0, 0, 4,
		  0 << 16 | 2, 1 << 16 | 0, 2 << 16 | 3, 3 << 16 | 1);
}

/* Adds a list of @count tensors, the first of which has the place @first in the table. */
static void add_list(const struct maker *m, uint32_t first, uint32_t count)
{
	ADD_WORDS(&m->s[NETGEN_NODE], count);
	for (uint32_t i = 0; i < count; i++)
		ADD_WORDS(&m->s[NETGEN_NODE], first - i);
}

static void add_nodes(const struct maker *m)
{
	const struct model_dpu *dpu = m->dpu;

	for (size_t i = 0; i < (dpu->n_layers ?: 1); i++) {
		uint32_t start = m->s[NETGEN_CODE].size;
		char name[32];

		add_code(m, dpu->n_layers ? &dpu->layers[i] : &dpu->code);
		snprintf(name, sizeof(name), "Layer%zu", i);
		begin_node(m, 1, name);
		add_list(m, i ? 0 : dpu->n_outputs + dpu->n_inputs, i ? 1 : dpu->n_inputs);
		add_list(m, 0, 1);
		ADD_WORDS(&m->s[NETGEN_NODE], 1, start, m->s[NETGEN_CODE].size - start, 0, 0, 0, 0,
			  0);
	}
	begin_node(m, 2, "Concat");
	add_list(m, 0, 1);
	add_list(m, dpu->n_outputs, dpu->n_outputs);
	ADD_WORDS(&m->s[NETGEN_NODE], 0, 0, 0, 0);
}

static void add_configuration(const struct maker *m)
{
	const struct dpu_target *t = &m->target;
	const uint32_t words[68] = {
		[4] = 1,
		[10] = m->version,
		[16] = 8,
		[17] = t->groups,
		[18] = t->rows,
		[19] = t->line_bytes,
		[20] = t->line_bytes,
		[26] = DPU_BANK_LINES,
		[27] = DPU_BANK_LINES,
		[28] = DPU_BANK_LINES,
		[33] = !!(t->features & DPU_FEAT_AUGMENT),
		[39] = !!(t->features & DPU_FEAT_CONV_LEAKY),
		[40] = !!(t->features & DPU_FEAT_CONV_RELU6),
		[41] = 1,
		[46] = !!(t->features & DPU_FEAT_AVERAGE),
		[51] = t->elew_rows,
		[57] = !!(t->features & DPU_FEAT_ALU_RELU6),
		[58] = t->depthwise_rows,
		[63] = 1,
	};

	add(&m->s[NETGEN_CONFIGURABLE], words, sizeof(words));
}

static void add_metadata(const struct maker *m)
{
	static const uint32_t architectures[NETGEN_SIZES] = { 5, 6, 1, 2, 7, 9, 11, 3 };
	const struct model_dpu *dpu = m->dpu;
	uint32_t old = architectures[dpu->fingerprint & 7] << 16 | (m->version == 0x140 ? 8 : 9);

	ADD_WORDS(&m->s[NETGEN_METADATA], 0, 0, !!dpu->n_layers, (dpu->n_layers ?: 1) + 1, 52,
		  dpu->regions[1].size, 104, 117, 123, m->abi, m->abi == NETGEN_ABI_1_7 ? old : 0,
		  dpu->inputs[0].region != 1, 0);
	if (m->abi != NETGEN_ABI_1_7)
		add_configuration(m);
}

void netgen_kernel_make(struct netgen_kernel *kernel, const char *name,
			const struct netgen_model *net, uint32_t abi, uint32_t target)
{
	struct maker m = { .s = kernel->sections, .abi = abi, .version = target };
	struct model_file *file;

	if (model_file_parse(net->xmodel, net->xmodel_size, &file) || file->n_dpus != 1 ||
	    dpu_target_init(&m.target, net->fingerprint) || m.target.isa)
		errx(1, "a DNNDK kernel needs a network with ISA0 and one subgraph");

	*kernel = (struct netgen_kernel){ .name = name };
	m.dpu = file->dpus;
	add_string(&m.s[NETGEN_STRTAB], "");
	ADD_WORDS(&m.s[NETGEN_TENSOR], 1, 1, 1, 1, 0, 1, 8, 0, 1, 0, 0, 0, 0);
	add_tensors(&m, m.dpu->outputs, m.dpu->n_outputs, 4);
	add_tensors(&m, m.dpu->inputs, m.dpu->n_inputs, 2);
	add_nodes(&m);
	add_metadata(&m);
	add(&m.s[NETGEN_PARAMETER], m.dpu->regions[0].data, m.dpu->regions[0].size);
	model_file_free(file);
}

void netgen_kernel_free(struct netgen_kernel *kernel)
{
	for (int s = 0; s < NETGEN_SECTIONS; s++)
		free(kernel->sections[s].words);
}

/* As in the compiler's files, a section is not allocated and has no alignment. */
static size_t add_section(Elf *elf, uint32_t name, uint32_t type,
			  const struct netgen_section *section)
{
	GElf_Shdr header = { .sh_name = name, .sh_type = type };
	Elf_Scn *scn = elf_newscn(elf);
	Elf_Data *data = elf_newdata(scn);

	if (!data || !gelf_update_shdr(scn, &header))
		errx(1, "libelf: %s", elf_errmsg(-1));
	data->d_buf = section->words;
	data->d_size = section->size;
	data->d_align = 1;
	return elf_ndxscn(scn);
}

static void add_kernel(Elf *elf, const struct netgen_kernel *kernel, struct netgen_section *names)
{
	static const char *const kinds[NETGEN_SECTIONS] = { "strtab", "metadata", "configurable",
							    "tensor", "node",	  "parameter",
							    "code" };
	char name[2048];

	for (int s = 0; s < NETGEN_SECTIONS; s++) {
		snprintf(name, sizeof(name), ".deephi.%s.%s", kinds[s], kernel->name);
		if (kernel->sections[s].size)
			add_section(elf, add_string(names, name), SHT_PROGBITS,
				    &kernel->sections[s]);
	}
}

void *netgen_elf(const struct netgen_kernel *kernels, size_t count, bool arm32, size_t *size)
{
	int fd = memfd_create("kernel", MFD_CLOEXEC);
	struct netgen_section names = {};
	GElf_Ehdr header;
	void *bytes;
	Elf *elf;

	elf_version(EV_CURRENT);
	elf = elf_begin(fd, ELF_C_WRITE, NULL);
	if (!gelf_newehdr(elf, arm32 ? ELFCLASS32 : ELFCLASS64) || !gelf_getehdr(elf, &header))
		errx(1, "libelf: %s", elf_errmsg(-1));

	add_string(&names, "");
	for (size_t i = 0; i < count; i++)
		add_kernel(elf, &kernels[i], &names);
	header.e_shstrndx = add_section(elf, add_string(&names, ".shstrtab"), SHT_STRTAB, &names);
	header.e_ident[EI_DATA] = ELFDATA2LSB;
	header.e_type = ET_REL;
	header.e_machine = arm32 ? EM_ARM : EM_AARCH64;
	header.e_version = EV_CURRENT;
	if (!gelf_update_ehdr(elf, &header) || elf_update(elf, ELF_C_WRITE) < 0)
		errx(1, "libelf: %s", elf_errmsg(-1));

	*size = lseek(fd, 0, SEEK_END);
	bytes = malloc(*size);
	if (!bytes || pread(fd, bytes, *size, 0) != (ssize_t)*size)
		err(1, "reading a kernel back");
	elf_end(elf);
	close(fd);
	free(names.words);
	return bytes;
}
