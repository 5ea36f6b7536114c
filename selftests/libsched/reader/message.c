// SPDX-License-Identifier: GPL-2.0-only
/*
 * Mutates an .xmodel file as a tree of messages. A change to its bytes mostly breaks a length,
 * and then only protobuf-c is tested.
 */
#include <string.h>

#include "libsched/base/arena.h"
#include "libsched/model/xmodel/xir.pb-c.h"
#include "selftests/harness/fuzz/fuzz.h"
#include "selftests/harness/lib/random.h"

#define ARENA_LIMIT (64 << 20)
#define GROWTH 16

/* One value of a field. */
struct slot {
	const ProtobufCFieldDescriptor *field;
	void *value;
	char *list; /* if the field is repeated */
	size_t *count;
};

struct mutation {
	struct arena *arena;
	uint64_t random;
	/* Each chosen evenly among those seen so far: any slot, and one of the same field. */
	struct slot victim, donor;
	unsigned int seen;
};

static size_t value_size(ProtobufCType type)
{
	switch (type) {
	case PROTOBUF_C_TYPE_INT64:
	case PROTOBUF_C_TYPE_UINT64:
	case PROTOBUF_C_TYPE_DOUBLE:
		return sizeof(uint64_t);
	case PROTOBUF_C_TYPE_STRING:
	case PROTOBUF_C_TYPE_MESSAGE:
		return sizeof(void *);
	case PROTOBUF_C_TYPE_BYTES:
		return sizeof(ProtobufCBinaryData);
	default:
		return sizeof(uint32_t);
	}
}

static void consider(struct mutation *m, const struct slot *slot, bool donor)
{
	if ((!donor || slot->field == m->victim.field) && random_one_in(&m->random, ++m->seen))
		*(donor ? &m->donor : &m->victim) = *slot;
}

/* No message of xir.proto contains its own kind, which bounds the depth. */
static void choose(struct mutation *m, ProtobufCMessage *message, bool donor)
{
	for (unsigned int i = 0; message && i < message->descriptor->n_fields; i++) {
		const ProtobufCFieldDescriptor *f = &message->descriptor->fields[i];
		void *quantifier = (char *)message + f->quantifier_offset;
		struct slot slot = { .field = f, .value = (char *)message + f->offset };

		if (f->flags & PROTOBUF_C_FIELD_FLAG_ONEOF && *(uint32_t *)quantifier != f->id)
			continue;
		if (f->label == PROTOBUF_C_LABEL_REPEATED) {
			slot.list = *(char **)slot.value;
			slot.count = quantifier;
		}
		for (size_t k = 0; k < (slot.count ? *slot.count : 1); k++) {
			if (slot.count)
				slot.value = slot.list + k * value_size(f->type);
			consider(m, &slot, donor);
			if (f->type == PROTOBUF_C_TYPE_MESSAGE)
				choose(m, *(ProtobufCMessage **)slot.value, donor);
		}
	}
}

static uint8_t *mutate_bytes(struct mutation *m, const void *old, size_t *size)
{
	uint8_t *data = arena_array(m->arena, *size + GROWTH + 1, 1);

	FUZZ_ASSERT(data);
	if (*size)
		memcpy(data, old, *size);
	*size = LLVMFuzzerMutate(data, *size, *size + GROWTH);
	data[*size] = '\0';
	return data;
}

static void mutate_value(struct mutation *m, const struct slot *slot)
{
	size_t size = value_size(slot->field->type);
	ProtobufCBinaryData *bytes = slot->value;
	char **text = slot->value;
	uint64_t number = 0;

	switch (slot->field->type) {
	case PROTOBUF_C_TYPE_MESSAGE:
		/* A list cannot hold a missing message. */
		if (!slot->count)
			memset(slot->value, 0, size);
		break;
	case PROTOBUF_C_TYPE_STRING:
		size = strlen(*text);
		*text = (char *)mutate_bytes(m, *text, &size);
		break;
	case PROTOBUF_C_TYPE_BYTES:
		bytes->data = mutate_bytes(m, bytes->data, &bytes->len);
		break;
	default:
		memcpy(&number, slot->value, size);
		number = random_edge(&m->random, number, size * 8);
		memcpy(slot->value, &number, size);
	}
}

static void mutate(struct mutation *m, ProtobufCMessage *root)
{
	const struct slot *victim = &m->victim;
	size_t size;

	choose(m, root, false);
	size = value_size(victim->field->type);
	if (victim->count && random_one_in(&m->random, 3)) {
		memmove(victim->value, victim->list + --*victim->count * size, size);
	} else if (random_one_in(&m->random, 3)) {
		m->seen = 0;
		choose(m, root, true);
		memmove(victim->value, m->donor.value, size);
	} else {
		mutate_value(m, victim);
	}
}

static void *allocate(void *arena, size_t size)
{
	return arena_alloc(arena, size);
}

static void keep(void *arena, void *data)
{
	(void)arena;
	(void)data;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned int seed)
{
	struct mutation m = { .arena = arena_create(ARENA_LIMIT), .random = seed };
	ProtobufCAllocator allocator = { allocate, keep, m.arena };
	Xir__Graph *graph = NULL;

	size = fuzz_recall(&m.random, data, size, max_size);
	if (!random_one_in(&m.random, 8))
		graph = xir__graph__unpack(&allocator, size, data);
	if (graph)
		mutate(&m, &graph->base);
	if (graph && xir__graph__get_packed_size(graph) <= max_size)
		size = xir__graph__pack(graph, data);
	else
		size = LLVMFuzzerMutate(data, size, max_size);
	arena_destroy(m.arena);
	return size;
}
