// SPDX-License-Identifier: MIT
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "message.h"

void *message_new(struct obstack *pool, const ProtobufCMessageDescriptor *descriptor)
{
	void *message = pool_alloc(pool, descriptor->sizeof_message);

	protobuf_c_message_init(descriptor, message);
	return message;
}

/* A list's capacity is the next power of two. */
void message_list_append(struct obstack *pool, void *message, size_t list_offset,
			 size_t count_offset, void *item)
{
	size_t *count = message + count_offset;
	void **items;

	memcpy(&items, message + list_offset, sizeof(items));
	if (powerof2(*count)) {
		void **larger = pool_alloc(pool, MAX(2 * *count, 1) * sizeof(*items));

		items = *count ? memcpy(larger, items, *count * sizeof(*items)) : larger;
		memcpy(message + list_offset, &items, sizeof(items));
	}
	items[(*count)++] = item;
}

char *message_text(struct obstack *pool, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	obstack_vprintf(pool, format, args);
	va_end(args);
	obstack_1grow(pool, '\0');
	return obstack_finish(pool);
}

static Xir__Attr *attr_new(struct obstack *pool, char *key, Xir__Value value)
{
	Xir__Attr *attr = message_new(pool, &xir__attr__descriptor);

	value.base.descriptor = &xir__value__descriptor;
	attr->key = key;
	attr->value = obstack_copy(pool, &value, sizeof(value));
	return attr;
}

#define VALUE(KIND, field, value) \
	((Xir__Value){ .kind_case = XIR__VALUE__KIND_##KIND, .field = (value) })

static Xir__Blob *blob_new(struct obstack *pool, void *data, size_t size)
{
	Xir__Blob *blob = message_new(pool, &xir__blob__descriptor);

	blob->bytes = (ProtobufCBinaryData){ .len = size, .data = data };
	return blob;
}

Xir__Attr *attr_flag(struct obstack *pool, char *key, bool value)
{
	return attr_new(pool, key, VALUE(FLAG, flag, value));
}

Xir__Attr *attr_int(struct obstack *pool, char *key, int32_t value)
{
	return attr_new(pool, key, VALUE(I32, i32, value));
}

Xir__Attr *attr_u64(struct obstack *pool, char *key, uint64_t value)
{
	return attr_new(pool, key, VALUE(U64, u64, value));
}

Xir__Attr *attr_text(struct obstack *pool, char *key, char *value)
{
	return attr_new(pool, key, VALUE(TEXT, text, value));
}

Xir__Attr *attr_blob(struct obstack *pool, char *key, void *data, size_t size)
{
	return attr_new(pool, key, VALUE(BLOB, blob, blob_new(pool, data, size)));
}

Xir__Attr *attr_ints(struct obstack *pool, char *key, const int32_t *values, size_t count)
{
	Xir__IntList *list = message_new(pool, &xir__int_list__descriptor);

	list->items = obstack_copy(pool, values, count * sizeof(*values));
	list->n_items = count;
	return attr_new(pool, key, VALUE(INTS, ints, list));
}

Xir__Attr *attr_texts(struct obstack *pool, char *key)
{
	return attr_new(pool, key,
			VALUE(TEXTS, texts, message_new(pool, &xir__text_list__descriptor)));
}

Xir__Attr *attr_int_map(struct obstack *pool, char *key)
{
	return attr_new(pool, key,
			VALUE(INT_MAP, int_map, message_new(pool, &xir__int_map__descriptor)));
}

Xir__Attr *attr_text_map(struct obstack *pool, char *key)
{
	return attr_new(pool, key,
			VALUE(TEXT_MAP, text_map, message_new(pool, &xir__text_map__descriptor)));
}

Xir__Attr *attr_blob_map(struct obstack *pool, char *key)
{
	return attr_new(pool, key,
			VALUE(BLOB_MAP, blob_map, message_new(pool, &xir__blob_map__descriptor)));
}

void map_put_int(struct obstack *pool, Xir__Attr *map, char *key, int32_t value)
{
	Xir__IntEntry *entry = message_new(pool, &xir__int_entry__descriptor);

	entry->key = key;
	entry->value = value;
	message_append(pool, map->value->int_map, entries, entry);
}

void map_put_text(struct obstack *pool, Xir__Attr *map, char *key, char *value)
{
	Xir__TextEntry *entry = message_new(pool, &xir__text_entry__descriptor);

	entry->key = key;
	entry->value = value;
	message_append(pool, map->value->text_map, entries, entry);
}

void map_put_blob(struct obstack *pool, Xir__Attr *map, char *key, void *data, size_t size)
{
	Xir__BlobEntry *entry = message_new(pool, &xir__blob_entry__descriptor);

	entry->key = key;
	entry->value = blob_new(pool, data, size);
	message_append(pool, map->value->blob_map, entries, entry);
}
