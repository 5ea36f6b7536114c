// SPDX-License-Identifier: MIT
/* accelq run: set up a program's environment, and become that program. */
#include <errno.h>
#include <limits.h>
#include <linux/capability.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "libsched/command.h"
#include "tools/cli.h"

/* As in a shell. */
#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127

static const char *const option_names[SETTINGS] = {
	[SETTING_PRIORITY] = "priority",
	[SETTING_CORES] = "cores",
	[SETTING_CALL_US] = "call-us",
};

static const struct argp_option option_table[] = {
	OPTION_DEFAULT("priority", OPT_PRIORITY, "[PATTERN=]P",
		       "Run at this priority, from 0 to 255. Priorities 254 and 255 preempt.",
		       "128"),
	OPTION_DEFAULT("cores", OPT_CORES, "[PATTERN=]MASK",
		       "Run only on these cores, where 1 stands for core 0.", "all"),
	OPTION_DEFAULT("call-us", OPT_CALL_US, "[PATTERN=]N",
		       "Keep an urgent job waiting for at most N microseconds.", "250"),
	OPTION("log", OPT_LOG, "FILE", "Add a line to FILE for each model that is loaded."),
	HELP_OPTION,
	{},
};

static const struct argp syntax = {
	.options = option_table,
	.args_doc = "-- COMMAND...",
	.doc = "Run a program with a priority, through accelq.\n\n"
	       "A value applies to every model, or after PATTERN= to the models whose file,\n"
	       "graph or DPU subgraph has a matching name. Patterns ignore case and take the\n"
	       "shell's wildcards. Repeat an option, or put commas between its values. The\n"
	       "last pattern that matches wins.\n"
	       "\vEnvironment:\n"
	       "  ACCELQ_PRIORITY   This holds the values of --priority. The option keeps the\n"
	       "                    inherited values that it does not override.\n"
	       "  ACCELQ_CORES      This holds the values of --cores.\n"
	       "  ACCELQ_CALL_US    This holds the values of --call-us.\n"
	       "  ACCELQ_LOG        This holds the path that --log gives.\n"
	       "  ACCELQ_BITSTREAM  Set this to the loaded design's file if the guard on PYNQ\n"
	       "                    cannot tell which it is.\n\n"
	       "Example:\n"
	       "  accelq run --priority 100 --priority 'yolo*=255' -- python3 app.py",
};

/* Either may be NULL or empty. */
static char *join(const char *first, const char *separator, const char *second)
{
	char *joined;

	first = first ?: "";
	second = second ?: "";
	if (asprintf(&joined, "%s%s%s", first, *first && *second ? separator : "", second) < 0)
		fail(EXIT_FAILURE, "out of memory");
	return joined;
}

/* Frees @value. */
static void set_variable(const char *name, char *value)
{
	if (setenv(name, value, true))
		fail(EXIT_FAILURE, "cannot set %s: %m", name);
	free(value);
}

/* The list has colons between its entries. */
static void put_first(const char *name, const char *entry)
{
	const char *list = getenv(name) ?: "";

	if (strcspn(list, ":") != strlen(entry) || strncmp(list, entry, strlen(entry)))
		set_variable(name, join(entry, ":", list));
}

static struct rules *must_parse(enum setting setting, const char *source, const char *list)
{
	struct rules *rules;

	if (accelq_private_rules(setting, source, list, &rules))
		fail(EXIT_USAGE, "%s", accelq_error());
	return rules;
}

/* What was inherited stays in force for the models that the options say nothing of. */
static void set_list(enum setting setting, const char *list)
{
	const char *option = text("--%s", option_names[setting]);
	const char *inherited = getenv(accelq_private_variable(setting));
	struct rules *rules = must_parse(setting, option, list);

	if (!rules->count)
		fail(EXIT_USAGE, "%s needs a value", option);
	for (size_t i = 0; i < rules->count; i++)
		if (!rules->rule[i].pattern)
			inherited = NULL;
	set_variable(accelq_private_variable(setting), join(inherited, ",", list));
	free(rules);
}

static unsigned int largest_value(enum setting setting)
{
	const char *variable = accelq_private_variable(setting);
	struct rules *rules = must_parse(setting, variable, getenv(variable) ?: "");
	unsigned int largest = 0;

	for (size_t i = 0; i < rules->count; i++)
		largest = MAX(largest, rules->rule[i].value);
	free(rules);
	return largest;
}

/* The program may change its folder. */
static void set_log(const char *path)
{
	char folder[PATH_MAX] = "";
	int fd = accelq_private_open_log(path);

	if (fd < 0)
		fail(EXIT_FAILURE, "%s", accelq_error());
	close(fd);
	if (*path != '/' && !getcwd(folder, sizeof(folder)))
		fail(EXIT_FAILURE, "%s: %m", path);
	set_variable(DEFAULTS_LOG, join(folder, "/", path));
}

/* Returns the command. */
static char **parse(int argc, char **argv)
{
	const char *log = getenv(DEFAULTS_LOG);
	char *lists[SETTINGS] = {};
	char **command;

	for (const struct arg *arg = parse_args(&syntax, argc, argv, &command); arg->key; arg++) {
		if (arg->key == OPT_LOG)
			log = arg->value;
		for (int s = 0; s < SETTINGS; s++) {
			char *before = lists[s];

			if (!strcmp(arg->name, option_names[s])) {
				lists[s] = join(before, ",", arg->value);
				free(before);
			}
		}
	}

	for (int s = 0; s < SETTINGS; s++) {
		if (lists[s])
			set_list(s, lists[s]);
		free(lists[s]);
	}
	if (!command)
		fail(EXIT_USAGE, "no command given; try accelq run --help");
	if (log && *log)
		set_log(log);
	return command;
}

/* The driver's rule, for what this process will have after exec(). */
static void check_priority(unsigned int priority)
{
	struct rlimit limit = {};

	if (priority <= ACCELQ_PRIORITY_DEFAULT ||
	    prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_IS_SET, CAP_SYS_NICE, 0, 0) > 0 ||
	    (!geteuid() && prctl(PR_CAPBSET_READ, CAP_SYS_NICE) > 0))
		return;

	getrlimit(RLIMIT_RTPRIO, &limit);
	limit.rlim_cur = limit.rlim_cur ?: 1;
	if (setrlimit(RLIMIT_RTPRIO, &limit))
		fail(EXIT_FAILURE,
		     "priority %u needs CAP_SYS_NICE or an RLIMIT_RTPRIO: use sudo, or 'USER - rtprio 1' in /etc/security/limits.conf, or LimitRTPRIO=1 in a service",
		     priority);
}

/* The program may be what loads the design, or may use another device. */
static void check_cores(unsigned int mask)
{
	struct accelq_device_options options = { .door = ACCELQ_DOOR_IOCTL };
	struct accelq_device_info info;
	struct accelq_device *device;

	if (!mask || !access("/dev/accelq1", F_OK) || accelq_open(&options, &device))
		return;
	if (!accelq_device_info(device, &info) && mask >> info.num_cores)
		fail(EXIT_FAILURE, "core mask %#x is not within the device's, %#x", mask,
		     (1U << info.num_cores) - 1);
	accelq_close(device);
}

/* Returns the file that execvp() will run, or NULL. */
static const char *find_program(const char *name)
{
	const char *folder = getenv("PATH") ?: "/bin:/usr/bin";

	if (strchr(name, '/'))
		return name;
	do {
		int length = strcspn(folder, ":");
		const char *path = text("%.*s%s%s", length, folder, length ? "/" : "", name);

		if (!access(path, X_OK))
			return path;
		folder += length;
	} while (*folder++);
	return NULL;
}

/* Such a program would lose its priority, and get AMD's runner, without a word. */
static void check_program(const char *name)
{
	const char *path = find_program(name);
	struct stat file;

	if (!strcmp(basename(name), "sudo"))
		fail(EXIT_USAGE,
		     "sudo drops the environment, so put it first: sudo accelq run ...");
	if (!path || stat(path, &file) || !S_ISREG(file.st_mode))
		return;
	if (((file.st_mode & S_ISUID) && file.st_uid != getuid()) ||
	    ((file.st_mode & S_ISGID) && file.st_gid != getgid()) ||
	    (getuid() && getxattr(path, "security.capability", NULL, 0) > 0))
		fail(EXIT_FAILURE,
		     "%s has a set-ID bit or file capabilities, so it would ignore its environment",
		     path);
}

static const char *find_runner(void)
{
	const char *runner = access(ADAPTER, F_OK) ? PRELOADS_DIR "/vart-missing.so" : ADAPTER;

	if (access(runner, R_OK))
		fail(EXIT_FAILURE, "%s: %m; is accelq installed?", runner);
	if (strpbrk(runner, " :"))
		fail(EXIT_FAILURE, "LD_PRELOAD cannot hold the space or colon in %s", runner);
	return runner;
}

int run_main(int argc, char **argv)
{
	char **command = parse(argc, argv);
	unsigned int largest[SETTINGS];

	for (int s = 0; s < SETTINGS; s++)
		largest[s] = largest_value(s);
	check_priority(largest[SETTING_PRIORITY]);
	check_cores(largest[SETTING_CORES]);
	check_program(*command);

	put_first("LD_PRELOAD", find_runner());
	if (!access(N2CUBE_DIR, F_OK))
		put_first("LD_LIBRARY_PATH", N2CUBE_DIR);
	put_first("PYTHONPATH", PYTHON_DIR);

	execvp(*command, command);
	fail(errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN, "%s: %m", *command);
}
