// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <pthread.h>

#include "kselftest_harness.h"
#include "libsched/base/error.h"

TEST(a_caller_can_prefix_the_message)
{
	EXPECT_STREQ("", error_get());
	EXPECT_EQ(-EIO, error_set(-EIO, "inner %d", 1));
	EXPECT_EQ(-ENOENT, error_set(-ENOENT, "outer: %s", error_get()));
	EXPECT_STREQ("outer: inner 1", error_get());
}

TEST(controls_are_replaced_and_text_is_kept)
{
	error_set(-EIO, "%s", "a\n\033[2J\177 \302\233 \233 \340\200\212 caf\303\251 \346\250\241");
	EXPECT_STREQ("a??[2J? ?? ? ??? caf\303\251 \346\250\241", error_get());
}

TEST(what_json_refuses_or_reorders_a_line_is_replaced)
{
	error_set(-EIO, "%s",
		  "\355\240\200 \364\220\200\200 \357\277\277 \342\200\256 \360\237\220\261");
	EXPECT_STREQ("??? ???? ??? ??? \360\237\220\261", error_get());
}

TEST(a_long_message_is_cut_short)
{
	error_set(-EIO, "%100000s", "");
	EXPECT_GT(strlen(error_get()), 4096u);
	EXPECT_LT(strlen(error_get()), 8192u);
}

static void *fail(void *arg)
{
	error_set(-EIO, "theirs");
	return arg;
}

TEST(each_thread_has_its_own)
{
	pthread_t thread;

	error_set(-EIO, "ours");
	ASSERT_EQ(0, pthread_create(&thread, NULL, fail, NULL));
	pthread_join(thread, NULL);
	EXPECT_STREQ("ours", error_get());
}

TEST_HARNESS_MAIN
