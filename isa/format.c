// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Where each field of each instruction lies. */
#include "isa/isa.h"
#include "isa/private.h"

/* Name, word, lowest bit, width. A field that counts from 1 is stored less one. */
/* clang-format off */
#define FROM0(name, ...) { #name, offsetof(struct dpu_insn, name), __VA_ARGS__, 0 }
#define FROM1(name, ...) { #name, offsetof(struct dpu_insn, name), __VA_ARGS__, 1 }

static const struct dpu_field load1[] = {
	FROM0(bank_addr, 0, 0, 12),
	FROM0(bank_id, 0, 14, 6),
	FROM1(jump_write, 1, 0, 10),
	FROM1(jump_read, 1, 10, 16),
	FROM1(length, 2, 0, 10),
	FROM1(channel, 2, 10, 14),
	FROM1(pad_idx, 2, 27, 5),
	FROM0(reg_id, 3, 0, 3),
	FROM0(const_value, 3, 8, 8),
	FROM0(broadcast, 3, 16, 4),
	FROM0(mode_avg, 3, 20, 2),
	FROM0(pad_end, 3, 22, 5),
	FROM0(pad_start, 3, 27, 5),
	FROM0(ddr_addr, 4, 0, 29),
};

static const struct dpu_field save1[] = {
	FROM0(bank_addr, 0, 0, 12),
	FROM0(bank_id, 0, 14, 6),
	FROM1(jump_read, 1, 0, 10),
	FROM1(jump_write, 1, 10, 16),
	FROM0(argmax, 1, 27, 2),
	FROM0(hp_id, 1, 29, 2),
	FROM1(length, 2, 0, 10),
	FROM1(channel, 2, 10, 12),
	FROM0(reg_id, 3, 0, 3),
	FROM0(const_value, 3, 8, 8),
	FROM0(const_en, 3, 16, 1),
	FROM0(ddr_addr, 4, 0, 29),
};

static const struct dpu_field convinit[] = {
	FROM1(jump_read, 0, 0, 10),
	FROM0(shift_cut, 0, 10, 6),
	FROM0(act_type, 0, 16, 4),
	FROM1(jump_read_endl, 1, 0, 10),
	FROM0(shift_bias, 1, 10, 6),
	FROM1(stride_out, 1, 28, 4),
	FROM1(jump_write, 2, 0, 10),
	FROM0(stride_offset_in, 2, 10, 3),
	FROM1(valid_pixel_parallel, 2, 13, 3),
	FROM1(kernel_h, 2, 24, 4),
	FROM1(stride_h, 2, 28, 4),
	FROM1(jump_write_endl, 3, 0, 10),
	FROM0(stride_offset_out, 3, 10, 3),
	FROM1(kernel_w, 3, 24, 4),
	FROM1(stride_w, 3, 28, 4),
};

static const struct dpu_field conv[] = {
	FROM0(bank_addr_in, 0, 0, 12),
	FROM0(pad_top, 0, 12, 4),
	FROM0(pad_left, 0, 16, 4),
	FROM0(bank_addr_out, 1, 0, 12),
	FROM0(pad_bottom, 1, 12, 4),
	FROM0(pad_right, 1, 16, 4),
	FROM1(channel_group, 1, 24, 8),
	FROM0(bank_addr_weights, 2, 0, 12),
	FROM0(bank_id_in, 2, 12, 6),
	FROM1(length, 2, 22, 10),
	FROM0(bank_addr_bias, 3, 0, 12),
	FROM0(bank_id_out, 3, 12, 6),
	FROM0(bank_addr_in_1, 3, 18, 12),
	FROM0(bank_addr_in_2, 4, 0, 12),
	FROM0(bank_addr_in_3, 4, 12, 12),
	FROM0(channel_offset, 4, 24, 5),
};

static const struct dpu_field aluinit[] = {
	FROM1(kernel_w, 0, 0, 8),
	FROM1(kernel_h, 0, 8, 8),
	FROM0(exec_mode, 0, 16, 4),
	FROM0(stride_offset_out, 1, 0, 8),
	FROM0(stride_offset_in, 1, 8, 8),
	FROM1(stride_w, 1, 16, 8),
	FROM1(stride_h, 1, 24, 8),
	FROM1(length, 2, 0, 11),
	FROM0(channel_offset, 2, 11, 5),
	FROM1(channel_group, 2, 16, 8),
	FROM1(stride_out, 2, 24, 8),
	FROM0(shift_prelu_n, 3, 0, 6),
	FROM0(shift_cut, 3, 6, 6),
	FROM0(shift_bias, 3, 12, 6),
	FROM0(act_type, 3, 18, 4),
	FROM0(shift_prelu_p, 3, 22, 6),
	FROM1(jump_read_endl, 4, 0, 13),
	FROM1(jump_read, 4, 13, 10),
	FROM0(multi_factor, 4, 23, 8),
	FROM1(jump_write_endl, 5, 0, 13),
	FROM1(jump_write, 5, 13, 10),
	FROM0(jump_read_weights, 5, 23, 9),
};

static const struct dpu_field alu[] = {
	FROM0(bank_addr_out, 0, 0, 14),
	FROM0(bank_id_out, 0, 14, 6),
	FROM0(bank_addr_in, 1, 0, 14),
	FROM0(bank_id_in, 1, 14, 6),
	FROM1(valid_pixel_parallel, 1, 20, 3),
	FROM0(pad_bottom, 1, 23, 8),
	FROM0(bank_addr_in_1, 2, 0, 14),
	FROM0(pad_right, 2, 14, 8),
	FROM0(pad_left, 2, 22, 4),
	FROM0(pad_top, 2, 26, 4),
	FROM0(bank_addr_in_2, 3, 0, 14),
	FROM0(bank_addr_weights, 3, 14, 14),
	FROM1(kernel_d, 3, 28, 4),
	FROM0(bank_addr_in_3, 4, 0, 14),
	FROM0(bank_addr_bias, 4, 14, 14),
};

static const struct dpu_field elewinit1[] = {
	FROM0(share_pp, 0, 13, 1),
	FROM0(bank_id_in, 0, 14, 6),
	FROM0(bank_addr_in, 1, 0, 14),
	FROM1(jump_read_endl, 1, 14, 13),
	FROM0(id, 1, 27, 2),
	FROM1(jump_bank, 1, 29, 3),
	FROM0(jump_read, 2, 0, 12),
	FROM0(shift_read, 2, 12, 4),
};

static const struct dpu_field elew1[] = {
	FROM1(length, 0, 0, 11),
	FROM0(act_type, 0, 11, 1),
	FROM0(elew_type, 0, 12, 2),
	FROM0(bank_id_out, 0, 14, 6),
	FROM0(bank_addr_out, 1, 0, 14),
	FROM1(jump_write_endl, 1, 14, 13),
	FROM1(num, 1, 27, 2),
	FROM1(valid_pixel_parallel, 1, 29, 3),
	FROM1(jump_write, 2, 0, 12),
	FROM0(shift_write, 2, 12, 5),
	FROM1(channel_group, 2, 17, 8),
};

static const struct dpu_field load0[] = {
	FROM0(bank_addr, 0, 0, 12),
	FROM0(bank_id, 0, 12, 6),
	FROM0(hp_id, 0, 18, 2),
	FROM1(jump_read, 1, 0, 16),
	FROM1(pad_idx, 1, 16, 5),
	FROM0(pad_end, 1, 21, 5),
	FROM0(pad_start, 1, 26, 5),
	FROM1(channel, 2, 0, 12),
	FROM0(mode_avg, 2, 12, 2),
	FROM1(length, 2, 14, 10),
	FROM1(jump_write, 2, 24, 8),
	FROM0(ddr_addr, 3, 0, 29),
	FROM0(reg_id, 3, 29, 3),
};

static const struct dpu_field save0[] = {
	FROM0(bank_addr, 0, 0, 12),
	FROM0(bank_id, 0, 12, 6),
	FROM0(hp_id, 0, 18, 2),
	FROM1(jump_write, 1, 0, 16),
	FROM1(channel, 2, 0, 12),
	FROM1(length, 2, 14, 10),
	FROM1(jump_read, 2, 24, 8),
	FROM0(ddr_addr, 3, 0, 29),
	FROM0(reg_id, 3, 29, 3),
};

static const struct dpu_field poolinit[] = {
	FROM1(jump_read, 0, 0, 10),
	FROM1(kernel_h, 0, 10, 3),
	FROM1(kernel_w, 0, 13, 3),
	FROM0(shift_cut, 0, 16, 4),
	FROM0(pool_type, 1, 0, 2),
	FROM1(stride_h, 1, 2, 3),
	FROM1(stride_w, 1, 5, 3),
	FROM0(stride_offset_in, 1, 8, 3),
	FROM1(valid_pixel_parallel, 1, 11, 3),
	FROM0(stride_offset_out, 1, 14, 3),
	FROM1(stride_out, 1, 17, 4),
	FROM1(jump_write, 1, 21, 10),
};

static const struct dpu_field pool[] = {
	FROM0(bank_addr_in, 0, 0, 12),
	FROM1(channel_group, 0, 12, 8),
	FROM0(bank_id_in, 1, 0, 6),
	FROM0(pad_bottom, 1, 6, 3),
	FROM0(pad_right, 1, 9, 3),
	FROM0(pad_top, 1, 12, 3),
	FROM0(pad_left, 1, 15, 3),
	FROM1(jump_write_endl, 1, 18, 12),
	FROM0(bank_id_out, 2, 0, 6),
	FROM1(length, 2, 6, 10),
	FROM1(jump_read_endl, 2, 16, 12),
	FROM0(bank_addr_out, 3, 0, 12),
	FROM0(bank_addr_in_1, 3, 12, 12),
	FROM1(downsample_kernel_w, 3, 24, 8),
	FROM0(bank_addr_in_2, 4, 0, 12),
	FROM0(bank_addr_in_3, 4, 12, 12),
	FROM1(downsample_kernel_h, 4, 24, 8),
};

static const struct dpu_field dwinit[] = {
	FROM1(jump_read_endl, 0, 0, 10),
	FROM1(jump_read, 0, 10, 10),
	FROM1(jump_write_endl, 1, 0, 10),
	FROM1(kernel_h, 1, 10, 4),
	FROM1(kernel_w, 1, 14, 4),
	FROM1(stride_h, 1, 18, 4),
	FROM1(stride_w, 1, 22, 4),
	FROM1(valid_pixel_parallel, 1, 26, 3),
	FROM0(stride_offset_in, 1, 29, 3),
	FROM0(shift_cut, 2, 0, 6),
	FROM0(shift_bias, 2, 6, 6),
	FROM0(stride_offset_out, 2, 12, 3),
	FROM1(stride_out, 2, 15, 4),
	FROM1(jump_write, 2, 19, 10),
};

static const struct dpu_field dptwise[] = {
	FROM0(bank_addr_in, 0, 0, 12),
	FROM1(channel_group, 0, 12, 8),
	FROM0(bank_addr_out, 1, 0, 12),
	FROM0(pad_bottom, 1, 16, 4),
	FROM0(pad_top, 1, 20, 4),
	FROM0(pad_right, 1, 24, 4),
	FROM0(pad_left, 1, 28, 4),
	FROM0(bank_addr_weights, 2, 0, 12),
	FROM0(bank_id_in, 2, 12, 6),
	FROM1(length, 2, 18, 10),
	FROM0(act_type, 2, 28, 4),
	FROM0(bank_addr_bias, 3, 0, 12),
	FROM0(bank_id_out, 3, 12, 6),
	FROM0(bank_addr_in_1, 3, 18, 12),
	FROM0(bank_addr_in_2, 4, 0, 12),
	FROM0(bank_addr_in_3, 4, 12, 12),
	FROM0(channel_offset, 4, 24, 5),
};

static const struct dpu_field elewinit0[] = {
	FROM1(jump_read, 0, 0, 10),
	FROM0(shift_read, 0, 10, 4),
	FROM0(bank_id_in, 0, 14, 6),
	FROM0(bank_addr_in, 1, 0, 12),
	FROM0(id, 1, 12, 2),
};

static const struct dpu_field elew0[] = {
	FROM1(jump_write, 0, 0, 10),
	FROM0(shift_write, 0, 10, 4),
	FROM0(bank_id_out, 0, 14, 6),
	FROM0(bank_addr_out, 1, 0, 12),
	FROM1(length, 1, 12, 9),
	FROM0(act_type, 1, 21, 1),
	FROM1(channel_group, 1, 22, 8),
	FROM1(num, 1, 30, 2),
};

/* Loading a model is mostly decoding. Unrolled for one table, this takes a few steps per field. */
__attribute__((__always_inline__))
static inline uint32_t unpack(const struct dpu_field *fields, unsigned int count,
			      const uint32_t *bits, struct dpu_insn *insn)
{
	uint32_t left[] = { bits[0], bits[1], bits[2], bits[3], bits[4], bits[5] };

	_Static_assert(DPU_COUNT(left) == DPU_MAX_INSN_WORDS, "each word is named here");
#pragma GCC unroll 32
	for (unsigned int i = 0; i < count; i++) {
		const struct dpu_field *f = &fields[i];
		uint32_t mask = (1u << f->width) - 1;

		dpu_field_set(insn, f, (left[f->word] >> f->shift & mask) + f->minus);
		left[f->word] &= ~(mask << f->shift);
	}
	return left[0] | left[1] | left[2] | left[3] | left[4] | left[5];
}

static uint32_t unpack_end(const uint32_t *bits, struct dpu_insn *insn)
{
	return unpack(NULL, 0, bits, insn);
}

#define UNPACKER(fields)							\
static uint32_t unpack_##fields(const uint32_t *bits, struct dpu_insn *insn)	\
{										\
	return unpack(fields, DPU_COUNT(fields), bits, insn);			\
}

UNPACKER(load1)
UNPACKER(save1)
UNPACKER(convinit)
UNPACKER(conv)
UNPACKER(aluinit)
UNPACKER(alu)
UNPACKER(elewinit1)
UNPACKER(elew1)
UNPACKER(load0)
UNPACKER(save0)
UNPACKER(poolinit)
UNPACKER(pool)
UNPACKER(dwinit)
UNPACKER(dptwise)
UNPACKER(elewinit0)
UNPACKER(elew0)

#define FORMAT(op, fields, words, engine) \
	[DPU_##op] = { #op, fields, unpack_##fields, DPU_COUNT(fields), words, DPU_ENGINE_##engine }

static const struct dpu_format isa0[DPU_OPCODES] = {
	FORMAT(LOAD, load0, 4, LOAD),
	FORMAT(SAVE, save0, 4, SAVE),
	FORMAT(CONVINIT, convinit, 4, CONV),
	FORMAT(CONV, conv, 5, CONV),
	FORMAT(POOLINIT, poolinit, 2, MISC),
	FORMAT(POOL, pool, 5, MISC),
	FORMAT(DWINIT, dwinit, 3, MISC),
	FORMAT(DPTWISE, dptwise, 5, MISC),
	FORMAT(ELEWINIT, elewinit0, 2, MISC),
	FORMAT(ELEW, elew0, 3, MISC),
	[DPU_END] = { "END", NULL, unpack_end, 0, 1, DPU_ENGINE_SAVE },
};

static const struct dpu_format isa1[DPU_OPCODES] = {
	FORMAT(LOAD, load1, 5, LOAD),
	FORMAT(SAVE, save1, 5, SAVE),
	FORMAT(CONVINIT, convinit, 4, CONV),
	FORMAT(CONV, conv, 5, CONV),
	FORMAT(ALUINIT, aluinit, 6, MISC),
	FORMAT(ALU, alu, 5, MISC),
	FORMAT(ELEWINIT, elewinit1, 3, MISC),
	FORMAT(ELEW, elew1, 3, MISC),
	[DPU_END] = { "END", NULL, unpack_end, 0, 1, DPU_ENGINE_SAVE },
};

/* clang-format on */

const struct dpu_format *dpu_format(const struct dpu_target *t, unsigned int opcode)
{
	const struct dpu_format *formats = t->isa ? isa1 : isa0;

	return opcode < DPU_OPCODES && formats[opcode].name ? &formats[opcode] : NULL;
}
