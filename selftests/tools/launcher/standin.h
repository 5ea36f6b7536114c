/* SPDX-License-Identifier: MIT */
#ifndef SELFTESTS_LAUNCHER_STANDIN_H
#define SELFTESTS_LAUNCHER_STANDIN_H

/* Only the stand-in for AMD's runner has this. */
int softmax_mode(void);

#endif
