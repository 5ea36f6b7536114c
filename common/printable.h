/* SPDX-License-Identifier: MIT */
/*
 * Names from files and from users end up in terminals, logs, JSON and XML. This is the one rule for
 * what may pass. The driver, the library, the command and the VART runner all include it, so it is
 * freestanding and also C++.
 */
#ifndef COMMON_PRINTABLE_H
#define COMMON_PRINTABLE_H

#ifdef __KERNEL__
#include <linux/types.h>
#else
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#endif

static inline bool is_printable(uint32_t c)
{
	/* These are the C0 and C1 controls, which act on a terminal. */
	if (c < 0x20 || (c >= 0x7f && c < 0xa0))
		return false;
	/* These break a line, or reverse the direction of the text after them. */
	if ((c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069))
		return false;
	/* JSON or XML refuses the rest. */
	return !(c >= 0xd800 && c <= 0xdfff) && c != 0xfffe && c != 0xffff && c <= 0x10ffff;
}

/* Returns the bytes in the UTF-8 character at @s, or 0 if it is malformed or not printable. */
static inline size_t printable_length(const unsigned char *s)
{
	static const uint32_t least[] = { 0, 0, 0x80, 0x800, 0x10000 };
	size_t length = 1 + (s[0] >= 0xc0) + (s[0] >= 0xe0) + (s[0] >= 0xf0);
	uint32_t c = s[0] & (0xff >> length);

	if (length == 1)
		return s[0] < 0x80 && is_printable(c);
	for (size_t i = 1; i < length; i++) {
		if ((s[i] & 0xc0) != 0x80)
			return 0;
		c = c << 6 | (s[i] & 0x3f);
	}
	return s[0] < 0xf8 && c >= least[length] && is_printable(c) ? length : 0;
}

/*
 * Replaces each byte that is not part of a printable UTF-8 character with '?', and returns @text.
 */
static inline char *make_printable(char *text)
{
	for (unsigned char *s = (unsigned char *)text; *s;) {
		size_t length = printable_length(s);

		if (length)
			s += length;
		else
			*s++ = '?';
	}
	return text;
}

#endif
