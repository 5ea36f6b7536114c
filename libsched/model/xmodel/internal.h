/* SPDX-License-Identifier: MIT */
/* What the files of the .xmodel reader share. No protobuf type leaves this folder. */
#ifndef LIBSCHED_MODEL_XMODEL_INTERNAL_H
#define LIBSCHED_MODEL_XMODEL_INTERNAL_H

#include "libsched/model/reader.h"
#include "libsched/model/xmodel/xir.pb-c.h"

/* The file's operators and subgraphs are made in the order of the messages that describe them. */
struct xmodel {
	struct model_file *file;
	const Xir__Graph *pb;
	struct model_subgraph *subgraphs;
};

static inline const Xir__Op *xmodel_op_pb(const struct xmodel *x, const struct model_op *op)
{
	return x->pb->ops[op - x->file->ops];
}

static inline const Xir__Subgraph *xmodel_subgraph_pb(const struct xmodel *x,
						      const struct model_subgraph *subgraph)
{
	return x->pb->root->children[subgraph - x->subgraphs];
}

/* message.c */

/* Returns the attribute @key of a message, or NULL if it is missing or of another kind. */
#define xmodel_attr(pb, key, kind) \
	xmodel_find_attr((pb)->attrs, (pb)->n_attrs, key, XIR__VALUE__KIND_##kind)

const Xir__Value *xmodel_find_attr(Xir__Attr *const *attrs, size_t n, const char *key,
				   Xir__Value__KindCase kind);

/* Decodes into the file's arena. After NULL, xmodel_failure() reports the cause. */
void *xmodel_unpack(struct model_file *file, const ProtobufCMessageDescriptor *type,
		    const void *data, size_t size);
int xmodel_failure(const struct model_file *file);

enum model_device xmodel_device_of(const Xir__Subgraph *pb);

/* Tables of names are sorted, not hashed, so that no choice of names makes them slow. */
struct xmodel_name {
	const char *name;
	void *item;
};

/* Sorts the table, and returns a name that occurs twice, or NULL. */
const char *xmodel_sort_names(struct xmodel_name *names, size_t n);
struct xmodel_name *xmodel_find_name(struct xmodel_name *names, size_t n, const char *name);

/* graph.c: links the operators and subgraphs, and orders them. */
int xmodel_read_graph(struct xmodel *x);

/* op.c: describes what each operator makes, and the arguments of those outside the DPU. */
int xmodel_read_ops(struct xmodel *x);

/* dpu.c: fills in @dpu from its subgraph. */
int xmodel_read_dpu(struct xmodel *x, struct model_dpu *dpu);

#endif
