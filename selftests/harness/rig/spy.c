// SPDX-License-Identifier: GPL-2.0-only
#include <stdarg.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <zlib.h>

#include "selftests/harness/rig/spy.h"

struct spy spy;

static struct code_id identify(const struct accelq_code_desc *code)
{
	return (struct code_id){ crc32(0, (const Bytef *)(uintptr_t)code->data, code->size),
				 code->size };
}

static void note_program(const struct accelq_load_args *args)
{
	const struct accelq_call_desc *calls = (const void *)(uintptr_t)args->calls;
	const struct accelq_span_desc *span = (const void *)(uintptr_t)args->spans;

	spy.program = (struct program){ .num_calls = args->num_calls ?: 1 };
	spy.program.calls[0][START_CALL] = identify(&args->whole);
	for (unsigned int i = 0; i < args->num_calls && i < RIG_MAX_CALLS; i++) {
		spy.program.calls[i][START_RESTORE] = identify(&calls[i].restore);
		spy.program.calls[i][START_CALL] = identify(&calls[i].run);
		spy.program.calls[i][START_SAVE] = identify(&calls[i].save);
	}
	for (unsigned int i = 0; span && i < args->num_spans; i++, span++) {
		if (span->first_call >= RIG_MAX_CALLS ||
		    span->num_calls < spy.program.span_calls[span->first_call])
			continue;
		spy.program.calls[span->first_call][START_SPAN] = identify(&span->run);
		spy.program.span_calls[span->first_call] = span->num_calls;
	}
}

int ioctl(int fd, unsigned long request, ...)
{
	va_list args;
	long status;
	void *arg;

	va_start(args, request);
	arg = va_arg(args, void *);
	va_end(args);
	status = syscall(SYS_ioctl, fd, request, arg);
	if (request == ACCELQ_IOCTL_LOAD && status > 0)
		note_program(arg);
	if (request == ACCELQ_IOCTL_SUBMIT)
		spy.submits++;
	return (int)status;
}
