// SPDX-License-Identifier: MIT
/* A new file or folder is built under another name, and renamed once it is on the disk. */
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/overlay/overlay.h"

#define CHUNK (1 << 20)

static const char *final;
static char *draft;

static int remove_one(const char *path, const struct stat *status, int type, struct FTW *place)
{
	(void)status, (void)type, (void)place;
	return remove(path);
}

static void discard(void)
{
	if (draft)
		nftw(draft, remove_one, 2, FTW_DEPTH | FTW_PHYS);
}

static void must_be_new(const char *path)
{
	struct stat status;

	if (!lstat(path, &status))
		fail(EXIT_FAILURE, "%s already exists; remove it, or choose another --output",
		     path);
}

static void must_succeed(bool done)
{
	if (interrupted)
		fail(EXIT_FAILURE, "the command was interrupted, so nothing was written");
	if (!done)
		fail(EXIT_FAILURE, "cannot write %s: %m", final);
}

const char *draft_begin(const char *path)
{
	/* dfx-mgr watches the firmware folders, and passes over a name with this ending. */
	char *name = must_copy(text("%s.%d.dpkg-new", path, getpid()));

	must_be_new(path);
	must_be_new(name);
	final = path;
	draft = name;
	atexit(discard);
	catch_interrupts();
	signal(SIGXFSZ, SIG_IGN);
	return draft;
}

static FILE *create(const char *path, const char *original)
{
	struct stat status;
	FILE *file;
	int fd;

	if (stat(original, &status))
		fail(EXIT_FAILURE, "%s: %m", original);
	fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, status.st_mode & ACCESSPERMS);
	must_succeed(fd >= 0);
	file = fdopen(fd, "wb");
	must_succeed(file);
	return file;
}

static void finish(FILE *file)
{
	must_succeed(!fflush(file) && !fsync(fileno(file)));
	must_succeed(!fclose(file));
}

void draft_write(const char *path, struct blob contents, const char *original)
{
	FILE *file = create(path, original);

	must_succeed(fwrite(contents.data, 1, contents.size, file) == contents.size);
	finish(file);
}

void draft_copy(const char *path, const char *original)
{
	FILE *from = must_open(original, "rbe"), *to = create(path, original);
	char *chunk = must_alloc(CHUNK, 1);
	size_t size;

	while ((size = fread(chunk, 1, CHUNK, from)))
		must_succeed(fwrite(chunk, 1, size, to) == size);
	must_close(from, original);
	finish(to);
	free(chunk);
}

void draft_commit(void)
{
	int err = renameat2(AT_FDCWD, draft, AT_FDCWD, final, RENAME_NOREPLACE);

	/* NFS has no such flag. */
	if (err && errno == EINVAL) {
		must_be_new(final);
		err = rename(draft, final);
	}
	if (err)
		must_succeed(false);
	free(draft);
	draft = NULL;
}
