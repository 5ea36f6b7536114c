// SPDX-License-Identifier: MIT
/*
 * Turns stages into instructions, a tile of the stage's output at a time. Every bank is filled as
 * a ring, and the next tile and the next weights are loaded before the current ones are used, so
 * the engines overlap as they do in vendor code.
 */
#include <string.h>

#include "isa/shape.h"
#include "stream.h"

#define MAX_CHANNEL_GROUPS 64

/* Rings count lines from here on without wrapping, so position 0 is never resident. */
#define RING_START (2 * DPU_BANK_LINES)

/* Image groups come first. */
enum ring {
	RING_WEIGHTS = 3,
	RING_DEPTHWISE,
	RING_BIAS,
	RINGS
};

struct box {
	int first[AXES], size[AXES];
};

/* A box of a tensor, padding included, in the row order that a reader with @stride needs. */
struct buffer {
	struct box box;
	struct box valid; /* without padding */
	int group, base, stride, pixel_lines, row_lines;
};

/* Layer i reads buffers[i] and writes buffers[i + 1]. Only a stage's last layer can be an add. */
struct tile {
	struct buffer buffers[MAX_STAGE_LAYERS + 1];
	struct buffer addend;
};

struct stage {
	struct layer layers[MAX_STAGE_LAYERS];
	int nr_layers;
	/* The graph's own first layer, if its kernel's columns were turned into channels. */
	const struct layer *augmented;
	struct tensor augmented_input;
	/* Where in their rings the constants were last loaded. */
	long weights[MAX_STAGE_LAYERS][MAX_CHANNEL_GROUPS], bias[MAX_STAGE_LAYERS];
};

struct compiler {
	struct dpu_target target;
	struct stream *stream;
	long head[RINGS];
	struct stage stage;
};

static const uint8_t act_types[] = {
	[ACT_NONE] = DPU_ACT_NONE,
	[ACT_RELU] = DPU_ACT_RELU,
	[ACT_RELU6] = DPU_ACT_RELU6,
	[ACT_LEAKY] = DPU_ACT_LEAKY,
};

static int lines_of(const struct compiler *c, int channels)
{
	return howmany(channels, c->target.line_bytes);
}

static uint32_t wrap(long line)
{
	return line % DPU_BANK_LINES;
}

static struct dpu_place locate(const struct compiler *c, const struct buffer *buffer, int y, int x)
{
	int row = y - buffer->box.first[Y], turn = row / buffer->stride, banks = c->target.rows;
	int slot = turn / banks * buffer->stride + row % buffer->stride;

	return (struct dpu_place){
		.bank = buffer->group * banks + turn % banks,
		.line = wrap(buffer->base + slot * buffer->row_lines +
			     (x - buffer->box.first[X]) * buffer->pixel_lines),
	};
}

static struct buffer reserve(struct compiler *c, int group, const struct tensor *tensor,
			     struct box box, int stride)
{
	struct buffer buffer = { .box = box, .group = group % c->target.groups, .stride = stride };

	for (int axis = 0; axis < AXES; axis++) {
		int end = MIN(box.first[axis] + box.size[axis], tensor->size[axis]);

		buffer.valid.first[axis] = MAX(box.first[axis], 0);
		buffer.valid.size[axis] = end - buffer.valid.first[axis];
	}
	buffer.pixel_lines = lines_of(c, tensor->channels);
	buffer.row_lines = box.size[X] * buffer.pixel_lines;
	buffer.base = (int)wrap(c->head[buffer.group]);
	c->head[buffer.group] +=
		(long)howmany(box.size[Y], stride * c->target.rows) * stride * buffer.row_lines;
	return buffer;
}

/* Works backwards from a box of the output to the boxes that it needs. */
static void plan_tile(struct compiler *c, struct tile *tile, struct box box)
{
	int count = c->stage.nr_layers;
	const struct layer *last = &c->stage.layers[count - 1];

	tile->buffers[count] = reserve(c, count, &last->out, box, 1);
	if (last->kind == LAYER_ADD)
		tile->addend = reserve(c, count - 1, last->in[1], tile->buffers[count].valid, 1);
	for (int i = count - 1; i >= 0; i--) {
		const struct layer *layer = &c->stage.layers[i];
		const struct box *out = &tile->buffers[i + 1].valid;

		for (int axis = 0; axis < AXES; axis++) {
			box.first[axis] =
				out->first[axis] * layer->stride[axis] - layer->pad_before[axis];
			box.size[axis] =
				(out->size[axis] - 1) * layer->stride[axis] + layer->kernel[axis];
		}
		tile->buffers[i] = reserve(c, i, layer->in[0], box, layer->stride[Y]);
	}
}

static struct box tile_box(const struct compiler *c, const int size[AXES], int index)
{
	const struct tensor *out = &c->stage.layers[c->stage.nr_layers - 1].out;
	int across = howmany(out->size[X], size[X]);

	return (struct box){ { index / across * size[Y], index % across * size[X] },
			     { size[Y], size[X] } };
}

static int tile_count(const struct compiler *c, const int size[AXES])
{
	const struct tensor *out = &c->stage.layers[c->stage.nr_layers - 1].out;

	return howmany(out->size[Y], size[Y]) * howmany(out->size[X], size[X]);
}

/* Two tiles share the image banks at any time. */
static bool tiles_fit(struct compiler *c, const int size[AXES])
{
	long head[RINGS];
	bool fit = true;

	memcpy(head, c->head, sizeof(head));
	for (int i = 0; fit && i < tile_count(c, size); i++) {
		struct tile tile;

		plan_tile(c, &tile, tile_box(c, size, i));
		for (int group = 0; group < c->target.groups; group++)
			fit &= c->head[group] - head[group] <= DPU_BANK_LINES / 2;
		memcpy(c->head, head, sizeof(head));
	}
	return fit;
}

static void choose_tile(struct compiler *c, int max_width, int size[AXES])
{
	const struct tensor *out = &c->stage.layers[c->stage.nr_layers - 1].out;

	size[Y] = MIN(out->size[Y], 2 * c->target.rows);
	size[X] = howmany(out->size[X], howmany(out->size[X], max_width));
	while (!tiles_fit(c, size) && size[Y] * size[X] > 1) {
		enum axis axis = size[X] > MIN(size[Y] / 2, 8) ? X : Y;

		if (size[axis] == 1)
			axis = !axis;
		size[axis] = howmany(size[axis], 2);
	}
}

/* Each pixel is a whole kernel row. The LOAD masks what lies left or right of the image. */
static void augment_load(const struct compiler *c, struct dpu_insn *load, int y, int x)
{
	const struct layer *layer = c->stage.augmented;
	const struct tensor *in = layer->in[0];
	int column = x * layer->stride[X] - layer->pad_before[X];

	load->jump_read = layer->stride[X] * in->channels;
	load->ddr_addr = in->offset + (y * in->size[X] + column) * in->channels;
	load->pad_start = MAX(-column, 0) * in->channels;
	for (uint32_t pixel = 0; pixel < load->length; pixel++, column += layer->stride[X]) {
		if (column + layer->kernel[X] > in->size[X]) {
			load->pad_idx = load->length - pixel;
			load->pad_end = load->jump_write * c->target.line_bytes -
					(in->size[X] - column) * in->channels;
			break;
		}
	}
}

static void transfer(struct compiler *c, enum dpu_opcode opcode, const struct buffer *buffer,
		     const struct tensor *tensor)
{
	int pixel_bytes = (tensor->whole ?: tensor)->channels, x = buffer->valid.first[X];

	for (int i = 0; i < buffer->valid.size[Y]; i++) {
		int y = buffer->valid.first[Y] + i;
		struct dpu_place place = locate(c, buffer, y, x);
		struct dpu_insn insn = {
			.bank_id = place.bank,
			.bank_addr = place.line,
			.reg_id = tensor->region,
			.ddr_addr = tensor->offset + (y * tensor->size[X] + x) * pixel_bytes,
			.channel = tensor->channels,
			.length = buffer->valid.size[X],
			.jump_read = opcode == DPU_LOAD ? pixel_bytes : buffer->pixel_lines,
			.jump_write = opcode == DPU_LOAD ? buffer->pixel_lines : pixel_bytes,
		};

		if (tensor == &c->stage.augmented_input)
			augment_load(c, &insn, y, x);
		stream_emit(c->stream, opcode, &insn);
	}
}

/* @filters filters of @taps taps each, one a bank. */
struct constants {
	enum ring ring;
	int bank, filters, taps, channels;
	unsigned int offset;
};

/* Loads them unless they are still at *@position, and returns their first line. */
static uint32_t fetch(struct compiler *c, struct constants what, long *position)
{
	int most = (int)dpu_shape_max_pixels(&c->target, true, what.bank);
	int lines = lines_of(c, what.channels);

	if (c->head[what.ring] - *position <= DPU_BANK_LINES)
		return wrap(*position);
	*position = c->head[what.ring];
	c->head[what.ring] += (long)what.taps * lines;
	for (int i = 0; i < what.filters; i++)
		for (int tap = 0; tap < what.taps; tap += most)
			stream_emit(c->stream, DPU_LOAD,
				    &(struct dpu_insn){
					    .bank_id = what.bank + i,
					    .bank_addr = wrap(*position + (long)tap * lines),
					    .reg_id = REGION_CONST,
					    .ddr_addr = what.offset +
							(i * what.taps + tap) * what.channels,
					    .channel = what.channels,
					    .length = MIN(what.taps - tap, most),
					    .jump_read = what.channels,
					    .jump_write = lines,
				    });
	return wrap(*position);
}

static uint32_t fetch_weights(struct compiler *c, int index, int group)
{
	const struct layer *layer = &c->stage.layers[index];
	int first = group * c->target.line_bytes;
	struct constants what = { RING_DEPTHWISE,    c->target.depthwise_bank, 1,
				  layer_taps(layer), layer->in[0]->channels,   layer->weights };

	if (layer->kind == LAYER_CONV) {
		what.ring = RING_WEIGHTS;
		what.bank = c->target.weight_bank;
		what.filters = MIN(layer->out.channels - first, c->target.line_bytes);
		what.offset += first * what.taps * what.channels;
	}
	return fetch(c, what, &c->stage.weights[index][group]);
}

static uint32_t fetch_bias(struct compiler *c, int index)
{
	const struct layer *layer = &c->stage.layers[index];
	struct constants what = { RING_BIAS, c->target.bias_bank, 1,
				  1,	     layer->out.channels, layer->bias };

	return fetch(c, what, &c->stage.bias[index]);
}

/* Places @rows output rows from @y on, and the window that they read. */
static void aim_window(const struct compiler *c, const struct layer *layer, const struct buffer *in,
		       int y, int rows, struct dpu_insn *insn)
{
	const struct buffer *out = in + 1;
	const int *size = layer->in[0]->size;
	int top = y * layer->stride[Y] - layer->pad_before[Y], left = in->box.first[X];
	int last_top = top + (rows - 1) * layer->stride[Y];
	int last_left = left + in->box.size[X] - layer->kernel[X];
	struct dpu_place from = locate(c, in, top, left);
	struct dpu_place to = locate(c, out, y, out->valid.first[X]);
	long turn = (long)in->stride * in->row_lines;

	insn->valid_pixel_parallel = rows;
	insn->bank_id_in = from.bank;
	insn->bank_addr_in = from.line;
	insn->bank_addr_in_1 = wrap(from.line + turn);
	insn->bank_addr_in_2 = wrap(from.line + 2 * turn);
	insn->bank_addr_in_3 = wrap(from.line + 3 * turn);
	insn->pad_top = MAX(-top, 0);
	insn->pad_left = MAX(-left, 0);
	insn->pad_bottom = MIN(size[Y] - last_top, layer->kernel[Y]) - 1;
	insn->pad_right = MIN(size[X] - last_left, layer->kernel[X]) - 1;
	insn->stride_offset_out = (y - out->box.first[Y]) % out->stride;
	insn->bank_id_out = to.bank;
	insn->bank_addr_out = wrap(to.line + RING_START + insn->bank_addr_out -
				   insn->stride_offset_out * out->row_lines);
}

struct unit {
	enum dpu_opcode init, work;
	int rows;
};

static struct unit unit_for(const struct dpu_target *target, enum layer_kind kind)
{
	if (kind == LAYER_CONV)
		return (struct unit){ DPU_CONVINIT, DPU_CONV, target->rows };
	if (target->isa)
		return (struct unit){ DPU_ALUINIT, DPU_ALU, target->pool_rows };
	if (kind == LAYER_DEPTHWISE)
		return (struct unit){ DPU_DWINIT, DPU_DPTWISE, target->depthwise_rows };
	return (struct unit){ DPU_POOLINIT, DPU_POOL, target->pool_rows };
}

/* One set of fields serves an INIT and its instruction: each takes those that it has. */
static struct dpu_insn window_fields(const struct compiler *c, const struct layer *layer,
				     const struct buffer *in)
{
	const struct buffer *out = in + 1;
	struct dpu_insn insn = {
		.kernel_h = layer->kernel[Y],
		.kernel_w = layer->kernel[X],
		.stride_h = layer->stride[Y],
		.stride_w = layer->stride[X],
		.stride_out = out->stride,
		.length = out->valid.size[X],
		.channel_group = in->pixel_lines,
		.channel_offset = in->pixel_lines * c->target.line_bytes - layer->in[0]->channels,
		.jump_read = in->pixel_lines,
		.jump_read_endl = in->row_lines,
		.jump_read_weights = in->pixel_lines,
		.jump_write = out->pixel_lines,
		.jump_write_endl = out->row_lines,
		.act_type = act_types[layer->activation],
		.shift_bias = layer->shift_bias,
		.shift_cut = layer->shift_cut,
	};

	if (layer->kind == LAYER_MAX) {
		insn.exec_mode = DPU_ALU_MAX;
	} else if (layer->kind == LAYER_AVERAGE) {
		insn.exec_mode = DPU_ALU_AVERAGE;
		insn.pool_type = 1;
		insn.multi_factor = 64 / layer_taps(layer);
		insn.shift_cut = c->target.isa ? 8 + 6 : 0;
	}
	return insn;
}

static void emit_window(struct compiler *c, int index, const struct buffer *in)
{
	const struct layer *layer = &c->stage.layers[index];
	const struct box *out = &in[1].valid;
	struct unit unit = unit_for(&c->target, layer->kind);
	struct dpu_insn insn = window_fields(c, layer, in);
	int groups = layer->kind == LAYER_CONV ? in[1].pixel_lines : 1;

	for (int group = 0; group < groups; group++) {
		if (layer_has_weights(layer)) {
			insn.bank_addr_bias = wrap(fetch_bias(c, index) + group);
			insn.bank_addr_weights = fetch_weights(c, index, group);
		}
		if (group + 1 < groups &&
		    c->head[RING_WEIGHTS] + (long)layer_taps(layer) * in->pixel_lines <=
			    c->stage.weights[index][group] + DPU_BANK_LINES)
			fetch_weights(c, index, group + 1);
		for (int i = 0; i < out->size[Y]; i += unit.rows) {
			insn.bank_addr_out = group;
			aim_window(c, layer, in, out->first[Y] + i,
				   MIN(out->size[Y] - i, unit.rows), &insn);
			stream_emit(c->stream, unit.init, &insn);
			stream_emit(c->stream, unit.work, &insn);
		}
	}
}

static void emit_add(struct compiler *c, int index, const struct tile *tile)
{
	const struct layer *layer = &c->stage.layers[index];
	const struct buffer *in[] = { &tile->buffers[index], &tile->addend }, *out = in[0] + 1;
	int coarser = MIN(layer->in[0]->fix_point, layer->in[1]->fix_point);

	for (int i = 0; i < out->valid.size[Y]; i += c->target.elew_rows) {
		int y = out->valid.first[Y] + i, x = out->valid.first[X];
		struct dpu_place place = locate(c, out, y, x);
		struct dpu_insn insn = {
			.bank_id_out = place.bank,
			.bank_addr_out = place.line,
			.num = 2,
			.length = out->valid.size[X],
			.valid_pixel_parallel = MIN(out->valid.size[Y] - i, c->target.elew_rows),
			.channel_group = out->pixel_lines,
			.jump_read = out->pixel_lines,
			.jump_write = out->pixel_lines,
			.jump_write_endl = out->row_lines,
			.act_type = act_types[layer->activation],
			.shift_write = (c->target.isa ? 16 : 8) + coarser - layer->out.fix_point,
		};

		for (insn.id = 0; insn.id < 2; insn.id++) {
			place = locate(c, in[insn.id], y, x);
			insn.bank_id_in = place.bank;
			insn.bank_addr_in = place.line;
			insn.jump_read_endl = in[insn.id]->row_lines;
			insn.shift_read = layer->in[insn.id]->fix_point - coarser;
			stream_emit(c->stream, DPU_ELEWINIT, &insn);
		}
		stream_emit(c->stream, DPU_ELEW, &insn);
	}
}

static void load_tile(struct compiler *c, struct tile *tile, struct box box)
{
	const struct layer *last = &c->stage.layers[c->stage.nr_layers - 1];

	plan_tile(c, tile, box);
	transfer(c, DPU_LOAD, &tile->buffers[0], c->stage.layers[0].in[0]);
	if (last->kind == LAYER_ADD)
		transfer(c, DPU_LOAD, &tile->addend, last->in[1]);
}

static void compute_tile(struct compiler *c, const struct tile *tile)
{
	int count = c->stage.nr_layers;

	for (int i = 0; i < count; i++) {
		if (c->stage.layers[i].kind == LAYER_ADD)
			emit_add(c, i, tile);
		else
			emit_window(c, i, &tile->buffers[i]);
	}
	transfer(c, DPU_SAVE, &tile->buffers[count], &c->stage.layers[count - 1].out);
}

/* The weights need no change: [y][x][input] is also [y][x * input]. */
static void augment(struct stage *stage, const struct layer *original)
{
	struct layer *layer = &stage->layers[0];

	stage->augmented = original;
	stage->augmented_input = *layer->in[0];
	stage->augmented_input.size[X] = layer->out.size[X];
	stage->augmented_input.channels *= layer->kernel[X];
	layer->in[0] = &stage->augmented_input;
	layer->kernel[X] = 1;
	layer->stride[X] = 1;
	layer->pad_before[X] = 0;
}

static void compile_stage(struct compiler *c, const struct graph *graph, int first)
{
	const struct layer *layer = &graph->layers[first];
	struct tile tiles[2];
	int size[AXES], count;

	c->stage = (struct stage){ .nr_layers = stage_end(graph, first) - first };
	memcpy(c->stage.layers, layer, c->stage.nr_layers * sizeof(*layer));
	if (!first && (c->target.features & DPU_FEAT_AUGMENT) && layer->in[0]->channels <= 4 &&
	    layer->kernel[X] >= layer->stride[X])
		augment(&c->stage, layer);

	choose_tile(c, graph->max_tile_width, size);
	count = tile_count(c, size);
	load_tile(c, &tiles[0], tile_box(c, size, 0));
	for (int i = 0; i < count; i++) {
		if (i + 1 < count)
			load_tile(c, &tiles[(i + 1) % 2], tile_box(c, size, i + 1));
		compute_tile(c, &tiles[i % 2]);
	}
}

struct code graph_compile(const struct graph *graph, int first, int end)
{
	struct compiler c;

	dpu_target_init(&c.target, graph->fingerprint);
	c.stream = stream_open(graph, &c.target);
	for (int ring = 0; ring < RINGS; ring++)
		c.head[ring] = RING_START;
	for (; first < end; first = stage_end(graph, first)) {
		/* The parts of a concatenation were saved in place. */
		if (graph->layers[first].kind != LAYER_CONCAT)
			compile_stage(&c, graph, first);
	}
	return stream_close(c.stream);
}
