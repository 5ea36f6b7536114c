// SPDX-License-Identifier: MIT
// VART's programs ignore statuses, and a Python thread may swallow an exception, so every error is
// also written to stderr.
#ifndef VART_ERROR_HPP
#define VART_ERROR_HPP

#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string>

#include "common/printable.h"

namespace accelq
{

// Returns the line. Names from a model's file may hold anything.
inline std::string warn(const std::string &text)
{
	std::string line = "accelq: " + text;

	fprintf(stderr, "%s\n", make_printable(&line[0]));
	return line;
}

[[noreturn]] inline void refuse(const std::string &why)
{
	throw std::runtime_error(warn(why));
}

[[noreturn]] inline void die(const std::string &why)
{
	warn(why);
	abort();
}

} // namespace accelq

#endif
