// SPDX-License-Identifier: MIT
/* Device trees, from a blob or from a folder such as /proc/device-tree. */
#include <dirent.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "tools/overlay/overlay.h"

#define MAX_TREE (4 << 20)
#define MAX_DEPTH 64
#define MAX_PATH 1024
#define VERSION_WITH_SIZES 17

static __attribute__((noreturn)) void too_big(void)
{
	fail(EXIT_FAILURE, "the device tree is larger than the limit of %s", size_text(MAX_TREE));
}

int must_fdt(int ret)
{
	if (ret < 0)
		fail(EXIT_FAILURE, "the device tree is damaged (%s)", fdt_strerror(ret));
	return ret;
}

static struct blob read_blob(const char *path)
{
	FILE *file = must_open(path, "rbe");
	struct blob blob = {};

	blob.data = read_more(file, path, NULL, &blob.size, MAX_TREE);
	fclose(file);
	return blob;
}

static void must_fit(int ret, const char *path)
{
	if (ret) {
		fail_context = path;
		too_big();
	}
}

static void add_folder(void *fdt, const char *folder, const char *name, unsigned int depth);

/* A blob wants a node's properties before its children, so a folder is read once for each. */
static void add_entries(void *fdt, const char *folder, mode_t type, unsigned int depth)
{
	DIR *dir = opendir(folder);
	struct dirent *entry;

	if (!dir)
		fail(EXIT_FAILURE, "%s: %m", folder);
	while ((entry = readdir(dir))) {
		const char *name = entry->d_name;
		struct stat status;
		struct blob value;
		char *path;

		/* The kernel shows the latter to root alone. */
		if (*name == '.' || !strncmp(name, "security-", strlen("security-")))
			continue;
		path = must_copy(text("%s/%s", folder, name));
		if (lstat(path, &status))
			fail(EXIT_FAILURE, "%s: %m", path);
		if (type == S_IFDIR && S_ISDIR(status.st_mode))
			add_folder(fdt, path, name, depth + 1);
		if (type == S_IFREG && S_ISREG(status.st_mode)) {
			value = read_blob(path);
			must_fit(fdt_property(fdt, name, value.data, value.size), path);
			free(value.data);
		}
		free(path);
	}
	closedir(dir);
}

static void add_folder(void *fdt, const char *folder, const char *name, unsigned int depth)
{
	if (depth >= MAX_DEPTH)
		fail(EXIT_FAILURE, "%s is nested more than %d levels deep, which is the limit",
		     folder, MAX_DEPTH);
	must_fit(fdt_begin_node(fdt, name), folder);
	add_entries(fdt, folder, S_IFREG, depth);
	add_entries(fdt, folder, S_IFDIR, depth);
	must_fit(fdt_end_node(fdt), folder);
}

static void *read_folder(const char *path)
{
	struct stat status;
	void *fdt;

	if (stat(text("%s/compatible", path), &status))
		fail(EXIT_FAILURE, "%s is not a device tree: it has no file named 'compatible'",
		     path);
	fdt = must_alloc(MAX_TREE, 1);
	must_fdt(fdt_create_with_flags(fdt, MAX_TREE, FDT_CREATE_FLAG_NO_NAME_DEDUP));
	must_fdt(fdt_finish_reservemap(fdt));
	add_folder(fdt, path, "", 0);
	must_fit(fdt_finish(fdt), path);
	return fdt;
}

/* Before 1.7 libfdt trusts a property's length, and a negative one makes it loop for ever. */
static void check_tags(const void *fdt)
{
	int next, depth = 0, length;
	uint32_t tag = FDT_NOP;

	for (int at = 0; tag != FDT_END; at = next) {
		const struct fdt_property *property;

		tag = fdt_next_tag(fdt, at, &next);
		must_fdt(next);
		depth += (tag == FDT_BEGIN_NODE) - (tag == FDT_END_NODE);
		if (depth > MAX_DEPTH)
			fail(EXIT_FAILURE,
			     "the device tree is more than %d levels deep, which is the limit",
			     MAX_DEPTH);
		if (!at && tag != FDT_BEGIN_NODE)
			must_fdt(-FDT_ERR_BADSTRUCTURE);
		if (tag != FDT_PROP)
			continue;
		property = fdt_offset_ptr(fdt, at, sizeof(*property));
		if (!property || fdt32_ld(&property->len) > MAX_TREE ||
		    !fdt_get_string(fdt, fdt32_ld(&property->nameoff), &length) ||
		    length > NAME_MAX)
			must_fdt(-FDT_ERR_BADSTRUCTURE);
	}
}

static void *read_dtb(const char *path)
{
	struct blob blob = read_blob(path);
	void *fdt = blob.data;

	fail_context = path;
	if (blob.size < sizeof(fdt32_t) || fdt_magic(fdt) != FDT_MAGIC)
		fail(EXIT_FAILURE,
		     "the file is not a compiled device tree; if it is source, compile it with dtc");
	if (blob.size > MAX_TREE)
		too_big();
	if (blob.size < sizeof(struct fdt_header) || blob.size < fdt_totalsize(fdt))
		fail(EXIT_FAILURE, "the file is truncated after %zu bytes", blob.size);
	if (fdt_version(fdt) < VERSION_WITH_SIZES)
		must_fdt(-FDT_ERR_BADVERSION);
	if (fdt_off_dt_struct(fdt) % FDT_TAGSIZE)
		must_fdt(-FDT_ERR_BADLAYOUT);
	must_fdt(fdt_check_header(fdt));
	check_tags(fdt);
	must_fdt(fdt_check_full(fdt, blob.size));
	fail_context = NULL;
	return fdt;
}

struct tree tree_read(const char *path)
{
	struct stat status;

	if (stat(path, &status))
		fail(EXIT_FAILURE, "%s: %m", path);
	return (struct tree){ path, S_ISDIR(status.st_mode) ? read_folder(path) : read_dtb(path) };
}

bool tree_is_overlay(const struct tree *tree)
{
	const void *fdt = tree->fdt;

	for (int node = fdt_first_subnode(fdt, 0); node >= 0; node = fdt_next_subnode(fdt, node)) {
		if (fdt_subnode_offset(fdt, node, "__overlay__") >= 0)
			return true;
	}
	return false;
}

bool tree_cell(const struct tree *tree, int node, const char *property, uint32_t *value)
{
	int size;
	const fdt32_t *cell = fdt_getprop(tree->fdt, node, property, &size);

	if (!cell || size != sizeof(*cell))
		return false;
	*value = fdt32_ld(cell);
	return true;
}

const char *tree_path(const struct tree *tree, int node)
{
	char path[MAX_PATH];
	int err = fdt_get_path(tree->fdt, node, path, sizeof(path));

	if (err == -FDT_ERR_NOSPACE)
		fail(EXIT_FAILURE, "a node's path is longer than the limit of %d bytes",
		     MAX_PATH - 1);
	must_fdt(err);
	return text("%s", path);
}
