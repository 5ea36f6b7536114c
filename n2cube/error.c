// SPDX-License-Identifier: MIT
/* Few DNNDK programs check a result, because by default N2Cube ends the process at any error. */
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/printable.h"
#include "n2cube/internal.h"

#define EXIT_STATUS 255

static atomic_int exception_mode = N2CUBE_EXCEPTION_MODE_PRINT_AND_EXIT;

static __attribute__((format(printf, 1, 0))) void print(const char *format, va_list args)
{
	char line[2048];

	vsnprintf(line, sizeof(line), format, args);
	fprintf(stderr, "[DNNDK] %s\n", make_printable(line));
}

void n2cube_say(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	print(format, args);
	va_end(args);
}

void n2cube_die(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	print(format, args);
	va_end(args);
	exit(EXIT_STATUS);
}

int n2cube_fail(enum n2cube_error code, const char *format, ...)
{
	va_list args;

	if (exception_mode == N2CUBE_EXCEPTION_MODE_RET_ERR_CODE)
		return code;

	va_start(args, format);
	print(format, args);
	va_end(args);
	exit(EXIT_STATUS);
}

int dpuSetExceptionMode(int mode)
{
	if (mode != N2CUBE_EXCEPTION_MODE_PRINT_AND_EXIT &&
	    mode != N2CUBE_EXCEPTION_MODE_RET_ERR_CODE)
		return N2CUBE_VALUE;
	exception_mode = mode;
	return 0;
}

int dpuGetExceptionMode(void)
{
	return exception_mode;
}

const char *dpuGetExceptionMessage(int code)
{
	switch (code) {
	case 0:
		return "Success";
	case N2CUBE_NULL:
		return "An argument is null";
	case N2CUBE_VALUE:
		return "An argument has an invalid value";
	case N2CUBE_SPLIT_IO:
		return "A kernel needs bound memory if it has split I/O, and takes none otherwise";
	case N2CUBE_NO_TASK:
		return "The task is null";
	case N2CUBE_NO_DPU:
		return "The DPU cannot be opened";
	case N2CUBE_SIZE:
		return "The size does not match the tensor's size";
	case N2CUBE_INPUT_INDEX:
		return "The node has no input with that index";
	case N2CUBE_OUTPUT_INDEX:
		return "The node has no output with that index";
	case N2CUBE_INTERNAL_TENSOR:
		return "The tensor is not an input or output of the kernel";
	case N2CUBE_CHANNELS:
		return "The picture and the input have different numbers of channels";
	case N2CUBE_TENSOR_NAME:
		return "No input or output has that name";
	case N2CUBE_LOAD:
		return "The kernel cannot be loaded";
	case N2CUBE_NO_MEANS:
		return "The kernel has no mean values";
	default:
		return "Unknown error";
	}
}
