// SPDX-License-Identifier: GPL-2.0-only
/* The reader, on generated files: as they are, and after edits to their bytes or their messages. */
#include <errno.h>
#include <sys/stat.h>

#include "kselftest_harness.h"
#include "libsched/base/error.h"
#include "libsched/include/accelq_subgraph.h"
#include "libsched/model/xmodel/internal.h"
#include "selftests/harness/netgen/netgen.h"
#include "selftests/harness/lib/refused.h"

/* Makes an edit, sees the reader refuse the file, and undoes the edit. */
#define REFUSED_IF(field, value, text)                  \
	do {                                            \
		__auto_type place = &(field);           \
		__auto_type before = *place;            \
		*place = (value);                       \
		REFUSED(reparse(self), -ENOEXEC, text); \
		*place = before;                        \
	} while (0)

#define ATTR(pb, key, kind) ((Xir__Value *)xmodel_attr(pb, key, kind))

FIXTURE(reader)
{
	struct netgen_model *net;
	/* The messages to edit are decoded into the memory of a first reading of the file. */
	struct model_file *source, *model;
	Xir__Graph *graph;
	Xir__Subgraph *dpu;
	Xir__Op *download;
	Xir__Tensor *output;
};

static Xir__Subgraph *message_of(FIXTURE_DATA(reader) * self, const struct model_subgraph *subgraph)
{
	Xir__Subgraph **pb = self->graph->root->children;

	while (strcmp((*pb)->name, subgraph->name) != 0)
		pb++;
	return *pb;
}

FIXTURE_SETUP(reader)
{
	const struct netgen_config config = {
		.seed = 1,
		.duration_us = 30,
		.inputs = 2,
		.outputs = 3,
		.subgraphs = 3,
		.layer_code = true,
	};
	const struct model_op *download;

	ASSERT_EQ(0, netgen_generate(&config, &self->net));
	ASSERT_EQ(0, model_file_parse(self->net->xmodel, self->net->xmodel_size, &self->source));
	download = self->source->dpus[0].outputs[0].op;
	self->graph = xmodel_unpack(self->source, &xir__graph__descriptor, self->net->xmodel,
				    self->net->xmodel_size);
	ASSERT_TRUE(self->graph);
	self->dpu = message_of(self, self->source->dpus[0].subgraph);
	self->download = self->graph->ops[download - self->source->ops];
	self->output = self->graph->ops[download->inputs[0] - self->source->ops]->output;
}

FIXTURE_TEARDOWN(reader)
{
	model_file_free(self->model);
	model_file_free(self->source);
	netgen_free(self->net);
}

static int parse(FIXTURE_DATA(reader) * self, const void *data, size_t size)
{
	model_file_free(self->model);
	self->model = NULL;
	return model_file_parse(data, size, &self->model);
}

static int reparse(FIXTURE_DATA(reader) * self)
{
	uint8_t *data = malloc(xir__graph__get_packed_size(self->graph));
	int err = parse(self, data, xir__graph__pack(self->graph, data));

	free(data);
	return err;
}

static void expect_tensor(struct __test_metadata *_metadata, const struct netgen_tensor *want,
			  const struct model_tensor *got)
{
	const uint32_t row = want->width * want->channels;
	const uint32_t shape[] = { 1, want->height, want->width, want->channels };
	const uint32_t strides[] = { want->height * row, row, want->channels, 1 };

	ASSERT_EQ(4u, got->n_dims);
	EXPECT_EQ(0, memcmp(shape, got->shape, sizeof(shape)));
	EXPECT_EQ(0, memcmp(strides, got->strides, sizeof(strides)));
	EXPECT_EQ(want->fix_point, got->fix_point);
	EXPECT_EQ(want->region, got->region);
	EXPECT_EQ(want->offset, got->offset);
	EXPECT_EQ(want->size, got->elements);
	EXPECT_EQ(want->size, got->bytes);
}

static void expect_model(struct __test_metadata *_metadata, const struct netgen_model *net,
			 const struct model_file *model)
{
	ASSERT_EQ(net->nr_subgraphs, model->n_dpus);
	for (size_t i = 0; i < model->n_dpus; i++) {
		const struct netgen_subgraph *want = &net->subgraphs[i];
		const struct model_dpu *dpu = &model->dpus[i];

		EXPECT_EQ(net->fingerprint, dpu->fingerprint);
		ASSERT_EQ(want->code_bytes, dpu->code.n_words * 4);
		EXPECT_EQ(0, memcmp(want->code, dpu->code.words, want->code_bytes));
		ASSERT_EQ(want->nr_inputs, dpu->n_inputs);
		ASSERT_EQ(want->nr_outputs, dpu->n_outputs);
		for (size_t k = 0; k < dpu->n_inputs; k++)
			expect_tensor(_metadata, &want->inputs[k], &dpu->inputs[k]);
		for (size_t k = 0; k < dpu->n_outputs; k++)
			expect_tensor(_metadata, &want->outputs[k], &dpu->outputs[k]);
	}
}

TEST_F(reader, finds_what_was_written)
{
	const struct model_dpu *dpu = self->source->dpus;

	expect_model(_metadata, self->net, self->source);
	EXPECT_STREQ("dpu0_input0", dpu->inputs[0].name);
	EXPECT_STREQ(self->download->output->name, dpu->outputs[0].name);
	EXPECT_EQ((unsigned int)MODEL_CONST, dpu->regions[0].roles);
	EXPECT_TRUE(dpu->regions[0].data);
	EXPECT_EQ((unsigned int)MODEL_INPUTS, dpu->regions[2].roles);
	EXPECT_EQ((unsigned int)MODEL_OUTPUTS, dpu->regions[3].roles);
	EXPECT_EQ(0u, dpu->regions[4].roles);
	EXPECT_GT(dpu->n_layers, 1u);
}

TEST_F(reader, old_files_keep_tensors_in_the_workspace)
{
	const struct netgen_config config = { .seed = 2, .duration_us = 30, .old_layout = true };
	struct netgen_model *net;

	ASSERT_EQ(0, netgen_generate(&config, &net));
	ASSERT_EQ(0, parse(self, net->xmodel, net->xmodel_size));
	expect_model(_metadata, net, self->model);
	EXPECT_EQ((unsigned int)(MODEL_WORKSPACE | MODEL_INPUTS | MODEL_OUTPUTS),
		  self->model->dpus->regions[1].roles);
	EXPECT_EQ(0u, self->model->dpus->n_layers);
	netgen_free(net);
}

TEST_F(reader, parts_keep_their_layers)
{
	static const char bytes[] = "0123456789abc";
	const struct accelq_subgraph_region region = { "REG_0", 64, "INTERFACE", NULL, 0 };
	const int32_t shape[] = { 1, 64 };
	const struct accelq_subgraph_tensor output = { "out", 2, shape, NULL, 0, 0, 0 };
	const struct accelq_subgraph parts = {
		self->source->dpus->fingerprint, bytes, 4, &region, 1, NULL, 0, &output, 1
	};
	struct accelq_subgraph_layer layers[] = { { "first", bytes + 1, 8 },
						  { "empty", NULL, 0 },
						  { "last", bytes + 9, 4 } };
	struct model_file *file;

	ASSERT_EQ(0, model_file_from_parts(&parts, layers, 3, &file));
	ASSERT_EQ(2u, file->dpus->n_layers);
	EXPECT_EQ(2u, file->dpus->layers[0].n_words);
	EXPECT_EQ(0, memcmp(file->dpus->layers[0].words, "12345678", 8));
	EXPECT_STREQ("last", file->dpus->layers[1].name);
	model_file_free(file);

	layers[2].code_size = 3;
	EXPECT_EQ(-ENOEXEC, model_file_from_parts(&parts, layers, 3, &file));
	EXPECT_TRUE(strstr(error_get(), "layer 'last' ends inside a word"));
}

static void reverse(void *list, size_t n)
{
	for (size_t i = 0; i < n / 2; i++) {
		char *a = (char *)list + i * sizeof(void *);
		char *b = (char *)list + (n - 1 - i) * sizeof(void *), item[sizeof(void *)];

		memcpy(item, a, sizeof(item));
		memcpy(a, b, sizeof(item));
		memcpy(b, item, sizeof(item));
	}
}

TEST_F(reader, order_follows_the_data_and_not_the_file)
{
	bool *done = calloc(self->graph->n_ops, sizeof(*done));
	const struct model_file *model;

	reverse(self->graph->ops, self->graph->n_ops);
	reverse(self->graph->root->children, self->graph->root->n_children);
	reverse(self->dpu->children, self->dpu->n_children);
	ASSERT_EQ(0, reparse(self));
	model = self->model;
	expect_model(_metadata, self->net, model);

	ASSERT_EQ(self->source->dpus->n_layers, model->dpus->n_layers);
	for (size_t i = 0; i < model->dpus->n_layers; i++)
		EXPECT_STREQ(self->source->dpus->layers[i].name, model->dpus->layers[i].name);
	for (size_t s = 0; s < model->n_subgraphs; s++) {
		for (size_t i = 0; i < model->subgraphs[s]->n_ops; i++) {
			const struct model_op *op = model->subgraphs[s]->ops[i];

			for (size_t k = 0; k < op->n_inputs; k++)
				EXPECT_TRUE(done[op->inputs[k] - model->ops]);
			done[op - model->ops] = true;
		}
	}
	EXPECT_FALSE(memchr(done, false, model->n_ops));
	free(done);
}

TEST_F(reader, opens_a_file_and_names_the_path_of_a_bad_one)
{
	char dir[] = "/tmp/xmodel-test-XXXXXX";
	struct model_file *model;
	FILE *file;

	ASSERT_TRUE(mkdtemp(dir));
	ASSERT_EQ(0, chdir(dir));
	REFUSED(model_file_open("m", &model), -ENOENT, "m: No such file");
	REFUSED(model_file_open(".", &model), -EISDIR, ".: this is a directory");
	EXPECT_EQ(0, mkfifo("m", 0600));
	REFUSED(model_file_open("m", &model), -ENOEXEC, "m: this is not a regular file");
	unlink("m");

	file = fopen("m", "w");
	ASSERT_TRUE(file);
	REFUSED(model_file_open("m", &model), -ENOEXEC, "m: the file is empty");
	EXPECT_EQ(1u, fwrite(self->net->xmodel, self->net->xmodel_size, 1, file));
	fclose(file);
	ASSERT_EQ(0, model_file_open("m", &self->model));
	expect_model(_metadata, self->net, self->model);
	EXPECT_EQ(0, truncate("m", MODEL_MAX_FILE_SIZE + 1));
	REFUSED(model_file_open("m", &model), -EFBIG, "m: the file is too large");
	unlink("m");
	rmdir(dir);
}

TEST_F(reader, names_other_kinds_of_file)
{
	static const char lfs[] = "version https://git-lfs.invalid/v1\n";
	static const char text[] = "{ \"not\": \"a model\" }\n";
	Xir__Value *device = ATTR(self->dpu, "device", TEXT);

	REFUSED(parse(self, lfs, sizeof(lfs)), -ENOEXEC, "Git LFS pointer");
	REFUSED(parse(self, text, sizeof(text)), -ENOEXEC, "not an xmodel");
	REFUSED_IF(self->graph->root->n_children, 0, "not compiled, only quantised");

	ATTR(self->dpu, "dpu_name", TEXT)->text = "DPUCVDX8G\n";
	REFUSED_IF(ATTR(self->dpu, "dpu_fingerprint", U64)->u64, 0x0603000b56011861,
		   "another DPU family, 'DPUCVDX8G?' (fingerprint 0x0603000b56011861)");

	self->graph->root->children = &self->dpu;
	self->graph->root->n_children = 1;
	REFUSED_IF(device->text, "CPU", "no DPU subgraph");
}

TEST_F(reader, refuses_a_file_cut_anywhere)
{
	for (size_t size = 1; size < self->net->xmodel_size; size += 1 + size / 64)
		REFUSED(parse(self, self->net->xmodel, size), -ENOEXEC, "truncated");
}

TEST_F(reader, refuses_a_broken_graph)
{
	const struct model_file *source = self->source;
	Xir__Subgraph *first = message_of(self, source->subgraphs[0]);
	char *both[2];
	Xir__Subgraph *joined = message_of(self, source->dpus[1].inputs[0].op->subgraph);

	REFUSED_IF(self->download->output, NULL, "has no output");
	REFUSED_IF(self->download->name, first->ops[0], "two ops are named");
	REFUSED_IF(self->download->args[0]->ops[0], "gone", "reads the missing op 'gone'");
	REFUSED_IF(self->download->args[0]->ops[0], self->download->name, "ops form a cycle");
	REFUSED_IF(self->download->n_args, 0, "has 0 inputs");
	REFUSED_IF(first->ops[0], "gone", "lists the missing op 'gone'");
	REFUSED_IF(first->n_ops, 0, "is in no subgraph");
	REFUSED_IF(joined->ops, first->ops, "is in two subgraphs");

	/* The ops are in order, but one subgraph both feeds and reads another. */
	both[0] = first->ops[0];
	both[1] = joined->ops[0];
	first->ops = both;
	first->n_ops = 2;
	REFUSED_IF(joined->n_ops, 0, "subgraphs form a cycle");
}

TEST_F(reader, refuses_broken_code_and_regions)
{
	Xir__Blob *code = ATTR(self->dpu, "mc_code", BLOB)->blob;
	Xir__IntEntry *size = ATTR(self->dpu, "reg_id_to_size", INT_MAP)->int_map->entries[0];
	Xir__BlobMap *data = ATTR(self->dpu, "reg_id_to_parameter_value", BLOB_MAP)->blob_map;
	Xir__TextList *order = ATTR(self->dpu, "children_topological_sort", TEXTS)->texts;

	REFUSED_IF(code->bytes.len, 0, "no code, in DPU subgraph 0");
	REFUSED_IF(code->bytes.len, 6, "ends inside a word");
	REFUSED_IF(size->key, "REG_8", "no region 'REG_8'");
	REFUSED_IF(size->value, -1, "REG_0 has -1 bytes");
	REFUSED_IF(size->value, (1 << 29) + 1, "can address only 512 MiB");
	REFUSED_IF(data->entries[0]->value->bytes.len, 5, "part of REG_0: 5 of its");
	REFUSED_IF(data->entries[0]->key, "REG_2", "REG_2 has contents but is not constant");
	REFUSED_IF(data->n_entries, 0, "REG_0 is constant but has no contents");
	REFUSED_IF(order->items[1], order->items[0], "appears twice in the order");
	REFUSED_IF(order->items[0], "gone", "is missing from the order");
}

TEST_F(reader, refuses_a_tensor_that_does_not_fit)
{
	const struct model_dpu *dpu = self->source->dpus;
	int32_t last = dpu->regions[3].size - dpu->outputs[0].bytes;
	Xir__Value *addr = ATTR(self->output, "ddr_addr", I32);
	Xir__Value *region = ATTR(self->output, "reg_id", I32);
	Xir__IntList *strides = ATTR(self->output, "stride", INTS)->ints;

	REFUSED_IF(addr->i32, last + 1, "lies outside REG_3");
	REFUSED_IF(addr->i32, -1, "lies outside REG_3");
	REFUSED_IF(region->i32, 5, "lies outside REG_5");
	REFUSED_IF(region->i32, 8, "has no address");
	REFUSED_IF(ATTR(self->output, "fix_point", I32)->i32, 1000, "has fix point 1000");
	REFUSED_IF(self->output->bits, 16, "16-bit elements");
	REFUSED_IF(self->output->n_dims, 0, "has 0 dimensions");
	REFUSED_IF(self->output->dims[0], 0, "is empty or larger");
	REFUSED_IF(self->output->dims[0], UINT32_MAX, "is empty or larger");
	REFUSED_IF(strides->n_items, 3, "3 strides for 4 dimensions");
	REFUSED_IF(strides->items[3], 0, "impossible strides");
	REFUSED_IF(strides->items[3], -1, "impossible strides");
	addr->i32 = last;
	EXPECT_EQ(0, reparse(self));

	addr->i32 = 0;
	self->output->n_dims = 1;
	strides->n_items = 1;
	REFUSED_IF(region->i32, 0, "lies in the constant REG_0");
}

/* Moves the ops of the first layer @levels further down the tree. */
static int nest(FIXTURE_DATA(reader) * self, unsigned int levels)
{
	Xir__Layer *layer = self->dpu->children[0], before = *layer;
	ProtobufCBinaryData bytes = { 0 };
	int err;

	while (levels--) {
		uint8_t *data = malloc(xir__layer__get_packed_size(layer));
		size_t size = xir__layer__pack(layer, data);

		free(bytes.data);
		bytes = (ProtobufCBinaryData){ size, data };
		layer->n_ops = 0;
		layer->children = &bytes;
		layer->n_children = 1;
	}
	err = reparse(self);
	free(bytes.data);
	*layer = before;
	return err;
}

TEST_F(reader, bounds_nesting)
{
	ASSERT_EQ(0, nest(self, 14));
	expect_model(_metadata, self->net, self->model);
	REFUSED(nest(self, 15), -EFBIG, "nested more than 16 deep");
	REFUSED(nest(self, 2000), -EFBIG, "nested more than 16 deep");
}

TEST_F(reader, bounds_the_memory_that_a_file_can_cost)
{
	/* Each pair of bytes is an empty op. */
	const size_t size = 1 << 20;
	uint8_t *data = calloc(size, 1);

	for (size_t i = 0; i < size; i += 2)
		data[i] = 5 << 3 | 2;
	REFUSED(parse(self, data, size), -EFBIG, "too large to decode");
	free(data);
}

TEST_F(reader, accepts_a_corrupted_file_only_if_it_is_still_sound)
{
	unsigned int seed = 1, refused = 0;

	for (int round = 0; round < 3000; round++) {
		uint8_t *byte = &self->net->xmodel[rand_r(&seed) % self->net->xmodel_size];
		uint8_t flip = 1 << rand_r(&seed) % 8;

		*byte ^= flip;
		refused += !!parse(self, self->net->xmodel, self->net->xmodel_size);
		*byte ^= flip;
		for (size_t i = 0; self->model && i < self->model->n_dpus; i++) {
			const struct model_dpu *dpu = &self->model->dpus[i];

			for (const struct model_tensor *t = dpu->outputs;
			     t < dpu->outputs + dpu->n_outputs; t++)
				ASSERT_LE((uint64_t)t->offset + t->bytes,
					  dpu->regions[t->region].size);
		}
	}
	EXPECT_GT(refused, 0u);
}

TEST_HARNESS_MAIN
