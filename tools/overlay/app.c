// SPDX-License-Identifier: MIT
/* A Kria firmware folder, as dfx-mgr and libdfx read it for "xmutil loadapp". */
#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "tools/overlay/overlay.h"

#define FIRMWARE "/lib/firmware/xilinx"
#define SUFFIX "-accelq"
/* dfx-mgr keeps a name in 64 bytes, and puts the xclbin's path into a shell command. */
#define MAX_NAME 63
#define MAX_XCLBIN_PATH 93
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._+-"

static bool ends_in(const char *name, const char *ending)
{
	size_t length = strlen(name);

	return length > strlen(ending) && !strcasecmp(name + length - strlen(ending), ending);
}

/* A bare name is one of xmutil's. */
static char *folder_path(const char *name)
{
	char *path =
		must_copy(strchr(name, '/') || *name == '.' ? name : text(FIRMWARE "/%s", name));

	for (size_t length = strlen(path); length > 1 && path[length - 1] == '/';)
		path[--length] = '\0';
	return path;
}

static void take_one(const struct app *app, const char **slot, const char *path)
{
	if (*slot)
		fail(EXIT_FAILURE,
		     "%s has both %s and %s; xmutil needs exactly one, so remove the other",
		     app->path, basename(*slot), basename(path));
	*slot = path;
}

static void add_file(struct app *app, const char *name)
{
	char *path = must_copy(text("%s/%s", app->path, name));
	struct stat status;

	if (stat(path, &status))
		fail(EXIT_FAILURE, "%s: %m", path);
	if (!S_ISREG(status.st_mode))
		fail(EXIT_FAILURE,
		     "%s is not a regular file; only an application whose folder holds nothing but files can be copied",
		     path);

	if (ends_in(name, ".dtbo")) {
		take_one(app, &app->dtbo, path);
	} else if (ends_in(name, ".xclbin")) {
		take_one(app, &app->xclbin, path);
	} else {
		app->others = grow(app->others, app->n_others, sizeof(*app->others));
		app->others[app->n_others++] = path;
	}
}

static void list_files(struct app *app)
{
	struct dirent **entries;
	int count = scandir(app->path, &entries, NULL, alphasort);

	if (count < 0)
		fail(EXIT_FAILURE, "%s: %m", app->path);
	for (int i = 0; i < count; i++) {
		if (*entries[i]->d_name != '.')
			add_file(app, entries[i]->d_name);
		free(entries[i]);
	}
	free(entries);
}

/* Not as JSON: dfx-mgr accepts more than that, such as a comma after the last value. */
static void check_shell(const struct app *app)
{
	char *shell = read_text(text("%s/shell.json", app->path));

	if (!strstr(shell, "XRT_FLAT") && !strstr(shell, "PL_FLAT"))
		fail(EXIT_FAILURE,
		     "%s/shell.json: only a flat design, whose shell_type is XRT_FLAT or PL_FLAT, can be copied",
		     app->path);
	free(shell);
}

void app_open(struct app *app, const char *name, const char *copy)
{
	app->path = folder_path(name);
	list_files(app);
	check_shell(app);
	if (!app->dtbo)
		fail(EXIT_FAILURE, "%s has no .dtbo file", app->path);
	if (!app->xclbin)
		fail(EXIT_FAILURE,
		     "%s has no .xclbin file; if its DPU comes from the Vivado flow, accelq needs no copy of the application",
		     app->path);

	if (!copy && *basename(app->path) == '.')
		fail(EXIT_USAGE,
		     "cannot derive a name for the copy from '%s'; give one with --output",
		     app->path);
	app->copy = copy ? folder_path(copy) : must_copy(text("%s" SUFFIX, app->path));
	name = basename(app->copy);
	if (strlen(name) > MAX_NAME || name[strspn(name, NAME_CHARACTERS)])
		fail(EXIT_USAGE,
		     "xmutil cannot load an application named '%s'; give --output a name of at most %d characters, using only letters, digits and ._+-",
		     name, MAX_NAME);
}

/*
 * The bitstream keeps its name, which the overlay's firmware-name may give. The overlay gets a new
 * one, as the kernel looks that up in all of its firmware folders.
 */
void app_write(const struct app *app, struct blob dtbo, struct blob xclbin)
{
	const char *draft = draft_begin(app->copy), *name = basename(app->dtbo);

	if (mkdir(draft, ACCESSPERMS))
		fail(EXIT_FAILURE, "cannot write %s: %m%s", app->copy,
		     errno == EACCES ? "; run this as root" : "");
	draft_write(
		text("%s/%.*s" SUFFIX ".dtbo", draft, (int)(strlen(name) - strlen(".dtbo")), name),
		dtbo, app->dtbo);
	draft_write(text("%s/%s", draft, basename(app->xclbin)), xclbin, app->xclbin);
	for (size_t i = 0; i < app->n_others; i++)
		draft_copy(text("%s/%s", draft, basename(app->others[i])), app->others[i]);
	draft_commit();
	if (strlen(text(FIRMWARE "/%s/%s", basename(app->copy), basename(app->xclbin))) >
	    MAX_XCLBIN_PATH)
		warning("dfx-mgr 2022.1 cannot load so long a path; give --output a shorter name");
}
