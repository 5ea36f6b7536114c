/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SELFTESTS_REFUSED_H
#define SELFTESTS_REFUSED_H

#include "kselftest_harness.h"
#include "libsched/base/error.h"

/* @text if the library's message contains it; otherwise the message, for the failure to show. */
static inline const char *error_with(const char *text)
{
	return strstr(error_get(), text) ? text : error_get();
}

#define REFUSED(call, err, text)                      \
	do {                                          \
		EXPECT_EQ(err, call);                 \
		EXPECT_STREQ(text, error_with(text)); \
	} while (0)

#endif
