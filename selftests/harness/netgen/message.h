/* SPDX-License-Identifier: MIT */
/* Shorthands that build the .xmodel file's messages in a pool. They keep the pointers they get. */
#ifndef NETGEN_MESSAGE_H
#define NETGEN_MESSAGE_H

#include "graph.h"
#include "libsched/model/xmodel/xir.pb-c.h"

void *message_new(struct obstack *pool, const ProtobufCMessageDescriptor *descriptor);
void message_list_append(struct obstack *pool, void *message, size_t list_offset,
			 size_t count_offset, void *item);
__attribute__((format(printf, 2, 3))) char *message_text(struct obstack *pool, const char *format,
							 ...);

/* Appends to a repeated field of pointers. */
#define message_append(pool, message, field, item)                                \
	message_list_append(pool, (message), offsetof(typeof(*(message)), field), \
			    offsetof(typeof(*(message)), n_##field), item)

Xir__Attr *attr_flag(struct obstack *pool, char *key, bool value);
Xir__Attr *attr_int(struct obstack *pool, char *key, int32_t value);
Xir__Attr *attr_u64(struct obstack *pool, char *key, uint64_t value);
Xir__Attr *attr_text(struct obstack *pool, char *key, char *value);
Xir__Attr *attr_blob(struct obstack *pool, char *key, void *data, size_t size);
Xir__Attr *attr_ints(struct obstack *pool, char *key, const int32_t *values, size_t count);
/* These start empty. */
Xir__Attr *attr_texts(struct obstack *pool, char *key);
Xir__Attr *attr_int_map(struct obstack *pool, char *key);
Xir__Attr *attr_text_map(struct obstack *pool, char *key);
Xir__Attr *attr_blob_map(struct obstack *pool, char *key);

void map_put_int(struct obstack *pool, Xir__Attr *map, char *key, int32_t value);
void map_put_text(struct obstack *pool, Xir__Attr *map, char *key, char *value);
void map_put_blob(struct obstack *pool, Xir__Attr *map, char *key, void *data, size_t size);

#endif
