/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The DPUCZDX8G's instructions; docs/isa.md describes them.
 *
 * Freestanding: no allocation, no floating point, no global state. A function that returns
 * "const char *" for an error returns NULL on success, and otherwise a static one-line reason.
 */
#ifndef DPU_ISA_H
#define DPU_ISA_H

#ifdef __KERNEL__
#include <linux/stddef.h>
#include <linux/types.h>
#else
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#endif

#define DPU_REGIONS 8
#define DPU_BANK_LINES 2048 /* line addresses wrap at this */
#define DPU_MAX_BANKS 42
#define DPU_MAX_ROWS 8
#define DPU_MAX_LINE_BYTES 16
#define DPU_MAX_INSN_WORDS 6
#define DPU_MAX_OPERANDS 4
#define DPU_MAX_PIXELS 1024 /* of one LOAD or SAVE */
#define DPU_MAX_OVERHANG 64 /* a LOAD masks fewer bytes than this at either end */
#define DPU_MAX_TOKENS 511 /* outstanding between two engines, in stream order */
#define DPU_END_WORD 0x72200000u

/* Targets */

enum dpu_feature {
	DPU_FEAT_AUGMENT = 1 << 0, /* channel augmentation: LOAD masks bytes */
	DPU_FEAT_MEAN = 1 << 1,
	DPU_FEAT_CONV_LEAKY = 1 << 2,
	DPU_FEAT_CONV_RELU6 = 1 << 3,
	DPU_FEAT_ALU_LEAKY = 1 << 4,
	DPU_FEAT_ALU_RELU6 = 1 << 5,
	DPU_FEAT_ARGMAX = 1 << 6,
	DPU_FEAT_AVERAGE = 1 << 7,
	DPU_FEAT_DEPTHWISE = 1 << 8,
	DPU_FEAT_MULTIPLY = 1 << 9,
	DPU_FEAT_MAX_REDUCE = 1 << 10,
};

struct dpu_target {
	uint64_t fingerprint;
	const char *name; /* "B4096" */
	uint32_t features; /* enum dpu_feature */
	uint8_t isa; /* 0 or 1 */
	uint8_t rows; /* P: rows that CONV makes at once, and banks in an image group */
	uint8_t line_bytes; /* C: channels at once */
	uint8_t groups; /* G */
	uint8_t pool_rows, depthwise_rows, elew_rows; /* all the ALU's rows in ISA1 */
	uint8_t image_banks; /* G * P: banks 0 and up */
	uint8_t weight_bank; /* the first of C */
	uint8_t depthwise_bank; /* only with DPU_FEAT_DEPTHWISE */
	uint8_t bias_bank;
	uint8_t banks;
};

/* The reason for a fingerprint of another family names that family. */
const char *dpu_target_init(struct dpu_target *t, uint64_t fingerprint);

#define DPU_WHY_SIZE 128

/*
 * Tells whether code compiled for @code may suit @dpu, once it is converted. Its instructions then
 * decide. If it may not, @why gets a sentence on what differs.
 */
bool dpu_may_run(uint64_t code, uint64_t dpu, char why[DPU_WHY_SIZE]);

/* Instructions */

enum dpu_opcode {
	DPU_LOAD = 0x0,
	DPU_ALUINIT = 0x1, /* ISA1 */
	DPU_ALU = 0x2, /* ISA1 */
	DPU_SAVE = 0x4,
	DPU_POOLINIT = 0x6, /* ISA0 */
	DPU_END = 0x7,
	DPU_CONV = 0x8,
	DPU_CONVINIT = 0x9,
	DPU_DPTWISE = 0xa, /* ISA0 */
	DPU_DWINIT = 0xb, /* ISA0 */
	DPU_POOL = 0xc, /* ISA0 */
	DPU_ELEWINIT = 0xd,
	DPU_ELEW = 0xe,
	DPU_OPCODES = 0x10,
};

/* Bit n of dpdon and dpdby stands for engine n. */
enum dpu_engine {
	DPU_ENGINE_LOAD,
	DPU_ENGINE_SAVE,
	DPU_ENGINE_CONV,
	DPU_ENGINE_MISC,
	DPU_ENGINES,
};

/*
 * Any instruction, under the vendor's field names. Values are true ones: a length of 1 is 1,
 * though it is stored as 0. Fields that the instruction lacks decode as 0.
 */
struct dpu_insn {
	uint8_t opcode; /* enum dpu_opcode */
	uint8_t dpdon; /* takes a token from these engines before it starts */
	uint8_t dpdby; /* gives these engines a token when it is done */

	uint32_t bank_id, bank_addr, reg_id, ddr_addr, channel, length;
	uint32_t jump_read, jump_read_endl, jump_write, jump_write_endl;
	uint32_t pad_idx, pad_start, pad_end, broadcast, mode_avg;
	uint32_t const_en, const_value, argmax, hp_id;

	uint32_t bank_id_in, bank_addr_in, bank_addr_in_1, bank_addr_in_2, bank_addr_in_3;
	uint32_t bank_id_out, bank_addr_out, bank_addr_weights, bank_addr_bias, jump_read_weights;
	uint32_t kernel_h, kernel_w, kernel_d, downsample_kernel_h, downsample_kernel_w;
	uint32_t stride_h, stride_w, stride_out, stride_offset_in, stride_offset_out;
	uint32_t pad_top, pad_bottom, pad_left, pad_right;
	uint32_t valid_pixel_parallel, channel_group, channel_offset;
	uint32_t exec_mode, pool_type, act_type, multi_factor;
	uint32_t shift_cut, shift_bias, shift_prelu_p, shift_prelu_n;

	uint32_t id, num, share_pp, jump_bank, elew_type, shift_read, shift_write;
};

struct dpu_field {
	const char *name;
	uint16_t offset; /* of its uint32_t in struct dpu_insn */
	uint8_t word, shift, width;
	uint8_t minus; /* stored as the value less this */
};

struct dpu_format {
	const char *name; /* "LOAD" */
	const struct dpu_field *fields;
	/* Fills in @insn's fields from DPU_MAX_INSN_WORDS of @bits. Returns the unused bits. */
	uint32_t (*unpack)(const uint32_t *bits, struct dpu_insn *insn);
	uint8_t nr_fields;
	uint8_t words;
	uint8_t engine; /* enum dpu_engine */
};

/* NULL if the target's instruction set has no such opcode. */
const struct dpu_format *dpu_format(const struct dpu_target *t, unsigned int opcode);

static inline uint32_t dpu_field_get(const struct dpu_insn *insn, const struct dpu_field *f)
{
	return *(const uint32_t *)((const char *)insn + f->offset);
}

static inline void dpu_field_set(struct dpu_insn *insn, const struct dpu_field *f, uint32_t value)
{
	*(uint32_t *)((char *)insn + f->offset) = value;
}

/* An instruction's first word with its tokens replaced. */
static inline uint32_t dpu_with_tokens(uint32_t word0, unsigned int dpdon, unsigned int dpdby)
{
	return (word0 & 0xf00fffffu) | dpdon << 24 | dpdby << 20;
}

/* Reads the instruction at @code, where @avail words remain. Its length goes to @words. */
const char *dpu_decode(const struct dpu_target *t, const uint32_t *code, size_t avail,
		       struct dpu_insn *insn, unsigned int *words);

/*
 * Writes @insn to @code, which has room for DPU_MAX_INSN_WORDS, and its length to @words.
 * A value too large for its field is refused. A field that counts from 1 and is left 0 is
 * written as 1. Fields that the instruction lacks are ignored.
 */
const char *dpu_encode(const struct dpu_target *t, const struct dpu_insn *insn, uint32_t *code,
		       unsigned int *words);

/* Operations: instructions joined with their INITs and checked, alike for both instruction sets */

enum dpu_kind {
	DPU_OP_INIT, /* any INIT: it only changes the walker */
	DPU_OP_LOAD, /* xfer */
	DPU_OP_SAVE, /* xfer */
	DPU_OP_CONV, /* win */
	DPU_OP_ALU, /* win: ALU, POOL and DPTWISE */
	DPU_OP_ELEW, /* elew */
	DPU_OP_END,
};

enum dpu_xfer_mode {
	DPU_XFER_COPY,
	DPU_XFER_CONST, /* a LOAD reads no DDR, a SAVE no bank */
	DPU_XFER_ARGMAX, /* a SAVE of one byte a pixel */
	DPU_XFER_MAX, /* a SAVE of one byte a pixel, which is the greatest of its channels */
};

/* The values of act_type. */
enum dpu_act {
	DPU_ACT_NONE = 0,
	DPU_ACT_RELU = 1,
	DPU_ACT_LEAKY = 3,
	DPU_ACT_RELU6 = 4,
};

/* The values of exec_mode. */
enum dpu_alu_mode {
	DPU_ALU_DEPTHWISE,
	DPU_ALU_PRELU,
	DPU_ALU_AVERAGE,
	DPU_ALU_MAX,
	DPU_ALU_LEAKY,
	DPU_ALU_MAX_REDUCE,
	DPU_ALU_NO_BIAS,
	DPU_ALU_HSIGMOID,
	DPU_ALU_WEIGHTS16,
};

struct dpu_xfer {
	uint8_t mode; /* enum dpu_xfer_mode */
	uint8_t value; /* DPU_XFER_CONST */
	uint8_t region, bank;
	uint32_t pixels, channels;
	uint32_t line, line_step, lines; /* in the bank: first, between pixels, in a pixel */
	uint32_t addr, step, bytes; /* in DDR: first, between pixels, in a pixel */
	/*
	 * Counting from addr, a LOAD zeroes bytes below keep_from, and in pixels from tail_pixel
	 * on those at or above keep_to.
	 */
	uint32_t keep_from, keep_to, tail_pixel;
};

/* Where the first pixel of a row lies. */
struct dpu_place {
	uint16_t bank, line;
};

/* The result of a CONV, ALU or ELEW: rows of pixels, each of some consecutive lines. */
struct dpu_output {
	uint32_t rows, pixels, lines, step;
	struct dpu_place row[DPU_MAX_ROWS];
};

struct dpu_window {
	uint8_t mode; /* enum dpu_alu_mode; DPU_ALU_DEPTHWISE for CONV, whose rounding it shares */
	uint8_t act; /* enum dpu_act */
	int8_t shift; /* of the result, to the right; negative shifts left */
	int8_t shift_negative; /* PReLU and leaky: of a negative product */
	uint8_t shift_bias;
	int8_t factor; /* average and leaky */
	uint32_t kernel_h, kernel_w, stride_h, stride_w;
	uint32_t lines, channels; /* of an input pixel; the rest of its lines is padding */
	uint32_t top, bottom, left, right; /* outside [top, bottom) x [left, right) is padding */
	uint32_t bank, base[4], first_row, row_step, step; /* see dpu_window_row() */
	uint32_t weights, weight_step, weight_lines; /* first line, between taps, in a tap or 0 */
	uint32_t bias, bias_lines;
};

struct dpu_operand {
	struct dpu_place row[DPU_MAX_ROWS];
	uint32_t step, shift;
};

struct dpu_elew {
	bool multiply, relu;
	int8_t shift; /* of the result, to the right; negative shifts left */
	uint8_t operands;
	struct dpu_operand in[DPU_MAX_OPERANDS];
};

struct dpu_op {
	uint8_t kind; /* enum dpu_kind */
	uint8_t opcode, engine, dpdon, dpdby;
	uint8_t words; /* the instruction's length */
	union {
		struct dpu_xfer xfer;
		struct dpu_window win;
		struct dpu_elew elew;
	};
	struct dpu_output out; /* CONV, ALU and ELEW */
};

/* Row @y of the input window; its pixel x starts x * step lines further on. */
struct dpu_place dpu_window_row(const struct dpu_target *t, const struct dpu_window *w,
				unsigned int y);

enum dpu_init_slot {
	DPU_INIT_CONV,
	DPU_INIT_ALU, /* ALUINIT or POOLINIT */
	DPU_INIT_DEPTHWISE,
	DPU_INIT_SLOTS,
};

/* About 2 KiB: not for a kernel stack. It may be copied. */
struct dpu_walker {
	struct dpu_target target;
	struct dpu_insn insn; /* the instruction last read */
	struct dpu_insn init[DPU_INIT_SLOTS];
	bool in_force[DPU_INIT_SLOTS];
	unsigned int operands; /* ELEWINITs that await their ELEW: no cut unless 0 */
	struct dpu_insn operand[DPU_MAX_OPERANDS];
};

/* Starts with no INIT in force. */
void dpu_walker_init(struct dpu_walker *w, const struct dpu_target *t);

/* The slot that an instruction fills (an INIT) or needs (its user), or -1. */
int dpu_init_slot(unsigned int opcode);

/* Turns the instruction at @code into @op; the next is op->words further on. Takes O(1). */
const char *dpu_walk(struct dpu_walker *w, const uint32_t *code, size_t avail, struct dpu_op *op);

/* Footprints */

/*
 * @count pieces of @lines lines each, @step apart, from @line on and wrapping. Pieces that touch
 * are merged into one. No piece is longer than a bank.
 */
struct dpu_span {
	uint32_t bank, line, lines, step, count;
	bool write;
};

/* Both give all reads before any write, leave out padding, and may name a line twice. */
void dpu_op_spans(const struct dpu_target *t, const struct dpu_op *op,
		  void (*fn)(void *ctx, const struct dpu_span *span), void *ctx);

/* Gives the footprint one piece at a time, and line + lines never exceeds DPU_BANK_LINES. */
void dpu_op_runs(const struct dpu_target *t, const struct dpu_op *op,
		 void (*fn)(void *ctx, uint32_t bank, uint32_t line, uint32_t lines, bool write),
		 void *ctx);

/* Offsets in a region, as [lo, hi). A strided transfer leaves gaps inside. */
struct dpu_ddr_range {
	uint32_t lo, hi; /* the bytes that count; never empty */
	uint32_t masked_lo, masked_hi; /* with those that a LOAD masks */
	uint8_t region;
	bool write;
};

/* False if @op touches no DDR. Takes O(1). */
bool dpu_op_ddr(const struct dpu_op *op, struct dpu_ddr_range *range);

/* Contiguous runs of DDR bytes: 1 if the pixels touch or overlap, else one a pixel; or 0. */
uint32_t dpu_op_transfers(const struct dpu_op *op);

/* Tokens */

#define DPU_TOKEN_SLOTS (DPU_ENGINES * (DPU_ENGINES - 1) * (DPU_MAX_TOKENS + 1))

/* A first-in-first-out queue from each engine to each other; its owner stores what they carry. */
struct dpu_tokens {
	uint16_t given[DPU_ENGINES * (DPU_ENGINES - 1)];
	uint16_t taken[DPU_ENGINES * (DPU_ENGINES - 1)];
};

/* Instructions are numbered from 1 in stream order; of each engine, the latest known done. */
struct dpu_seen {
	uint32_t insn[DPU_ENGINES];
};

/* What the tokens put in order. About 96 KiB, of which a reset touches 150 bytes. */
struct dpu_order {
	uint32_t count; /* instructions so far: the number of the last */
	struct dpu_seen seen[DPU_ENGINES]; /* by each engine's last instruction, itself included */
	uint32_t last_work[DPU_ENGINES];
	bool locked[DPU_ENGINES]; /* its own token is taken */
	struct dpu_tokens tokens;
	struct dpu_seen carried[DPU_TOKEN_SLOTS];
};

void dpu_order_reset(struct dpu_order *o);

/*
 * Refuses what could hang: a token not given earlier in the stream, too many outstanding, and
 * misuse of an engine's own token. Every working instruction runs under its engine's own token,
 * which it takes itself or which an earlier one has not yet returned.
 */
const char *dpu_order_add(struct dpu_order *o, const struct dpu_op *op);

/* After END: refuses tokens left over, and work that END does not wait for. */
const char *dpu_order_finish(const struct dpu_order *o);

/* Clocks */

/* Cycles on top of the plain model. */
struct dpu_costs {
	uint32_t transfer; /* a contiguous run of DDR bytes */
	uint32_t ddr_row; /* a DRAM row that a transfer opens */
	uint32_t ddr_latency; /* a LOAD or SAVE that touches DDR */
	uint32_t issue; /* any instruction */
	uint32_t fetch; /* a word of code, fetched in stream order */
	bool conflicts; /* rows written to one bank, and overlapping pixels, take turns */
};

extern const struct dpu_costs dpu_costs_plain; /* all zero: a lower bound */
extern const struct dpu_costs dpu_costs_mock; /* the mock's default */
extern const struct dpu_costs dpu_costs_limit; /* the verifier's; never below the other two */

/* How long @op keeps its engine busy. */
uint64_t dpu_op_cycles(const struct dpu_op *op, const struct dpu_costs *costs);

/* Engines overlapping as tokens allow. About 48 KiB, of which a reset touches 130 bytes. */
struct dpu_timeline {
	struct dpu_costs costs;
	uint64_t fetched;
	uint64_t done[DPU_ENGINES]; /* when each engine's last instruction ends */
	struct dpu_tokens tokens;
	uint64_t carried[DPU_TOKEN_SLOTS];
};

void dpu_timeline_reset(struct dpu_timeline *tl, const struct dpu_costs *costs);

/*
 * Adds the next instruction and returns when it ends. A token that was not given since the reset
 * is not waited for; struct dpu_order is what judges tokens.
 */
uint64_t dpu_timeline_add(struct dpu_timeline *tl, const struct dpu_op *op);

/* Does the work of dpu_timeline_add() for a caller that keeps only dpu_op_cycles(). */
uint64_t dpu_timeline_step(struct dpu_timeline *tl, unsigned int engine, unsigned int dpdon,
			   unsigned int dpdby, unsigned int words, uint64_t cycles);

/* When all that was added has ended. */
uint64_t dpu_timeline_end(const struct dpu_timeline *tl);

#endif
