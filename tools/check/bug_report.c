// SPDX-License-Identifier: MIT
/*
 * accelq check --report: one text file with all that a bug report needs.
 *
 * A wrong device tree can freeze the board during a test. So the description of the system is on
 * the disk before the first test runs, and each result is as soon as it is printed.
 */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tools/check/bug_report.h"
#include "tools/cli.h"

#define TITLE "Report of accelq check"
#define KERNEL_LOG "/dev/kmsg"
#define DRIVERS "/sys/bus/platform/drivers/"
#define TREE "/sys/firmware/devicetree/base/"
#define MAX_FILE 65536
/* The kernel refuses a read that has no room for a whole record of its log. */
#define MAX_RECORD 8192
/* A signal that comes just before poll() does not end it. */
#define SIGNAL_CHECK_MS 200

static const char *const system_files[] = {
	"/proc/{version,cmdline,modules,iomem}",
	"/etc/{os-release,vart.conf,ld.so.preload,dfx-mgrd/default_firmware}",
	"/sys/class/fpga_manager/*/state",
	"/sys/module/{accelq,zocl}/{version,srcversion,parameters/*}",
	DRIVERS "zocl-drm/*/xclbinid",
	TREE "{model,compatible,fpga*/firmware-name,*memory*/reg,reserved-memory/*/*}",
	TREE "{,*/,*/*/}{*dpu*,zyxclmm*}/*",
	TREE "{*/,*/*/}dma-ranges",
	NULL,
};

/* Their names tell which driver has which device, and which versions are installed. */
static const char *const system_names[] = {
	"/dev/{accelq*,dpu,dri/by-path/*}",
	(DRIVERS "{accelq,xlnx-dpu,zocl-drm}/*/driver"),
	"/lib/firmware/xilinx/*",
	"/usr/{,local/}lib/{,*/}lib{accelq,vart-runner,xrt_coreutil}.so.*.*",
	"/usr/{,local/}lib/{,*/}accelq/vart/*",
	NULL,
};

static const char *const changing_files[] = {
	"/proc/{interrupts,meminfo}",
	"/sys/class/misc/accelq*/{,core*/}*",
	NULL,
};

static struct {
	const char *path;
	FILE *file;
	int log;
} out;

static void heading(const char *title)
{
	fprintf(out.file, "\n== %s\n", clean(title));
}

/* Not every kind of file can be synced, so only errors of writing count. */
static void save(void)
{
	if (fflush(out.file))
		fail(EXIT_FAILURE, "%s: %m", out.path);
	fsync(fileno(out.file));
}

/* A device tree ends each string with a NUL, and has its numbers in cells of four bytes. */
static bool is_cells(const char *data, size_t size)
{
	return size && size % 4 == 0 &&
	       (data[size - 1] || !*data || memmem(data, size, "\0", 2) ||
		strcmp(data, clean(data)));
}

static void put_cells(const char *data, size_t size)
{
	for (size_t i = 0; i < size; i++)
		fprintf(out.file, "%s%02x", i % 4 ? "" : " 0x", (unsigned char)data[i]);
	fputc('\n', out.file);
}

/* A single line goes beside its file's name. */
static void put_text(char *data, size_t size)
{
	const char *indent;
	char *line;

	for (size_t i = 0; i < size; i++)
		if (!data[i] || data[i] == '\t')
			data[i] = ' ';
	while (size && strchr("\n ", data[size - 1]))
		data[--size] = '\0';
	indent = strchr(data, '\n') ? "\n    " : " ";
	while ((line = strsep(&data, "\n")))
		fprintf(out.file, "%s%s", indent, clean(line));
	fputc('\n', out.file);
}

static void put_file(const char *path)
{
	static char data[MAX_FILE + 1];
	struct stat status;
	size_t size = 0;
	FILE *file;

	if (stat(path, &status) || !S_ISREG(status.st_mode))
		return;
	fprintf(out.file, "%s:", clean(path));
	file = fopen(path, "rbe");
	if (file)
		size = fread(data, 1, MAX_FILE, file);
	data[size] = '\0';
	if (!file || ferror(file))
		fprintf(out.file, " it cannot be read: %m\n");
	else if (!strncmp(path, TREE, strlen(TREE)) && is_cells(data, size))
		put_cells(data, size);
	else
		put_text(data, size);
	if (file)
		fclose(file);
}

static void put_name(const char *path)
{
	fprintf(out.file, "%s\n", clean(path));
}

static void put_matches(const char *title, const char *const *patterns, void (*put)(const char *))
{
	heading(title);
	for (; *patterns; patterns++) {
		glob_t found = {};

		if (!glob(*patterns, GLOB_BRACE, NULL, &found))
			for (size_t i = 0; i < found.gl_pathc; i++)
				put(found.gl_pathv[i]);
		globfree(&found);
	}
}

static void open_log(void)
{
	const char *problem;

	out.log = open(KERNEL_LOG, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (out.log >= 0)
		return;
	problem = text("the kernel's log cannot be read (" KERNEL_LOG ": %m); run this as root");
	fprintf(out.file, "\nThis report is incomplete, because %s.\n", problem);
	warning("the report is incomplete, because %s", problem);
}

/* Each call goes on where the last one stopped. The kernel has escaped all but plain ASCII. */
static void put_log(const char *title)
{
	char record[MAX_RECORD + 1];
	ssize_t size;

	if (out.log < 0)
		return;
	heading(title);
	/* EPIPE says that the kernel has overwritten some records. */
	while ((size = read(out.log, record, MAX_RECORD)) > 0 || (size < 0 && errno == EPIPE)) {
		const char *message;
		uint64_t us;

		record[size > 0 ? size : 0] = '\0';
		message = strchr(record, ';');
		if (message && sscanf(record, "%*u,%*u,%" SCNu64, &us) == 1)
			fprintf(out.file, "[%12.6f] %.*s\n", us / 1e6,
				(int)strcspn(message + 1, "\n"), message + 1);
	}
}

/* Returns 0 in the child, whose standard output and standard error the parent reads from @from. */
static pid_t start_child(const char *title, struct pollfd *from)
{
	int pipes[2][2];
	pid_t child;

	heading(title);
	save();
	if (pipe2(pipes[0], O_CLOEXEC) || pipe2(pipes[1], O_CLOEXEC))
		fail(EXIT_FAILURE, "cannot make a pipe: %m");
	child = fork();
	if (child < 0)
		fail(EXIT_FAILURE, "cannot start a process: %m");
	for (int i = 0; i < 2; i++) {
		if (!child)
			dup2(pipes[i][1], STDOUT_FILENO + i);
		close(pipes[i][1]);
		from[i] = (struct pollfd){ .fd = pipes[i][0], .events = POLLIN };
	}
	if (!child) {
		setlinebuf(stdout);
		signal(SIGINT, SIG_DFL);
		signal(SIGTERM, SIG_DFL);
		signal(SIGHUP, SIG_DFL);
		signal(SIGPIPE, SIG_DFL);
	}
	return child;
}

/* At the pipe's end it sets the fd to -1, which poll() ignores. @echo may be NULL. */
static void copy_output(struct pollfd *from, FILE *echo)
{
	char data[4096];
	ssize_t size = read(from->fd, data, sizeof(data));

	if (size <= 0) {
		close(from->fd);
		from->fd = -1;
		return;
	}
	fwrite(data, 1, size, out.file);
	save();
	if (echo) {
		fwrite(data, 1, size, echo);
		fflush(echo);
	}
}

/* Returns the child's exit status. */
static int follow_child(pid_t child, struct pollfd *from, bool echo)
{
	int status = 0;

	while (from[0].fd >= 0 || from[1].fd >= 0) {
		if (interrupted)
			kill(child, interrupted);
		if (poll(from, 2, SIGNAL_CHECK_MS) <= 0)
			continue;
		for (int i = 0; i < 2; i++)
			if (from[i].revents)
				copy_output(&from[i], !echo ? NULL : i ? stderr : stdout);
	}
	waitpid(child, &status, 0);
	if (WIFEXITED(status)) {
		fprintf(out.file, "The exit status was %d.\n", WEXITSTATUS(status));
		return WEXITSTATUS(status);
	}
	fprintf(out.file, "A signal ended it: %s.\n", strsignal(WTERMSIG(status)));
	if (echo)
		warning("a signal ended the tests: %s", strsignal(WTERMSIG(status)));
	return EXIT_FAILURE;
}

/* "--report model.xmodel", with the file's name forgotten, must not destroy the model. */
static void refuse_other_files(const char *path)
{
	char start[sizeof(TITLE)] = "";
	struct stat status;
	FILE *file;

	if (stat(path, &status) || !S_ISREG(status.st_mode) || !status.st_size)
		return;
	file = must_open(path, "re");
	if (!fgets(start, sizeof(start), file) || strcmp(start, TITLE))
		fail(EXIT_USAGE,
		     "%s exists and is not an earlier report; give --report another file name",
		     path);
	fclose(file);
}

void bug_report_begin(const char *path, char **argv)
{
	struct pollfd from[2];
	pid_t child;
	int status;

	if (!*path)
		fail(EXIT_USAGE, "--report needs the name of a file");
	refuse_other_files(path);
	out.path = path;
	out.file = must_open(path, "we");
	fprintf(out.file, TITLE " " VERSION ", run by user %u as: accelq", geteuid());
	for (; *argv; argv++)
		fprintf(out.file, " %s", clean(*argv));
	fputc('\n', out.file);

	open_log();
	put_matches("The system", system_files, put_file);
	put_matches("Devices, drivers, applications and libraries", system_names, put_name);
	put_matches("Before the tests", changing_files, put_file);
	put_log("The kernel's log");

	/* The report is finished also after Ctrl-C, or if the reader of the results has gone. */
	catch_interrupts();
	signal(SIGPIPE, SIG_IGN);
	child = start_child("accelq check", from);
	if (!child)
		return;
	status = follow_child(child, from, true);
	put_log("The kernel's log during the tests");
	put_matches("After the tests", changing_files, put_file);

	interrupted = 0;
	child = start_child("accelq info", from);
	if (!child)
		exit(info_main(1, (char *[]){ "info", NULL }));
	follow_child(child, from, false);
	must_close(out.file, path);
	warning("wrote %s; attach it to your bug report", path);
	exit(status);
}
