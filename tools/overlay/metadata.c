// SPDX-License-Identifier: MIT
/* An xclbin's text sections: XRT takes its kernels from the XML, and xclbinutil from the JSON. */
#include <expat.h>
#include <stdlib.h>

#include "tools/overlay/overlay.h"

#define MAX_METADATA (16 << 20)

/* Copies the text around the DPU's elements, so that all else stays byte for byte. */
struct filter {
	XML_Parser parser;
	const struct xclbin *xclbin;
	const char *in;
	struct blob out;
	size_t done; /* bytes of @in that are copied or skipped */
	size_t depth; /* within an element that is being skipped */
};

static size_t text_size(const struct blob *section, const char *name)
{
	if (section->size > MAX_METADATA)
		fail(EXIT_FAILURE, "its %s section is larger than the limit of %s", name,
		     size_text(MAX_METADATA));
	return strnlen(section->data, section->size);
}

static bool is_dpu_instance(const struct xclbin *xclbin, const char *name)
{
	for (const struct unit *u = xclbin->units; u < xclbin->units + xclbin->n_units; u++) {
		const char *colon = u->is_dpu ? strchr(u->name, ':') : NULL;

		if (colon && !strcmp(colon + 1, name))
			return true;
	}
	return false;
}

static bool is_about_dpu(const struct xclbin *xclbin, const char *element, const char **pairs)
{
	for (; *pairs; pairs += 2) {
		if (!strcmp(element, "kernel") && !strcmp(*pairs, "name") && names_a_dpu(pairs[1]))
			return true;
		if (!strcmp(element, "connection") &&
		    (!strcmp(*pairs, "srcInst") || !strcmp(*pairs, "dstInst")) &&
		    is_dpu_instance(xclbin, pairs[1]))
			return true;
	}
	return false;
}

static void copy_up_to(struct filter *filter, size_t end)
{
	memcpy(filter->out.data + filter->out.size, filter->in + filter->done, end - filter->done);
	filter->out.size += end - filter->done;
	filter->done = end;
}

static void element_starts(void *data, const char *element, const char **attributes)
{
	struct filter *filter = data;

	if (filter->depth) {
		filter->depth++;
	} else if (is_about_dpu(filter->xclbin, element, attributes)) {
		copy_up_to(filter, XML_GetCurrentByteIndex(filter->parser));
		filter->depth = 1;
	}
}

static void element_ends(void *data, const char *element)
{
	struct filter *filter = data;

	(void)element;
	if (filter->depth && !--filter->depth)
		filter->done = XML_GetCurrentByteIndex(filter->parser) +
			       XML_GetCurrentByteCount(filter->parser);
}

/* An element that comes from an entity has no bytes of its own to skip. */
static void refuse_doctype(void *data, const char *name, const char *system, const char *public,
			   int has_subset)
{
	(void)data, (void)name, (void)system, (void)public, (void)has_subset;
	fail(EXIT_FAILURE, "its XML has a DOCTYPE, which Vitis does not write");
}

void xml_remove_dpu(struct blob *xml, const struct xclbin *xclbin)
{
	size_t size = text_size(xml, "XML");
	struct filter filter = { .parser = XML_ParserCreate(NULL),
				 .xclbin = xclbin,
				 .in = xml->data,
				 .out.data = must_alloc(xml->size, 1) };

	if (!filter.parser)
		fail(EXIT_FAILURE, "out of memory");
	XML_SetUserData(filter.parser, &filter);
	XML_SetElementHandler(filter.parser, element_starts, element_ends);
	XML_SetStartDoctypeDeclHandler(filter.parser, refuse_doctype);
	if (XML_Parse(filter.parser, xml->data, size, true) != XML_STATUS_OK)
		fail(EXIT_FAILURE, "the file is damaged at line %lu of its XML section: %s",
		     XML_GetCurrentLineNumber(filter.parser),
		     XML_ErrorString(XML_GetErrorCode(filter.parser)));
	XML_ParserFree(filter.parser);
	copy_up_to(&filter, xml->size);
	free(xml->data);
	*xml = filter.out;
}

static void remove_kernels(json_t *region)
{
	json_t *kernels = json_object_get(region, "kernels"), *kept = json_array(), *kernel;
	size_t i;

	json_array_foreach(kernels, i, kernel) {
		if (!names_a_dpu(json_string_value(json_object_get(kernel, "name")) ?: ""))
			json_array_append(kept, kernel);
	}
	if (json_is_array(kernels))
		json_object_set(region, "kernels", kept);
	json_decref(kept);
}

void json_remove_dpu(struct blob *json)
{
	json_t *root, *regions = NULL, *region;
	json_error_t error;
	size_t i;

	root = json_loadb(json->data, text_size(json, "BUILD_METADATA"), 0, &error);
	if (!root)
		fail(EXIT_FAILURE, "its BUILD_METADATA section is damaged: %s", error.text);
	json_unpack(root, "{s:{s:{s:o}}}", "build_metadata", "xclbin", "user_regions", &regions);
	json_array_foreach(regions, i, region) {
		remove_kernels(region);
	}

	free(json->data);
	json->data = json_dumps(root, JSON_COMPACT);
	if (!json->data)
		fail(EXIT_FAILURE, "out of memory");
	json->size = strlen(json->data);
	json_decref(root);
}
