// SPDX-License-Identifier: GPL-2.0-only
/*
 * The emulated DPU and its test interface, driven by hand with no driver loaded. Other tests take
 * their evidence from this device, so its faults must be shown to fire.
 * With --resets it needs iomem=relaxed, as reset-simple claims the reset register.
 */
#include <fcntl.h>
#include <sys/mman.h>
#include <zlib.h>

#include "kselftest_harness.h"

#include "isa/isa.h"
#include "selftests/harness/lib/board.h"

#define PAGE 4096
#define CORE 1
#define BYTES 16
#define LOADS (1 << DPU_ENGINE_LOAD)
#define SAVES (1 << DPU_ENGINE_SAVE)

enum {
	CODE,
	INPUT,
	OUTPUT,
	PAGES
};

struct rig {
	struct board *board;
	bool vitis;
	volatile uint32_t *regs, *reset;
	uint8_t *page[PAGES];
	uint64_t address[PAGES];
	size_t code_bytes;
};

static void *map_device(off_t address)
{
	int fd = open("/dev/mem", O_RDWR | O_SYNC);
	void *regs = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, address);

	close(fd);
	return regs;
}

static uint64_t physical(const void *page)
{
	int fd = open("/proc/self/pagemap", O_RDONLY);
	uint64_t entry = 0;

	if (pread(fd, &entry, sizeof(entry), (uintptr_t)page / PAGE * sizeof(entry)) < 0)
		entry = 0;
	close(fd);
	return (entry & ((1ULL << 55) - 1)) * PAGE;
}

static void put(struct rig *rig, unsigned int offset, uint32_t value)
{
	rig->regs[offset / 4] = value;
}

static uint32_t get(struct rig *rig, unsigned int offset)
{
	return rig->regs[offset / 4];
}

static void reset(struct rig *rig)
{
	if (rig->vitis) {
		*rig->reset = 1 << CORE;
		*rig->reset = 0;
		put(rig, 0x04, 1);
		put(rig, 0x08, 1);
		put(rig, 0x48, 0x07070f0f);
	} else {
		put(rig, 0x004, 0);
		put(rig, 0x200 + CORE * 0x100, 0x07070f0f);
		put(rig, 0x220 + CORE * 0x100, 0);
		put(rig, 0x004, 0xf);
	}
}

static void start(struct rig *rig)
{
	if (rig->vitis) {
		put(rig, 0x40, 1);
		put(rig, 0x50, rig->address[CODE]);
		put(rig, 0x60, rig->address[INPUT]);
		put(rig, 0x68, rig->address[OUTPUT]);
		put(rig, 0x00, 1);
	} else {
		put(rig, 0x20c + CORE * 0x100, rig->address[CODE] >> 12);
		put(rig, 0x224 + CORE * 0x100, rig->address[INPUT]);
		put(rig, 0x22c + CORE * 0x100, rig->address[OUTPUT]);
		put(rig, 0x220 + CORE * 0x100, 1);
	}
}

/* Acknowledge a completion, if there is one. */
static bool take_done(struct rig *rig)
{
	if (rig->vitis) {
		put(rig, 0x0c, get(rig, 0x0c));
		return get(rig, 0x00) & 2;
	}
	if (!(get(rig, 0x608) & 1 << CORE))
		return false;
	put(rig, 0x60c, 1 << CORE);
	put(rig, 0x220 + CORE * 0x100, 0);
	put(rig, 0x60c, 0);
	return true;
}

static bool line_high(struct rig *rig)
{
	return board_get(rig->board, MOCK_CTL_IRQS) == 1 << CORE;
}

/* Copy BYTES from region 0 to region 1, with these tokens between the LOAD and the SAVE. */
static bool write_code(struct rig *rig, unsigned int given, unsigned int taken)
{
	const struct dpu_insn insns[] = {
		{ DPU_LOAD, LOADS, LOADS | given, .reg_id = 0, .channel = BYTES, .length = 1 },
		{ DPU_SAVE, SAVES | taken, SAVES, .reg_id = 1, .channel = BYTES, .length = 1 },
		{ .opcode = DPU_END, .dpdon = SAVES, .dpdby = SAVES },
	};
	uint32_t *code = (uint32_t *)rig->page[CODE];
	struct dpu_target target;
	unsigned int words;

	if (dpu_target_init(&target, board_get(rig->board, MOCK_CTL_FINGERPRINT)))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(insns); i++, code += words)
		if (dpu_encode(&target, &insns[i], code, &words))
			return false;
	rig->code_bytes = (uint8_t *)code - rig->page[CODE];
	return true;
}

static bool copied(struct rig *rig)
{
	return !memcmp(rig->page[INPUT], rig->page[OUTPUT], BYTES);
}

static struct start_record latest(struct rig *rig)
{
	struct start_record record = {};

	board_record(rig->board, board_starts(rig->board) - 1, &record, 1);
	return record;
}

/* Outlast the latest start's modelled time. Setting the hold mask ends whatever is due. */
static struct start_record settle(struct rig *rig)
{
	struct start_record record = latest(rig);

	while (board_now(rig->board) <= record.start_ns + record.duration_ns)
		usleep(10);
	board_hold(rig->board, board_get(rig->board, MOCK_CTL_HOLD));
	return latest(rig);
}

static struct start_record run(struct rig *rig)
{
	start(rig);
	return settle(rig);
}

FIXTURE(dpu)
{
	struct rig rig;
};

FIXTURE_SETUP(dpu)
{
	self->rig.board = board_open();
	ASSERT_NE(NULL, self->rig.board);
	ASSERT_LT(CORE, board_get(self->rig.board, MOCK_CTL_CORES));
	ASSERT_TRUE(board_get(self->rig.board, MOCK_CTL_CAN_RESET));
	self->rig.vitis = board_get(self->rig.board, MOCK_CTL_VITIS);
	self->rig.regs = map_device(self->rig.vitis ? 0xa0010000 + CORE * 0x10000 : 0x8f000000);
	self->rig.reset = map_device(0xa0100000);
	ASSERT_NE(MAP_FAILED, (void *)self->rig.regs);
	ASSERT_NE(MAP_FAILED, (void *)self->rig.reset);
	for (int i = 0; i < PAGES; i++) {
		self->rig.page[i] = mmap(NULL, PAGE, PROT_READ | PROT_WRITE,
					 MAP_SHARED | MAP_ANONYMOUS | MAP_LOCKED, -1, 0);
		ASSERT_NE(MAP_FAILED, self->rig.page[i]);
		memset(self->rig.page[i], 0x10 + i, PAGE);
		self->rig.address[i] = physical(self->rig.page[i]);
	}
	ASSERT_TRUE(write_code(&self->rig, SAVES, LOADS));
	reset(&self->rig);
}

FIXTURE_TEARDOWN(dpu)
{
	reset(&self->rig);
	board_close(self->rig.board);
}

TEST_F(dpu, runs_and_records_a_start)
{
	uint64_t number = board_starts(self->rig.board);
	struct start_record record = run(&self->rig);

	EXPECT_EQ((uint32_t)board_get(self->rig.board, MOCK_CTL_FINGERPRINT),
		  get(&self->rig, 0x1f0));
	EXPECT_TRUE(copied(&self->rig));
	EXPECT_EQ(MOCK_START_DONE, record.outcome);
	EXPECT_EQ(number, record.number);
	EXPECT_EQ(CORE, record.core);
	EXPECT_EQ(self->rig.address[CODE], record.code);
	EXPECT_EQ(self->rig.address[OUTPUT], record.base[1]);
	EXPECT_EQ(self->rig.code_bytes, record.length);
	EXPECT_EQ(crc32(0, self->rig.page[CODE], self->rig.code_bytes), record.crc);
	EXPECT_GE(record.start_cost_ns, 9500);
	EXPECT_LE(record.start_cost_ns, 10500);
	EXPECT_GT(record.duration_ns, record.start_cost_ns);
	EXPECT_GE(record.end_ns, record.start_ns + record.duration_ns);

	EXPECT_TRUE(line_high(&self->rig));
	EXPECT_TRUE(take_done(&self->rig));
	EXPECT_FALSE(line_high(&self->rig));
	EXPECT_FALSE(take_done(&self->rig));
}

TEST_F(dpu, a_held_start_does_its_dma_when_stepped)
{
	board_hold(self->rig.board, BOARD_ALL_CORES);
	for (int i = 0; i < 2; i++) {
		EXPECT_EQ(MOCK_START_RUNNING, run(&self->rig).outcome);
		self->rig.page[INPUT][0] = i;
		EXPECT_FALSE(take_done(&self->rig));
		EXPECT_FALSE(copied(&self->rig));
		board_set(self->rig.board, MOCK_CTL_STEP, CORE);
		EXPECT_TRUE(take_done(&self->rig));
		EXPECT_TRUE(copied(&self->rig));
	}
}

TEST_F(dpu, compute_off_keeps_the_clock_and_slowdown_scales_it)
{
	struct start_record record;

	board_set(self->rig.board, MOCK_CTL_COMPUTE, 0);
	board_set(self->rig.board, MOCK_CTL_SLOWDOWN, 10);
	record = run(&self->rig);
	EXPECT_TRUE(take_done(&self->rig));
	EXPECT_FALSE(copied(&self->rig));
	EXPECT_GE(record.start_cost_ns, 95000);
	EXPECT_GT(record.duration_ns, record.start_cost_ns);
}

TEST_F(dpu, banks_survive_unless_told_to_be_lost)
{
	const size_t load_bytes = 5 * sizeof(uint32_t);
	uint32_t *code = (uint32_t *)self->rig.page[CODE];

	run(&self->rig);
	ASSERT_TRUE(take_done(&self->rig));
	/* Leave only the SAVE and the END. */
	memmove(code, self->rig.page[CODE] + load_bytes, self->rig.code_bytes - load_bytes);
	code[0] = dpu_with_tokens(code[0], SAVES, SAVES);
	for (int lose = 0; lose < 2; lose++) {
		board_set(self->rig.board, MOCK_CTL_LOSE_BANKS, lose);
		memset(self->rig.page[OUTPUT], 0, BYTES);
		EXPECT_EQ(self->rig.code_bytes - load_bytes, run(&self->rig).length);
		ASSERT_TRUE(take_done(&self->rig));
		EXPECT_EQ(!lose, copied(&self->rig));
	}
}

TEST_F(dpu, an_injected_hang_lasts_until_a_reset)
{
	board_inject_hang(self->rig.board, MOCK_ANY_CORE, 1);
	EXPECT_EQ(MOCK_START_DONE, run(&self->rig).outcome);
	ASSERT_TRUE(take_done(&self->rig));
	EXPECT_EQ(MOCK_START_HUNG, run(&self->rig).outcome);
	EXPECT_FALSE(take_done(&self->rig));
	EXPECT_EQ(1 << CORE, board_get(self->rig.board, MOCK_CTL_BUSY));
	reset(&self->rig);
	EXPECT_NE(0, latest(&self->rig).end_ns);
	EXPECT_EQ(MOCK_START_DONE, run(&self->rig).outcome);
}

TEST_F(dpu, a_reset_stops_a_start_before_its_dma)
{
	board_hold(self->rig.board, BOARD_ALL_CORES);
	start(&self->rig);
	reset(&self->rig);
	board_hold(self->rig.board, 0);
	EXPECT_EQ(MOCK_START_RESET, settle(&self->rig).outcome);
	EXPECT_FALSE(copied(&self->rig));
}

TEST_F(dpu, a_lost_interrupt_leaves_the_status)
{
	board_inject_lost_irq(self->rig.board, CORE, 0);
	EXPECT_TRUE(run(&self->rig).flags & MOCK_START_IRQ_LOST);
	EXPECT_FALSE(line_high(&self->rig));
	EXPECT_TRUE(take_done(&self->rig));
	run(&self->rig);
	EXPECT_TRUE(line_high(&self->rig));
}

TEST_F(dpu, a_spurious_interrupt_has_no_status)
{
	board_inject_spurious_irq(self->rig.board, CORE);
	EXPECT_TRUE(line_high(&self->rig));
	EXPECT_FALSE(take_done(&self->rig));
	EXPECT_FALSE(line_high(&self->rig));
}

TEST_F(dpu, a_missing_token_hangs)
{
	ASSERT_TRUE(write_code(&self->rig, 0, LOADS));
	EXPECT_EQ(MOCK_START_HUNG, run(&self->rig).outcome);
	EXPECT_FALSE(take_done(&self->rig));
}

TEST_F(dpu, counts_hazards)
{
	ASSERT_TRUE(write_code(&self->rig, 0, 0));
	EXPECT_EQ(MOCK_START_HAZARD, run(&self->rig).outcome);
	EXPECT_EQ(1, board_acknowledge(self->rig.board, MOCK_CTL_HAZARDS));
}

TEST_F(dpu, counts_stray_dma)
{
	const uint64_t outside[] = { 0, 0x80000000 - BYTES + 1 };

	for (size_t i = 0; i < ARRAY_SIZE(outside); i++) {
		self->rig.address[INPUT] = outside[i];
		EXPECT_EQ(MOCK_START_STRAY_DMA, run(&self->rig).outcome);
		EXPECT_EQ(1, board_acknowledge(self->rig.board, MOCK_CTL_STRAY_DMA));
		reset(&self->rig);
	}
}

TEST_F(dpu, counts_misuse_of_a_busy_core)
{
	board_hold(self->rig.board, BOARD_ALL_CORES);
	start(&self->rig);
	start(&self->rig);
	EXPECT_EQ(1, board_acknowledge(self->rig.board, MOCK_CTL_MISUSE));
	ASSERT_TRUE(write_code(&self->rig, 0, LOADS));
	board_hold(self->rig.board, 0);
	settle(&self->rig);
	EXPECT_EQ(1, board_acknowledge(self->rig.board, MOCK_CTL_MISUSE));
}

TEST_F(dpu, refuses_a_start_out_of_protocol)
{
	uint64_t next;

	run(&self->rig);
	next = board_starts(self->rig.board);
	/* With neither Vitis's done-clear nor Vivado's return of the start bit to 0 */
	put(&self->rig, self->rig.vitis ? 0x00 : 0x220 + CORE * 0x100, 1);
	EXPECT_EQ(1, board_acknowledge(self->rig.board, MOCK_CTL_MISUSE));
	if (self->rig.vitis) {
		self->rig.address[CODE] += 4;
		start(&self->rig);
		EXPECT_EQ(1, board_acknowledge(self->rig.board, MOCK_CTL_MISUSE));
	}
	EXPECT_EQ(next, board_starts(self->rig.board));
}

TEST_HARNESS_MAIN
