// SPDX-License-Identifier: MIT
/* The reader for DNNDK's .elf files finds each kernel's sections here. */
#include <gelf.h>

#include "libsched/model/dnndk/internal.h"

#define PREFIX ".deephi."
#define MAX_KERNELS 256
#define MAX_KERNEL_NAME 1000

/* A section is named .deephi.KIND.KERNEL. */
static const char *const kinds[SECTION_KINDS] = {
	[SECTION_STRTAB] = PREFIX "strtab.",
	[SECTION_METADATA] = PREFIX "metadata.",
	[SECTION_CONFIGURABLE] = PREFIX "configurable.",
	[SECTION_TENSOR] = PREFIX "tensor.",
	[SECTION_NODE] = PREFIX "node.",
	[SECTION_PARAMETER] = PREFIX "parameter.",
	[SECTION_CODE] = PREFIX "code.",
};

struct found {
	size_t count;
	struct {
		const char *name;
		struct section sections[SECTION_KINDS];
	} kernels[MAX_KERNELS];
};

static int elf_failure(void)
{
	return error_set(-ENOEXEC, "this is a truncated or damaged ELF file: %s", elf_errmsg(-1));
}

static int add_section(struct found *found, const char *kernel, enum section_kind kind,
		       Elf_Scn *scn)
{
	const Elf_Data *data = elf_rawdata(scn, NULL);
	struct section *section;
	size_t i = 0;

	if (!data)
		return elf_failure();
	if (strnlen(kernel, MAX_KERNEL_NAME + 1) > MAX_KERNEL_NAME)
		return damaged("a kernel's name is longer than %u bytes", MAX_KERNEL_NAME);

	while (i < found->count && strcmp(found->kernels[i].name, kernel))
		i++;
	if (i == MAX_KERNELS)
		return error_set(-EFBIG, "the file has more than %u kernels, which is the limit",
				 MAX_KERNELS);
	if (i == found->count)
		found->kernels[found->count++].name = kernel;

	section = &found->kernels[i].sections[kind];
	if (section->data)
		return damaged("it has two sections named %s%.200s", kinds[kind], kernel);
	*section = data->d_buf ? (struct section){ data->d_buf, data->d_size } :
				 (struct section){ (const uint8_t *)"", 0 };
	return 0;
}

static int find_sections(Elf *elf, struct found *found)
{
	GElf_Ehdr file;
	size_t names;
	int err = 0;

	if (!gelf_getehdr(elf, &file))
		return elf_failure();
	if (file.e_ident[EI_DATA] != ELFDATA2LSB)
		return error_set(-ENOEXEC,
				 "this is a big-endian ELF file, so it is not a DNNDK model");
	/* libelf shows a file as having no sections if it ends before their table does. */
	if (file.e_shoff && !elf_nextscn(elf, NULL))
		return error_set(-ENOEXEC,
				 "this is a truncated ELF file: its table of sections is missing");
	if (elf_getshdrstrndx(elf, &names))
		return elf_failure();

	for (Elf_Scn *scn = NULL; !err && (scn = elf_nextscn(elf, scn));) {
		const char *name = NULL;
		GElf_Shdr header;

		if (gelf_getshdr(scn, &header))
			name = elf_strptr(elf, names, header.sh_name);
		if (!name)
			return elf_failure();
		for (int kind = 0; kind < SECTION_KINDS && !err; kind++)
			if (!strncmp(name, kinds[kind], strlen(kinds[kind])))
				err = add_section(found, name + strlen(kinds[kind]), kind, scn);
	}
	if (!err && !found->count)
		return error_set(-ENOEXEC, "this is an ELF file that has no DNNDK kernel");
	return err;
}

static int read_kernels(struct model_file *file, const struct found *found)
{
	int err = model_add_dpus(file, found->count);

	for (size_t i = 0; i < found->count && !err; i++) {
		const char *name = found->kernels[i].name;
		struct kernel k = { .file = file,
				    .dpu = &file->dpus[i],
				    .about = arena_array(file->arena, 1, sizeof(*k.about)) };

		file->subgraphs[i]->name = arena_copy(file->arena, name, strlen(name));
		if (!k.about || !file->subgraphs[i]->name)
			return model_no_memory(file);

		k.about->name = file->subgraphs[i]->name;
		k.about->subgraph = i;
		k.dpu->kernel = k.about;
		memcpy(k.sections, found->kernels[i].sections, sizeof(k.sections));
		err = dnndk_read_kernel(&k);
		if (err)
			error_set(err, "%s, in kernel " NAME, error_get(), name);
	}
	return err;
}

int dnndk_read(struct model_file *file, const void *data, size_t size)
{
	struct found *found = arena_array(file->arena, 1, sizeof(*found));
	Elf *elf;
	int err;

	if (!found)
		return model_no_memory(file);

	elf_version(EV_CURRENT);
	/* libelf writes to the image only if it is asked to change the file. */
	elf = elf_memory((char *)data, size);
	if (!elf)
		return elf_failure();

	err = find_sections(elf, found) ?: read_kernels(file, found);
	elf_end(elf);
	return err;
}
