/* SPDX-License-Identifier: MIT */
/* What the reader's files share. */
#ifndef LIBSCHED_XMODEL_PRIV_H
#define LIBSCHED_XMODEL_PRIV_H

#include <errno.h>

#include "libsched/arena.h"
#include "libsched/error.h"
#include "libsched/xmodel.h"

/* A name from the file, in a message: cut short, so that it cannot push the cause out. */
#define NAME "'%.200s'"

#define damaged(fmt, ...) error_set(-ENOEXEC, "damaged xmodel: " fmt, ##__VA_ARGS__)

/* Tables of names are sorted, not hashed, so that no choice of names makes them slow. */
struct xmodel_name {
	const char *name;
	void *item;
};

/* Returns a name that occurs twice, or NULL. */
const char *xmodel_sort_names(struct xmodel_name *names, size_t n);
struct xmodel_name *xmodel_find_name(struct xmodel_name *names, size_t n, const char *name);

/* Decodes into the model's arena. After NULL from either, xmodel_failure() reports the cause. */
void *xmodel_unpack(struct xmodel *model, const ProtobufCMessageDescriptor *type, const void *data,
		    size_t size);
int xmodel_failure(const struct xmodel *model);

enum xmodel_device xmodel_device_of(const Xir__Subgraph *pb);

/* Fills in the model's ops and subgraphs. */
int xmodel_read_graph(struct xmodel *model);

/* Fills in @dpu from its subgraph. */
int xmodel_read_dpu(struct xmodel *model, struct xmodel_dpu *dpu);

/* The same from a caller's description. */
int xmodel_read_parts(struct xmodel *model, struct xmodel_dpu *dpu,
		      const struct accelq_subgraph *parts);

#endif
