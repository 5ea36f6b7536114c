// SPDX-License-Identifier: MIT
/*
 * accelq switch: the adapter and the PYNQ guard for every program.
 *
 * Only /etc/ld.so.preload wins over LD_LIBRARY_PATH and a program's own RPATH. Every process
 * complains if a library in it is missing, so it names a copy of preload.c's library, which no
 * package owns. Each step leaves a working system, and may be repeated.
 */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tools/cli.h"

#define PRELOAD "/etc/ld.so.preload"
#define PRELOAD_SEPARATORS " \t\n:"
/* AppArmor's profiles let a program map what is under /usr/lib. */
#define OWN_DIR "/usr/lib/accelq-switch"
#define LIBRARY "/vart-switch.so"
#define COPY OWN_DIR LIBRARY
/* The colon, a separator, records that the line end before the entry is ours. */
#define LINE_AFTER_NO_END "\n" COPY ":\n"
#define MADE_PRELOAD OWN_DIR "/made-ld.so.preload"
#define MAX_FILE (16 << 20)

#define SITE_DIRS "/usr/{,local/,local/share/pynq-venv/}lib/python3*/{site,dist}-packages"
#define PTH "/accelq-switch.pth"

static const struct argp_option option_table[] = {
	HELP_OPTION,
	{},
};

static const struct argp syntax = {
	.options = option_table,
	.args_doc = "[on|off]",
	.doc = "Make every VART program on the system use accelq.\n\n"
	       "While the switch is on, programs get accelq's runner instead of AMD's, so\n"
	       "services and notebooks do not need \"accelq run\". Only root can turn it on or\n"
	       "off. Without an argument, the command only prints the state. The first word\n"
	       "of the output is on, off or incomplete.\n"
	       "\vExample:\n"
	       "  accelq switch on",
};

static void must_do(int ret, const char *path)
{
	if (ret < 0)
		fail(EXIT_FAILURE, "%s: %m", path);
}

static bool exists(const char *path)
{
	return !access(path, F_OK);
}

static char *read_file(const char *path, size_t *size)
{
	FILE *file = must_open(path, "rbe");
	char *data;

	*size = 0;
	data = read_more(file, path, NULL, size, MAX_FILE);
	fclose(file);
	if (*size > MAX_FILE)
		fail(EXIT_FAILURE, "%s is larger than the limit of %s", path, size_text(MAX_FILE));
	return data;
}

/* Half a preloaded library, left by a power cut, would crash every program. */
static void write_file(const char *path, const char *data, size_t size)
{
	struct stat old = { .st_mode = 0644 };
	char target[PATH_MAX], temporary[PATH_MAX + 8];
	int fd;

	if (!realpath(path, target))
		snprintf(target, sizeof(target), "%s", path);
	stat(target, &old);
	snprintf(temporary, sizeof(temporary), "%s.XXXXXX", target);
	fd = mkostemp(temporary, O_CLOEXEC);
	must_do(fd, path);

	errno = ENOSPC;
	if (write(fd, data, size) != (ssize_t)size || fchown(fd, old.st_uid, old.st_gid) ||
	    fchmod(fd, old.st_mode & ALLPERMS) || fsync(fd) || rename(temporary, target)) {
		int err = errno;

		unlink(temporary);
		fail(EXIT_FAILURE, "%s: %s", path, strerror(err));
	}
	close(fd);
}

static void copy_file(const char *from, const char *to)
{
	size_t size;
	char *data = read_file(from, &size);

	write_file(to, data, size);
	free(data);
}

static void remove_file(const char *path)
{
	if (remove(path) && errno != ENOENT)
		fail(EXIT_FAILURE, "%s: %m", path);
}

static char *read_preload(size_t *size)
{
	*size = 0;
	return exists(PRELOAD) ? read_file(PRELOAD, size) : must_copy("");
}

/* Returns where the list names our copy, outside a comment; or NULL. */
static char *find_entry(char *list)
{
	while (*(list += strspn(list, PRELOAD_SEPARATORS))) {
		size_t length = strcspn(list, *list == '#' ? "\n" : "#" PRELOAD_SEPARATORS);

		if (length == strlen(COPY) && !strncmp(list, COPY, length))
			return list;
		list += length;
	}
	return NULL;
}

static bool preloaded(void)
{
	size_t size;
	char *list = read_preload(&size);
	bool found = find_entry(list);

	free(list);
	return found;
}

/* At the end: which comments glibc sees as such depends on how far into the file they lie. */
static void add_entry(void)
{
	struct stat link;
	const char *line;
	char *list, *longer;
	size_t size;

	if (lstat(PRELOAD, &link))
		write_file(MADE_PRELOAD, "", 0);
	else if (!exists(PRELOAD))
		fail(EXIT_FAILURE,
		     PRELOAD " is a symbolic link to a missing file; repair or remove the link");
	sync();

	list = read_preload(&size);
	line = size && list[size - 1] != '\n' ? LINE_AFTER_NO_END : COPY "\n";
	longer = must_alloc(size + strlen(line) + 1, 1);
	strcpy(mempcpy(longer, list, size), line);
	write_file(PRELOAD, longer, size + strlen(line));
	free(longer);
	free(list);
}

static void remove_entry(void)
{
	size_t size, length = strlen(COPY);
	char *list = read_preload(&size), *entry = find_entry(list);
	size_t separators = strspn(entry + length, ":");

	/* Its line goes with it, unless someone has put another library there. */
	if (entry > list && !strcmp(entry - 1, LINE_AFTER_NO_END))
		length = strlen(--entry);
	else if (entry[length + separators] == '\n' && (entry == list || entry[-1] == '\n'))
		length += separators + 1;
	size -= length;
	memmove(entry, entry + length, size - (entry - list));
	if (!size && exists(MADE_PRELOAD))
		remove_file(PRELOAD);
	else
		write_file(PRELOAD, list, size);
	sync();
	free(list);
}

static void visit(const char *pattern, const char *suffix, void (*action)(const char *path))
{
	glob_t found;
	int err = glob(pattern, GLOB_BRACE, NULL, &found);

	if (err && err != GLOB_NOMATCH)
		fail(EXIT_FAILURE, "cannot search for %s", pattern);
	for (size_t i = 0; !err && i < found.gl_pathc; i++)
		action(text("%s%s", found.gl_pathv[i], suffix));
	globfree(&found);
}

static void write_pth(const char *path)
{
	copy_file(PYTHON_DIR PTH, path);
}

/* If a program cannot start with it, none could turn the switch off again. */
static void try_library(void)
{
	int status = -1;
	pid_t pid;

	signal(SIGCHLD, SIG_DFL);
	pid = fork();
	if (!pid) {
		setenv("LD_PRELOAD", PRELOADS_DIR LIBRARY, true);
		execl("/bin/sh", "sh", "-c", ":", NULL);
		_exit(EXIT_FAILURE);
	}
	must_do(pid, "cannot start a process");
	waitpid(pid, &status, 0);
	if (status)
		fail(EXIT_FAILURE,
		     "the switch was not turned on, because programs cannot start with " ADAPTER
		     " preloaded; check that its libraries are installed");
}

static void turn_on(void)
{
	if (!exists(ADAPTER))
		fail(EXIT_FAILURE,
		     "accelq's runner for VART is not installed: " ADAPTER " is missing");
	try_library();

	umask(022);
	if (!exists(OWN_DIR))
		must_do(mkdir(OWN_DIR, 0755), OWN_DIR);
	copy_file(PRELOADS_DIR LIBRARY, COPY);
	visit(SITE_DIRS, PTH, write_pth);
	if (!preloaded())
		add_entry();
}

static void turn_off(void)
{
	while (preloaded())
		remove_entry();
	visit(SITE_DIRS, PTH, remove_file);
	visit(OWN_DIR "/*", "", remove_file);
	remove_file(OWN_DIR);
}

static void show_pth(const char *path)
{
	say("  PYNQ guard   %s%s", exists(path) ? "" : "missing: ", path);
}

static void show(void)
{
	bool listed = preloaded();

	if (!listed && !exists(OWN_DIR)) {
		say("off: only programs started with accelq run get accelq's runner");
		return;
	}

	if (listed && exists(COPY) && exists(ADAPTER))
		say("on: VART programs that start from now on get accelq's runner");
	else
		say("incomplete: the switch is only partly on; turn it on or off again");
	say("  preloaded    %s" COPY, !listed	   ? "not in " PRELOAD ": " :
				      exists(COPY) ? "" :
						     "missing: ");
	say("  runner       %s" ADAPTER, exists(ADAPTER) ? "" : "missing: ");
	visit(SITE_DIRS, PTH, show_pth);
}

int switch_main(int argc, char **argv)
{
	void (*change)(void) = NULL;

	for (const struct arg *arg = parse_args(&syntax, argc, argv, NULL); arg->key; arg++) {
		if (!change && !strcasecmp(arg->value, "on"))
			change = turn_on;
		else if (!change && !strcasecmp(arg->value, "off"))
			change = turn_off;
		else
			unexpected(argv[0], arg->value);
	}
	if (change && geteuid())
		fail(EXIT_FAILURE, "only root can turn the switch on or off");
	if (change) {
		/* Until we exit. A turn each way at once could leave the entry and no library. */
		must_do(flock(open("/etc", O_RDONLY | O_CLOEXEC), LOCK_EX), "/etc");
		change();
	}
	show();
	return EXIT_SUCCESS;
}
