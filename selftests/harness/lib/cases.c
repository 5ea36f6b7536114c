// SPDX-License-Identifier: MIT
#include <err.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "selftests/harness/lib/cases.h"

enum column {
	MODEL,
	FINGERPRINT,
	SUBGRAPH,
	INPUT,
	INPUT_TENSORS,
	OUTPUT_TENSORS,
	EXPECTED,
	COLUMNS,
};

__attribute__((format(printf, 1, 2))) static char *format(const char *fmt, ...)
{
	va_list args;
	char *text;

	va_start(args, fmt);
	if (vasprintf(&text, fmt, args) < 0)
		err(1, "vasprintf");
	va_end(args);
	return text;
}

static FILE *must_open(const char *path)
{
	FILE *file = fopen(path, "rb");

	if (!file)
		err(1, "%s", path);
	return file;
}

static void parse_row(const char *dir, char *row, struct model_case *c)
{
	char *column[COLUMNS];

	for (int i = 0; i < COLUMNS; i++) {
		column[i] = strsep(&row, "\t\n");
		if (!column[i])
			errx(1, "%s/cases.tsv: a row has too few columns", dir);
	}
	*c = (struct model_case){
		.path = format("%s/models/%s.xmodel", dir, column[MODEL]),
		.fingerprint = strtoull(column[FINGERPRINT], NULL, 16),
		.subgraph = strtoul(column[SUBGRAPH], NULL, 10),
		.expected = format("%s/%s", dir, column[EXPECTED]),
	};
	snprintf(c->name, sizeof(c->name), "%s", column[MODEL]);
	if (strcmp(column[INPUT], "hash") != 0)
		c->input = format("%s/%s", dir, column[INPUT]);
	while (strsep(&column[OUTPUT_TENSORS], " "))
		c->outputs++;
}

size_t cases_load(struct model_case **cases)
{
	const char *dir = getenv("ACCELQ_MODELS");
	size_t count = 0, capacity = 0;
	char *path, *row = NULL;
	FILE *file;

	*cases = NULL;
	if (!dir || !*dir) {
		puts("# ACCELQ_MODELS is not set: no real model is tested");
		return 0;
	}
	path = format("%s/cases.tsv", dir);
	file = must_open(path);
	for (bool heading = true; getline(&row, &capacity, file) > 0; heading = false) {
		if (heading)
			continue;
		*cases = reallocarray(*cases, count + 1, sizeof(**cases));
		if (!*cases)
			err(1, "reallocarray");
		parse_row(dir, row, &(*cases)[count++]);
	}
	if (!count)
		errx(1, "%s has no rows", path);
	fclose(file);
	free(row);
	free(path);
	return count;
}

void cases_free(struct model_case *cases, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		free(cases[i].path);
		free(cases[i].input);
		free(cases[i].expected);
	}
	free(cases);
}

static bool read_exactly(const char *path, void *data, size_t size)
{
	FILE *file = must_open(path);
	bool exact = fread(data, 1, size, file) == size && getc(file) == EOF;

	fclose(file);
	return exact;
}

void case_input(const struct model_case *c, void *data, size_t size)
{
	int8_t *element = data;

	if (c->input) {
		if (!read_exactly(c->input, data, size))
			errx(1, "%s does not have %zu bytes", c->input, size);
		return;
	}
	for (uint32_t i = 0; i < size; i++)
		element[i] = (int8_t)((int)(i * 2654435761u >> 25) - 64);
}

bool case_output_matches(const struct model_case *c, unsigned int k, const void *data, size_t size)
{
	char *path = format("%s.out%u.bin", c->expected, k);
	void *expected = malloc(size);
	bool same;

	if (!expected)
		err(1, "malloc");
	same = read_exactly(path, expected, size) && !memcmp(data, expected, size);
	free(expected);
	free(path);
	return same;
}
