// SPDX-License-Identifier: MIT
/* A labels file names the elements of an output, one per line. */
#include <stdlib.h>
#include <string.h>

#include "tools/infer/infer.h"

/* A line that starts with "# " is always a comment. */
void labels_read(struct labels *labels, const char *path)
{
	char *rest = read_text(path), *line;

	*labels = (struct labels){ .path = path, .text = rest };
	while ((line = strsep(&rest, "\n"))) {
		char *end = line + strlen(line);

		line += strspn(line, " \t");
		while (end > line && strchr(" \t", end[-1]))
			*--end = '\0';
		if (!*line || (line[0] == '#' && (line[1] == ' ' || line[1] == '\t')))
			continue;
		labels->names = grow(labels->names, labels->count, sizeof(*labels->names));
		labels->names[labels->count++] = line;
	}
}

static bool is_background(const char *label)
{
	static const char *const names[] = { "bg", "???", "dummy", "unlabeled", "unlabelled" };

	/* Some files number their lines. */
	label += strspn(label, "0:,. \t");
	for (size_t i = 0; i < COUNT(names); i++)
		if (!strcasecmp(label, names[i]))
			return true;
	return strcasestr(label, "background");
}

static bool has_output_of(const struct accelq_model *model, size_t elements)
{
	const struct accelq_tensor_info *info;

	for (unsigned int k = 0; (info = accelq_model_output(model, k)); k++)
		if (info->elements == elements)
			return true;
	return false;
}

/* Drops a first line for the background if the model has no element for it. */
static bool try_fit(struct labels *labels, const struct accelq_model *model)
{
	if (has_output_of(model, labels->count))
		return true;
	if (!labels->count || !has_output_of(model, labels->count - 1) ||
	    !is_background(labels->names[0]))
		return false;
	memmove(labels->names, labels->names + 1, --labels->count * sizeof(*labels->names));
	return true;
}

void labels_fit(struct labels *labels, const struct accelq_model *model)
{
	size_t count = 0;

	/* A label may start with '#' too, so such lines are comments only if they are too many. */
	if (try_fit(labels, model))
		return;
	for (size_t i = 0; i < labels->count; i++)
		if (labels->names[i][0] != '#')
			labels->names[count++] = labels->names[i];
	labels->count = count;
	if (try_fit(labels, model))
		return;

	fail(EXIT_FAILURE,
	     "%s has %zu labels, but no output has that many elements; the first output has %zu%s",
	     labels->path, count, accelq_model_output(model, 0)->elements,
	     has_output_of(model, count + 1) ?
		     "; if element 0 is the background, add a first line for it" :
	     count > accelq_model_output(model, 0)->elements ?
		     "; start each line that is not a label with '# '" :
		     "");
}
