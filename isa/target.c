// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* What a fingerprint says about a DPU. */
#include "isa/isa.h"
#include "isa/private.h"

#define FAMILY_CZDX8G 1
/* These are the family, the instruction set, the image bank groups, the rows and the size. */
#define GEOMETRY_BITS 0xffff0000030fff0full
#define OTHER_FAMILY(name) "the target is of the " name " family, not DPUCZDX8G"

static const char *const other_families[] = {
	[2] = OTHER_FAMILY("DPUCAHX8H"),   [3] = OTHER_FAMILY("DPUCAHX8L"),
	[4] = OTHER_FAMILY("DPUCZDI4G"),   [5] = OTHER_FAMILY("DPUCVDX8H"),
	[6] = OTHER_FAMILY("DPUCVDX8G"),   [7] = OTHER_FAMILY("DPUCADF8H"),
	[8] = OTHER_FAMILY("IPU_PHX"),	   [9] = OTHER_FAMILY("DPUCV2DX8G"),
	[10] = OTHER_FAMILY("IPU_STRIX"),  [11] = OTHER_FAMILY("AutoDPU"),
	[12] = OTHER_FAMILY("DPUCV3DX8G"),
};

static const struct {
	const char *name;
	uint8_t rows, line_bytes;
} sizes[] = {
	{ "B512", 4, 8 },   { "B800", 4, 10 },	{ "B1024", 8, 8 },  { "B1152", 4, 12 },
	{ "B1600", 8, 10 }, { "B2304", 8, 12 }, { "B3136", 8, 14 }, { "B4096", 8, 16 },
};

#define AT(n) (1ull << (n))
#define NEVER 0ull
#define ALWAYS AT(56) /* the family's bit */

/* A target has a feature if its fingerprint has any of the bits listed for its ISA. */
static const struct {
	uint32_t feature;
	uint64_t bits[2];
} features[] = {
	{ DPU_FEAT_AUGMENT, { AT(26), AT(26) } },    { DPU_FEAT_MEAN, { AT(27), AT(27) } },
	{ DPU_FEAT_CONV_LEAKY, { AT(28), AT(28) } }, { DPU_FEAT_CONV_RELU6, { AT(29), ALWAYS } },
	{ DPU_FEAT_DEPTHWISE, { 0xf000, ALWAYS } },  { DPU_FEAT_ALU_LEAKY, { NEVER, AT(29) } },
	{ DPU_FEAT_ALU_RELU6, { AT(31), ALWAYS } },  { DPU_FEAT_ARGMAX, { NEVER, AT(30) } },
	{ DPU_FEAT_AVERAGE, { AT(30), ALWAYS } },    { DPU_FEAT_MULTIPLY, { AT(36), ALWAYS } },
	{ DPU_FEAT_MAX_REDUCE, { AT(37), ALWAYS } },
};

static const char *read_geometry(struct dpu_target *t, uint64_t fingerprint)
{
	unsigned int size = fingerprint & 0xf;

	if (size >= DPU_COUNT(sizes))
		return "the target's size is not one of B512 to B4096";
	t->name = sizes[size].name;
	t->rows = sizes[size].rows;
	t->line_bytes = sizes[size].line_bytes;

	t->groups = fingerprint >> 24 & 3;
	if (t->groups < 2)
		return "the target has fewer than two image bank groups";

	t->pool_rows = fingerprint >> 8 & 0xf;
	t->depthwise_rows = t->isa ? t->pool_rows : fingerprint >> 12 & 0xf;
	t->elew_rows = t->isa ? t->pool_rows : fingerprint >> 16 & 0xf;
	if (!t->pool_rows || !t->elew_rows || t->pool_rows > t->rows ||
	    t->depthwise_rows > t->rows || t->elew_rows > t->rows)
		return "the target's ALU has an impossible number of rows";

	t->image_banks = t->groups * t->rows;
	t->weight_bank = t->image_banks;
	t->depthwise_bank = t->weight_bank + t->line_bytes;
	t->bias_bank = t->depthwise_bank + (t->depthwise_rows ? 1 : 0);
	t->banks = t->bias_bank + 1;
	return NULL;
}

const char *dpu_target_init(struct dpu_target *t, uint64_t fingerprint)
{
	unsigned int family = fingerprint >> 56;

	*t = (struct dpu_target){ .fingerprint = fingerprint, .isa = fingerprint >> 48 & 0xff };
	if (family < DPU_COUNT(other_families) && other_families[family])
		return other_families[family];
	if (family != FAMILY_CZDX8G)
		return "the target is of an unknown family, not DPUCZDX8G";
	if (t->isa > 1)
		return "the target's instruction set is neither ISA0 nor ISA1";

	for (size_t i = 0; i < DPU_COUNT(features); i++)
		if (fingerprint & features[i].bits[t->isa])
			t->features |= features[i].feature;
	return read_geometry(t, fingerprint);
}

/* Appends what fits. */
static void say(char *why, const char *text)
{
	size_t at = 0;

	while (why[at])
		at++;
	while (*text && at < DPU_WHY_SIZE - 1)
		why[at++] = *text++;
	why[at] = '\0';
}

static bool differ(char *why, const char *code, const char *dpu)
{
	say(why, "the model is compiled for ");
	say(why, code);
	say(why, ", but the DPU has ");
	say(why, dpu);
	return false;
}

static uint64_t unknown_bits(const struct dpu_target *t)
{
	uint64_t known = GEOMETRY_BITS;

	for (size_t i = 0; i < DPU_COUNT(features); i++)
		known |= features[i].bits[t->isa];
	return t->fingerprint & ~known;
}

bool dpu_may_run(uint64_t code, uint64_t dpu, char why[DPU_WHY_SIZE])
{
	struct dpu_target wants, has;
	const char *err;

	why[0] = '\0';
	err = dpu_target_init(&wants, code);
	if (!err)
		err = dpu_target_init(&has, dpu);
	if (err) {
		say(why, err);
		return false;
	}
	if (wants.name != has.name)
		return differ(why, wants.name, has.name);
	if (wants.isa > has.isa)
		return differ(why, "ISA1", "ISA0");
	if (unknown_bits(&wants) != unknown_bits(&has))
		say(why, "the fingerprints differ in bits whose meaning accelq does not know");
	return !why[0];
}
