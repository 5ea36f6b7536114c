// SPDX-License-Identifier: MIT
/* accelq run: set up a program's environment, and become that program. */
#include <errno.h>
#include <limits.h>
#include <linux/capability.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "libsched/command.h"
#include "tools/run/config.h"

/* As in a shell. */
#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127

static const char *const option_names[SETTINGS] = {
	[SETTING_PRIORITY] = "priority",       [SETTING_CORES] = "cores",
	[SETTING_CALL_US] = "call-us",	       [SETTING_PERIOD_US] = "period-us",
	[SETTING_DEADLINE_US] = "deadline-us", [SETTING_BUDGET_US] = "budget-us",
};

static const struct argp_option option_table[] = {
	OPTION_DEFAULT(
		"priority", OPT_PRIORITY, "[PATTERN=]P",
		"Run at this priority, from 0 to 255. Jobs at 254 and 255 preempt those of a lower priority.",
		"128"),
	OPTION_DEFAULT("cores", OPT_CORES, "[PATTERN=]MASK",
		       "Run only on the DPU cores in this mask, where bit 0 stands for core 0.",
		       "all"),
	OPTION_DEFAULT(
		"call-us", OPT_CALL_US, "[PATTERN=]N",
		"Cut the models into calls of at most about N microseconds. They can be preempted only between two calls.",
		"250"),
	OPTION("period-us", OPT_PERIOD_US, "[PATTERN=]N",
	       "Reserve DPU time for one job every N microseconds. With 0, nothing is reserved."),
	OPTION_DEFAULT("deadline-us", OPT_DEADLINE_US, "[PATTERN=]N",
		       "Guarantee that each reserved job finishes within N microseconds.",
		       "the period"),
	OPTION_DEFAULT("budget-us", OPT_BUDGET_US, "[PATTERN=]N",
		       "Reserve N microseconds of DPU time per period.",
		       "the model's run time plus a margin"),
	OPTION("config", OPT_CONFIG, "FILE",
	       "Read each model's settings from this INI file, as accelq plan and perf do."),
	OPTION("name", OPT_NAME, "SECTION",
	       "Use only this INI section, including its fifo key. This option may be repeated."),
	OPTION("log", OPT_LOG, "FILE",
	       "Append a line to FILE for each model that the program loads."),
	HELP_OPTION,
	{},
};

static const struct argp syntax = {
	.options = option_table,
	.args_doc = "-- COMMAND...",
	.doc = "Run a program through accelq, with a priority or a reservation.\n\n"
	       "A plain value applies to every model that the program loads. PATTERN=VALUE\n"
	       "applies only to the models whose file, graph or DPU subgraph has a matching\n"
	       "name. Patterns ignore case and may contain the shell's wildcards. To give\n"
	       "several values, repeat the option or separate them with commas. If several\n"
	       "patterns match, the last one wins.\n"
	       "\vEnvironment:\n"
	       "  The options reach the program through these variables. Inherited values stay\n"
	       "  in force unless an option overrides them.\n\n"
	       "  ACCELQ_PRIORITY     This holds the values of --priority.\n"
	       "  ACCELQ_CORES        This holds the values of --cores.\n"
	       "  ACCELQ_CALL_US      This holds the values of --call-us.\n"
	       "  ACCELQ_PERIOD_US    This holds the values of --period-us.\n"
	       "  ACCELQ_DEADLINE_US  This holds the values of --deadline-us.\n"
	       "  ACCELQ_BUDGET_US    This holds the values of --budget-us.\n"
	       "  ACCELQ_LOG          This holds the path that --log gives.\n"
	       "  ACCELQ_BITSTREAM    accelq stops PYNQ from replacing the design in the FPGA.\n"
	       "                      If it does not recognise the loaded design, set this to\n"
	       "                      that design's bitstream file.\n\n"
	       "Examples:\n"
	       "  accelq run --priority 100 --priority 'yolo*=255' -- python3 app.py\n"
	       "  accelq run --period-us 33333 --deadline-us 10000 -- ./detector\n"
	       "  accelq run --config robot.ini --name lidar -- ./lidar",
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
	must_set_variable(name, value);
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

static struct rules *rules_in_force(enum setting setting)
{
	const char *variable = accelq_private_variable(setting);

	return must_parse(setting, variable, getenv(variable) ?: "");
}

static unsigned int largest_value(enum setting setting)
{
	struct rules *rules = rules_in_force(setting);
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

/* The file's values come first, so that the options override them. Returns its CPU priority. */
static unsigned int apply_config(const struct arg *args)
{
	struct config config;

	config_read(args, &config);
	for (int s = 0; s < SETTINGS; s++) {
		if (*config.lists[s])
			set_list(s, config.lists[s]);
		free(config.lists[s]);
	}
	return config.fifo;
}

/* Returns the command. */
static char **parse(int argc, char **argv, unsigned int *fifo)
{
	const char *log = getenv(DEFAULTS_LOG);
	char *lists[SETTINGS] = {};
	char **command;
	const struct arg *args = parse_args(&syntax, argc, argv, &command);

	*fifo = apply_config(args);
	for (const struct arg *arg = args; arg->key; arg++) {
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

/* Only the library can tell which values meet in one model, but no model can suit these. */
static void check_reservation(const unsigned int *largest)
{
	unsigned int period_us = largest[SETTING_PERIOD_US];

	for (int s = SETTING_DEADLINE_US; s <= SETTING_BUDGET_US; s++) {
		struct rules *periods = rules_in_force(SETTING_PERIOD_US);

		if (largest[s] && !periods->count)
			fail(EXIT_USAGE,
			     "--%s belongs to a reservation, which needs --period-us too",
			     option_names[s]);
		if (period_us && largest[s] > period_us)
			fail(EXIT_USAGE, "--%s is %u, which is longer than the period of %u us",
			     option_names[s], largest[s], period_us);
		free(periods);
	}
}

/* This is the driver's rule for @what, applied to the rights that this process has after exec(). */
static void check_right(const char *what)
{
	struct rlimit limit = {};

	if (prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_IS_SET, CAP_SYS_NICE, 0, 0) > 0 ||
	    (!geteuid() && prctl(PR_CAPBSET_READ, CAP_SYS_NICE) > 0))
		return;

	getrlimit(RLIMIT_RTPRIO, &limit);
	limit.rlim_cur = limit.rlim_cur ?: 1;
	if (setrlimit(RLIMIT_RTPRIO, &limit))
		fail(EXIT_FAILURE,
		     "%s needs CAP_SYS_NICE or a non-zero RLIMIT_RTPRIO; use sudo, add 'USER - rtprio 1' to /etc/security/limits.conf, or set LimitRTPRIO=1 in the systemd service",
		     what);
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
		fail(EXIT_FAILURE,
		     "core mask %#x names a core that does not exist; the mask of all cores is %#x",
		     mask, (1U << info.num_cores) - 1);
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
		     "sudo would drop the variables that accelq run sets, so put it first, as in 'sudo accelq run -- COMMAND'");
	if (!path || stat(path, &file) || !S_ISREG(file.st_mode))
		return;
	if (((file.st_mode & S_ISUID) && file.st_uid != getuid()) ||
	    ((file.st_mode & S_ISGID) && file.st_gid != getgid()) ||
	    (getuid() && getxattr(path, "security.capability", NULL, 0) > 0))
		fail(EXIT_FAILURE,
		     "%s has a set-ID bit or file capabilities, so it would ignore its environment, which accelq run relies on; run a copy that has neither",
		     path);
}

static const char *find_runner(void)
{
	const char *runner = access(ADAPTER, F_OK) ? PRELOADS_DIR "/vart-missing.so" : ADAPTER;

	if (access(runner, R_OK))
		fail(EXIT_FAILURE, "%s: %m; is accelq installed?", runner);
	if (strpbrk(runner, " :"))
		fail(EXIT_FAILURE,
		     "cannot preload %s, because LD_PRELOAD allows no space or colon in a path; install accelq in another folder",
		     runner);
	return runner;
}

static void set_fifo(unsigned int priority)
{
	const struct sched_param param = { .sched_priority = priority };

	if (priority && sched_setscheduler(0, SCHED_FIFO, &param))
		fail(EXIT_FAILURE,
		     "fifo = %u needs CAP_SYS_NICE or an RLIMIT_RTPRIO of at least %u: %m",
		     priority, priority);
}

int run_main(int argc, char **argv)
{
	unsigned int largest[SETTINGS], fifo;
	char **command = parse(argc, argv, &fifo);

	for (int s = 0; s < SETTINGS; s++)
		largest[s] = largest_value(s);
	check_reservation(largest);
	if (largest[SETTING_PRIORITY] > ACCELQ_PRIORITY_DEFAULT)
		check_right(text("priority %u", largest[SETTING_PRIORITY]));
	else if (largest[SETTING_PERIOD_US])
		check_right("a reservation");
	check_cores(largest[SETTING_CORES]);
	check_program(*command);

	put_first("LD_PRELOAD", find_runner());
	if (!access(N2CUBE_DIR, F_OK))
		put_first("LD_LIBRARY_PATH", N2CUBE_DIR);
	put_first("PYTHONPATH", PYTHON_DIR);
	set_fifo(fifo);

	execvp(*command, command);
	fail(errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN, "%s: %m", *command);
}
