// SPDX-License-Identifier: GPL-2.0-only
/* What the environment's variables give to a model. */

#include "libsched/defaults.h"
#include "libsched/model/file.h"
#include "selftests/harness/lib/refused.h"

#define PATH "/opt/zoo/Yolo Nano.xmodel"

/* Returns the value that a model gets when only this variable is set, or a negative errno. */
static int choose(enum setting setting, const char *list, const char *path,
		  struct accelq_model_options options)
{
	struct model_subgraph subgraphs[] = { { .name = "subgraph_Conv2d[stem]" },
					      { .name = "head/conv" } };
	struct model_dpu dpus[] = { { .subgraph = &subgraphs[0] }, { .subgraph = &subgraphs[1] } };
	struct model_file file = { .name = "deploy", .dpus = dpus, .n_dpus = 2 };
	unsigned int values[SETTINGS];

	for (int s = 0; s < SETTINGS; s++)
		unsetenv(setting_variable(s));
	setenv(setting_variable(setting), list, true);
	return defaults_choose(path, &file, &options, values) ?: (int)values[setting];
}

#define VALUE(setting, list, ...) \
	choose(SETTING_##setting, list, PATH, (struct accelq_model_options){ __VA_ARGS__ })
#define PRIORITY(list, ...) VALUE(PRIORITY, list, __VA_ARGS__)

TEST(values)
{
	EXPECT_EQ(128, PRIORITY(""));
	EXPECT_EQ(0, PRIORITY("0"));
	EXPECT_EQ(10, PRIORITY("010"));
	EXPECT_EQ(0, VALUE(CORES, ""));
	EXPECT_EQ(12, VALUE(CORES, "0XC"));
	EXPECT_EQ(0, VALUE(CORES, "1, yolo*=ALL"));
	EXPECT_EQ(250, VALUE(CALL_US, ""));
	EXPECT_EQ(40, VALUE(CALL_US, "40"));
	EXPECT_EQ(90, VALUE(CALL_US, "40, yolo*=50", .max_call_us = 90));
}

TEST(the_last_matching_pattern_wins)
{
	EXPECT_EQ(7, PRIORITY("7, other=9"));
	EXPECT_EQ(128, PRIORITY("other=9"));
	EXPECT_EQ(9, PRIORITY("7, yolo*=9"));
	EXPECT_EQ(9, PRIORITY("yolo*=9, 7"));
	EXPECT_EQ(3, PRIORITY("yolo*=9, *nano=3, other=4"));
}

TEST(as_users_type_it)
{
	EXPECT_EQ(9, PRIORITY(" , 7 ,,\tYOLO* = 9 ;\r\n"));
	EXPECT_EQ(9, PRIORITY("7\r\nyolo*=9\r\n"));
	EXPECT_EQ(9, PRIORITY("\"7,'yolo*'=9\""));
	EXPECT_EQ(9, PRIORITY("../zoo/yolo nano.XMODEL=9"));
	EXPECT_EQ(9, PRIORITY("50 = 9", .name = "50"));
}

TEST(names)
{
	EXPECT_EQ(9, PRIORITY("yolo nano=9"));
	EXPECT_EQ(9, PRIORITY("yolo?nano.xmodel=9"));
	EXPECT_EQ(9, PRIORITY("deploy=9"));
	EXPECT_EQ(9, PRIORITY("subgraph_conv2d[stem]=9"));
	EXPECT_EQ(128, PRIORITY("yolo=9"));
	EXPECT_EQ(128, PRIORITY("*zoo*=9"));

	EXPECT_EQ(128, PRIORITY("head*=9"));
	EXPECT_EQ(9, PRIORITY("head/conv=9", .subgraph = 1));
	EXPECT_EQ(9, PRIORITY("head*=9", .flags = ACCELQ_MODEL_GRAPH));
	EXPECT_EQ(3, choose(SETTING_PRIORITY, "deploy=3, yolo*=9", NULL,
			    (struct accelq_model_options){}));
}

TEST(given_names_replace_the_models_own)
{
	const char *name = "front\n\nzoo/b.xmodel\nc/d\n";

	EXPECT_EQ(9, PRIORITY("front=9", .name = name));
	EXPECT_EQ(9, PRIORITY("b=9", .name = name));
	EXPECT_EQ(9, PRIORITY("c/d=9", .name = name));
	EXPECT_EQ(128, PRIORITY("deploy=9, yolo*=9, zoo*=9, front*b=9", .name = name));
	EXPECT_EQ(7, PRIORITY("7, deploy=9", .name = ""));
}

TEST(bad_values_name_their_variable)
{
	REFUSED(PRIORITY("256"), -EINVAL, "ACCELQ_PRIORITY: '256' is not a priority from 0 to 255");
	REFUSED(PRIORITY("-1"), -EINVAL, "'-1' is not");
	REFUSED(PRIORITY("4294967297"), -EINVAL, "'4294967297' is not");
	REFUSED(PRIORITY("other=high"), -EINVAL, "'high' is not");
	REFUSED(PRIORITY("yolo*="), -EINVAL, "'' is not");
	REFUSED(PRIORITY("=5"), -EINVAL, "no pattern");
	REFUSED(PRIORITY("a=1 b=2"), -EINVAL, "needs a comma");
	REFUSED(PRIORITY("10 b=2"), -EINVAL, "needs a comma");
	REFUSED(VALUE(CORES, "0"), -EINVAL, "ACCELQ_CORES: '0' is not");
	REFUSED(VALUE(CORES, "1,2"), -EINVAL, "both 1 and 2");
	REFUSED(VALUE(CALL_US, "1ms", .max_call_us = 90), -EINVAL, "ACCELQ_CALL_US: '1ms' is not");
}

TEST(the_log_shows_what_did_not_match)
{
	char path[32], line[512] = "";
	FILE *log = tmpfile();

	ASSERT_NE(NULL, log);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fileno(log));
	setenv(DEFAULTS_LOG, path, true);
	EXPECT_EQ(9, PRIORITY("a*=9, typo=1", .name = "a\033[2J\nb"));
	EXPECT_LT(0, fread(line, 1, sizeof(line) - 1, log));
	EXPECT_STREQ(
		": priority 9, all cores, calls of 250 us for 'a?[2J' 'b'; no match for ACCELQ_PRIORITY's 'typo'\n",
		strchrnul(line, ':'));
	fclose(log);

	setenv(DEFAULTS_LOG, "/dev/null/log", true);
	REFUSED(PRIORITY(""), -ENOTDIR, "ACCELQ_LOG: /dev/null/log");
}

TEST_HARNESS_MAIN
