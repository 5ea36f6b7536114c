/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_CHECK_BUG_REPORT_H
#define TOOLS_CHECK_BUG_REPORT_H

/*
 * Returns in a child process, which goes on to run the tests. The parent writes the report around
 * whatever the child prints, however that ends, and then exits with the child's status.
 */
void bug_report_begin(const char *path, char **argv);

#endif
