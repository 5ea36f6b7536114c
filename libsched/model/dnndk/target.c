// SPDX-License-Identifier: MIT
/* The DPU that a kernel was compiled for. The file has no fingerprint, so one is built here. */
#include "libsched/model/dnndk/internal.h"

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define RECOMPILE "recompile the network with DNNDK 3.1 or Vitis AI"

/* These are the words of the section "configurable". */
enum {
	CONFIG_TARGET = 10,
	CONFIG_GROUPS = 17,
	CONFIG_ROWS,
	CONFIG_INPUT_CHANNELS,
	CONFIG_OUTPUT_CHANNELS,
	CONFIG_ELEW_ROWS = 51,
	CONFIG_DEPTHWISE_ROWS = 58,
	CONFIG_WORDS = 64,
};

/* The order is that of a fingerprint's size codes. @arch is the code of a file before ABI 2.0. */
static const struct size {
	uint8_t rows, channels, arch;
} sizes[] = {
	{ 4, 8, 5 },  { 4, 10, 6 }, { 8, 8, 1 },   { 4, 12, 2 },
	{ 8, 10, 7 }, { 8, 12, 9 }, { 8, 14, 11 }, { 8, 16, 3 },
};

/* Before ABI 2.0, a file names its target by its place in this list. */
static const uint16_t old_targets[] = {
	0,     0x113, 0x130, 0x131, 0x132, 0x133, 0x134,
	0x135, 0x140, 0x141, 0x142, 0x136, 0x137, 0x138,
};

/* Each of these words says whether the DPU has the feature of one bit in a fingerprint. */
static const struct {
	uint8_t word, bit;
} features[] = {
	{ 33, 26 }, /* channel augmentation */
	{ 34, 27 }, /* mean subtraction */
	{ 39, 28 }, /* leaky ReLU in CONV */
	{ 40, 29 }, /* ReLU6 in CONV */
	{ 46, 30 }, /* average pooling */
	{ 57, 31 }, /* ReLU6 in DPTWISE */
};

/* A file before ABI 2.0 lists no features, so it is taken to have all but mean subtraction. */
#define OLD_FEATURES 0xf4000000

/* A fingerprint has no place for these, as every DPU that has one agrees on them. */
static const struct {
	uint8_t word;
	uint16_t value;
	const char *what;
} constants[] = {
	{ 16, 8, "bits in a value" },
	{ 26, 2048, "lines in the bias bank" },
	{ 27, 2048, "lines in a weight bank" },
	{ 28, 2048, "lines in an image bank" },
	{ 41, 1, "as CONV's write parallelism" },
	{ 56, 0, "as the depthwise engine's ALU mode" },
	{ 63, 1, "as the misc engine's write parallelism" },
};

static int set_encoding(struct kernel *k, uint32_t target)
{
	if (target != 0x140 && target != 0x141)
		return error_set(
			-ENOEXEC,
			"the model is compiled for DPU target %x.%x.%x, but accelq runs only 1.4.0 and 1.4.1: %s",
			target >> 8, target >> 4 & 0xf, target & 0xf, RECOMPILE);
	k->dpu->encoding = target == 0x140 ? MODEL_DNNDK_1_4_0 : MODEL_DNNDK_1_4_1;
	return 0;
}

/* No file says how many rows POOL has. Every design of AMD's has half of CONV's. */
static uint64_t fingerprint(const struct size *size, uint64_t groups, uint64_t depthwise_rows,
			    uint64_t elew_rows)
{
	return 1ULL << 56 | groups << 24 | elew_rows << 16 | depthwise_rows << 12 |
	       (uint64_t)size->rows / 2 << 8 | (uint64_t)(size - sizes);
}

static int read_old_target(struct kernel *k)
{
	uint32_t arch = kernel_meta(k, META_TARGET) >> 16,
		 code = kernel_meta(k, META_TARGET) & 0xffff;
	int err;

	if (!code || code >= COUNT(old_targets))
		return damaged("no DPU target has the code %u", code);
	err = set_encoding(k, old_targets[code]);
	if (err)
		return err;

	for (const struct size *size = sizes; size < sizes + COUNT(sizes); size++) {
		if (size->arch == arch) {
			k->dpu->fingerprint =
				fingerprint(size, 2, size->rows / 2, 1) | OLD_FEATURES;
			return 0;
		}
	}
	return error_set(-ENOEXEC,
			 "the model is compiled for a DPU whose size is not one of B512 to B4096");
}

static int read_geometry(struct kernel *k, const struct section *config)
{
	uint32_t rows = section_word(config, CONFIG_ROWS);
	uint32_t channels = section_word(config, CONFIG_INPUT_CHANNELS);
	uint32_t outputs = section_word(config, CONFIG_OUTPUT_CHANNELS);
	uint32_t groups = section_word(config, CONFIG_GROUPS);
	uint32_t depthwise_rows = section_word(config, CONFIG_DEPTHWISE_ROWS);
	uint32_t elew_rows = section_word(config, CONFIG_ELEW_ROWS);

	for (const struct size *size = sizes; size < sizes + COUNT(sizes); size++) {
		if (size->rows != rows || size->channels != channels || outputs != channels)
			continue;
		if (groups < 2 || groups > 3 || depthwise_rows > rows || !elew_rows ||
		    elew_rows > rows)
			return damaged(
				"no DPU has %u bank groups, %u depthwise rows and %u ELEW rows",
				groups, depthwise_rows, elew_rows);
		k->dpu->fingerprint = fingerprint(size, groups, depthwise_rows, elew_rows);
		return 0;
	}
	return error_set(
		-ENOEXEC,
		"the model is compiled for a DPU of %u x %u x %u, which is not one of B512 to B4096",
		rows, channels, outputs);
}

static int read_configuration(struct kernel *k, const struct section *config)
{
	int err;

	if (section_words(config) < CONFIG_WORDS)
		return damaged("the description of the DPU is missing or too short");
	err = set_encoding(k, section_word(config, CONFIG_TARGET)) ?: read_geometry(k, config);
	if (err)
		return err;

	for (size_t i = 0; i < COUNT(constants); i++)
		if (section_word(config, constants[i].word) != constants[i].value)
			return error_set(
				-ENOEXEC,
				"the model is compiled for a DPU with %u %s, but accelq supports only %u",
				section_word(config, constants[i].word), constants[i].what,
				constants[i].value);
	for (size_t i = 0; i < COUNT(features); i++)
		if (section_word(config, features[i].word))
			k->dpu->fingerprint |= 1ULL << features[i].bit;
	return 0;
}

int dnndk_read_target(struct kernel *k)
{
	uint32_t abi = kernel_meta(k, META_ABI);

	if (abi == ABI(1, 7))
		return read_old_target(k);
	if (abi == ABI(2, 0) || abi == ABI(2, 1))
		return read_configuration(k, &k->sections[SECTION_CONFIGURABLE]);
	return error_set(
		-ENOEXEC,
		"the file has DNNDK's ABI %u.%u, but accelq reads only 1.7 to 2.1: " RECOMPILE,
		abi >> 16, abi & 0xffff);
}
