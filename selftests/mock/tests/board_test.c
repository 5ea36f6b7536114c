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

/* A DPU that the test drives through its registers, with no driver. */
struct bare_dpu {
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

static void put(struct bare_dpu *bare, unsigned int offset, uint32_t value)
{
	bare->regs[offset / 4] = value;
}

static uint32_t get(struct bare_dpu *bare, unsigned int offset)
{
	return bare->regs[offset / 4];
}

static void reset(struct bare_dpu *bare)
{
	if (bare->vitis) {
		*bare->reset = 1 << CORE;
		*bare->reset = 0;
		put(bare, 0x04, 1);
		put(bare, 0x08, 1);
		put(bare, 0x48, 0x07070f0f);
	} else {
		put(bare, 0x004, 0);
		put(bare, 0x200 + CORE * 0x100, 0x07070f0f);
		put(bare, 0x220 + CORE * 0x100, 0);
		put(bare, 0x004, 0xf);
	}
}

static void start(struct bare_dpu *bare)
{
	if (bare->vitis) {
		put(bare, 0x40, 1);
		put(bare, 0x50, bare->address[CODE]);
		put(bare, 0x60, bare->address[INPUT]);
		put(bare, 0x68, bare->address[OUTPUT]);
		put(bare, 0x00, 1);
	} else {
		put(bare, 0x20c + CORE * 0x100, bare->address[CODE] >> 12);
		put(bare, 0x224 + CORE * 0x100, bare->address[INPUT]);
		put(bare, 0x22c + CORE * 0x100, bare->address[OUTPUT]);
		put(bare, 0x220 + CORE * 0x100, 1);
	}
}

/* Acknowledge a completion, if there is one. */
static bool take_done(struct bare_dpu *bare)
{
	if (bare->vitis) {
		put(bare, 0x0c, get(bare, 0x0c));
		return get(bare, 0x00) & 2;
	}
	if (!(get(bare, 0x608) & 1 << CORE))
		return false;
	put(bare, 0x60c, 1 << CORE);
	put(bare, 0x220 + CORE * 0x100, 0);
	put(bare, 0x60c, 0);
	return true;
}

static bool line_high(struct bare_dpu *bare)
{
	return board_get(bare->board, MOCK_CTL_IRQS) == 1 << CORE;
}

/* Copy BYTES from region 0 to region 1, with these tokens between the LOAD and the SAVE. */
static bool write_code(struct bare_dpu *bare, unsigned int given, unsigned int taken)
{
	const struct dpu_insn insns[] = {
		{ DPU_LOAD, LOADS, LOADS | given, .reg_id = 0, .channel = BYTES, .length = 1 },
		{ DPU_SAVE, SAVES | taken, SAVES, .reg_id = 1, .channel = BYTES, .length = 1 },
		{ .opcode = DPU_END, .dpdon = SAVES, .dpdby = SAVES },
	};
	uint32_t *code = (uint32_t *)bare->page[CODE];
	struct dpu_target target;
	unsigned int words;

	if (dpu_target_init(&target, board_get(bare->board, MOCK_CTL_FINGERPRINT)))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(insns); i++, code += words)
		if (dpu_encode(&target, &insns[i], code, &words))
			return false;
	bare->code_bytes = (uint8_t *)code - bare->page[CODE];
	board_set(bare->board, MOCK_CTL_EXEMPT, crc32_z(0, bare->page[CODE], bare->code_bytes));
	return true;
}

static bool copied(struct bare_dpu *bare)
{
	return !memcmp(bare->page[INPUT], bare->page[OUTPUT], BYTES);
}

static struct start_record latest(struct bare_dpu *bare)
{
	struct start_record record = {};

	board_record(bare->board, board_starts(bare->board) - 1, &record, 1);
	return record;
}

/* Outlast the latest start's modelled time. Setting the hold mask ends whatever is due. */
static struct start_record settle(struct bare_dpu *bare)
{
	struct start_record record = latest(bare);

	while (board_now(bare->board) <= record.start_ns + record.duration_ns)
		usleep(10);
	board_hold(bare->board, board_get(bare->board, MOCK_CTL_HOLD));
	return latest(bare);
}

static struct start_record run(struct bare_dpu *bare)
{
	start(bare);
	return settle(bare);
}

FIXTURE(dpu)
{
	struct bare_dpu bare;
};

FIXTURE_SETUP(dpu)
{
	self->bare.board = board_open();
	ASSERT_NE(NULL, self->bare.board);
	ASSERT_LT(CORE, board_get(self->bare.board, MOCK_CTL_CORES));
	ASSERT_TRUE(board_get(self->bare.board, MOCK_CTL_CAN_RESET));
	self->bare.vitis = board_get(self->bare.board, MOCK_CTL_VITIS);
	self->bare.regs = map_device(self->bare.vitis ? 0xa0010000 + CORE * 0x10000 : 0x8f000000);
	self->bare.reset = map_device(0xa0100000);
	ASSERT_NE(MAP_FAILED, (void *)self->bare.regs);
	ASSERT_NE(MAP_FAILED, (void *)self->bare.reset);
	for (int i = 0; i < PAGES; i++) {
		self->bare.page[i] = mmap(NULL, PAGE, PROT_READ | PROT_WRITE,
					  MAP_SHARED | MAP_ANONYMOUS | MAP_LOCKED, -1, 0);
		ASSERT_NE(MAP_FAILED, self->bare.page[i]);
		memset(self->bare.page[i], 0x10 + i, PAGE);
		self->bare.address[i] = physical(self->bare.page[i]);
	}
	ASSERT_TRUE(write_code(&self->bare, SAVES, LOADS));
	reset(&self->bare);
}

FIXTURE_TEARDOWN(dpu)
{
	reset(&self->bare);
	board_close(self->bare.board);
}

TEST_F(dpu, runs_and_records_a_start)
{
	uint64_t number = board_starts(self->bare.board);
	struct start_record record = run(&self->bare);

	EXPECT_EQ((uint32_t)board_get(self->bare.board, MOCK_CTL_FINGERPRINT),
		  get(&self->bare, 0x1f0));
	EXPECT_TRUE(copied(&self->bare));
	EXPECT_EQ(MOCK_START_DONE, record.outcome);
	EXPECT_EQ(number, record.number);
	EXPECT_EQ(CORE, record.core);
	EXPECT_EQ(self->bare.address[CODE], record.code);
	EXPECT_EQ(self->bare.address[OUTPUT], record.base[1]);
	EXPECT_EQ(self->bare.code_bytes, record.length);
	EXPECT_EQ(crc32(0, self->bare.page[CODE], self->bare.code_bytes), record.crc);
	EXPECT_GE(record.start_cost_ns, 9500);
	EXPECT_LE(record.start_cost_ns, 10500);
	EXPECT_GT(record.duration_ns, record.start_cost_ns);
	EXPECT_GE(record.end_ns, record.start_ns + record.duration_ns);

	EXPECT_TRUE(line_high(&self->bare));
	EXPECT_TRUE(take_done(&self->bare));
	EXPECT_FALSE(line_high(&self->bare));
	EXPECT_FALSE(take_done(&self->bare));
}

TEST_F(dpu, a_held_start_does_its_dma_when_stepped)
{
	board_hold(self->bare.board, BOARD_ALL_CORES);
	for (int i = 0; i < 2; i++) {
		EXPECT_EQ(MOCK_START_RUNNING, run(&self->bare).outcome);
		self->bare.page[INPUT][0] = i;
		EXPECT_FALSE(take_done(&self->bare));
		EXPECT_FALSE(copied(&self->bare));
		board_set(self->bare.board, MOCK_CTL_STEP, CORE);
		EXPECT_TRUE(take_done(&self->bare));
		EXPECT_TRUE(copied(&self->bare));
	}
}

TEST_F(dpu, compute_off_keeps_the_clock_and_slowdown_scales_it)
{
	struct start_record record;

	board_set(self->bare.board, MOCK_CTL_COMPUTE, 0);
	board_set(self->bare.board, MOCK_CTL_SLOWDOWN, 10);
	record = run(&self->bare);
	EXPECT_TRUE(take_done(&self->bare));
	EXPECT_FALSE(copied(&self->bare));
	EXPECT_GE(record.start_cost_ns, 95000);
	EXPECT_GT(record.duration_ns, record.start_cost_ns);
}

TEST_F(dpu, banks_survive_unless_told_to_be_lost)
{
	const size_t load_bytes = 5 * sizeof(uint32_t);
	uint32_t *code = (uint32_t *)self->bare.page[CODE];

	run(&self->bare);
	ASSERT_TRUE(take_done(&self->bare));
	/* Leave only the SAVE and the END. */
	memmove(code, self->bare.page[CODE] + load_bytes, self->bare.code_bytes - load_bytes);
	code[0] = dpu_with_tokens(code[0], SAVES, SAVES);
	board_set(self->bare.board, MOCK_CTL_EXEMPT,
		  crc32_z(0, self->bare.page[CODE], self->bare.code_bytes - load_bytes));
	for (int lose = 0; lose < 2; lose++) {
		board_set(self->bare.board, MOCK_CTL_LOSE_BANKS, lose);
		memset(self->bare.page[OUTPUT], 0, BYTES);
		EXPECT_EQ(self->bare.code_bytes - load_bytes, run(&self->bare).length);
		ASSERT_TRUE(take_done(&self->bare));
		EXPECT_EQ(!lose, copied(&self->bare));
	}
}

TEST_F(dpu, an_injected_hang_lasts_until_a_reset)
{
	board_inject_hang(self->bare.board, MOCK_ANY_CORE, 1);
	EXPECT_EQ(MOCK_START_DONE, run(&self->bare).outcome);
	ASSERT_TRUE(take_done(&self->bare));
	EXPECT_EQ(MOCK_START_HUNG, run(&self->bare).outcome);
	EXPECT_FALSE(take_done(&self->bare));
	EXPECT_EQ(1 << CORE, board_get(self->bare.board, MOCK_CTL_BUSY));
	reset(&self->bare);
	EXPECT_NE(0, latest(&self->bare).end_ns);
	EXPECT_EQ(MOCK_START_DONE, run(&self->bare).outcome);
}

TEST_F(dpu, a_reset_stops_a_start_before_its_dma)
{
	board_hold(self->bare.board, BOARD_ALL_CORES);
	start(&self->bare);
	reset(&self->bare);
	board_hold(self->bare.board, 0);
	EXPECT_EQ(MOCK_START_RESET, settle(&self->bare).outcome);
	EXPECT_FALSE(copied(&self->bare));
}

TEST_F(dpu, a_lost_interrupt_leaves_the_status)
{
	board_inject_lost_irq(self->bare.board, CORE, 0);
	EXPECT_TRUE(run(&self->bare).flags & MOCK_START_IRQ_LOST);
	EXPECT_FALSE(line_high(&self->bare));
	EXPECT_TRUE(take_done(&self->bare));
	run(&self->bare);
	EXPECT_TRUE(line_high(&self->bare));
}

TEST_F(dpu, a_spurious_interrupt_has_no_status)
{
	board_inject_spurious_irq(self->bare.board, CORE);
	EXPECT_TRUE(line_high(&self->bare));
	EXPECT_FALSE(take_done(&self->bare));
	EXPECT_FALSE(line_high(&self->bare));
}

TEST_F(dpu, a_missing_token_hangs)
{
	ASSERT_TRUE(write_code(&self->bare, 0, LOADS));
	EXPECT_EQ(MOCK_START_HUNG, run(&self->bare).outcome);
	EXPECT_FALSE(take_done(&self->bare));
}

TEST_F(dpu, counts_hazards)
{
	ASSERT_TRUE(write_code(&self->bare, 0, 0));
	EXPECT_EQ(MOCK_START_HAZARD, run(&self->bare).outcome);
	EXPECT_EQ(1, board_acknowledge(self->bare.board, MOCK_CTL_HAZARDS));
}

TEST_F(dpu, counts_stray_dma)
{
	const uint64_t outside[] = { 0, 0x80000000 - BYTES + 1, 0x800000000 };

	for (size_t i = 0; i < ARRAY_SIZE(outside); i++) {
		self->bare.address[INPUT] = outside[i];
		EXPECT_EQ(MOCK_START_STRAY_DMA, run(&self->bare).outcome);
		EXPECT_EQ(1, board_acknowledge(self->bare.board, MOCK_CTL_STRAY_DMA));
		reset(&self->bare);
	}
}

TEST_F(dpu, counts_odd_shapes_except_in_exempt_code)
{
	run(&self->bare);
	EXPECT_EQ(0, board_acknowledge(self->bare.board, MOCK_CTL_ODD_SHAPES));
	reset(&self->bare);

	/* The LOAD moves to another line, and still gives its token straight to the SAVE. */
	((uint32_t *)self->bare.page[CODE])[0] |= 1;
	EXPECT_EQ(MOCK_START_DONE, run(&self->bare).outcome);
	EXPECT_EQ(1, board_acknowledge(self->bare.board, MOCK_CTL_ODD_SHAPES));
}

TEST_F(dpu, counts_misuse_of_a_busy_core)
{
	board_hold(self->bare.board, BOARD_ALL_CORES);
	start(&self->bare);
	start(&self->bare);
	EXPECT_EQ(1, board_acknowledge(self->bare.board, MOCK_CTL_MISUSE));
	ASSERT_TRUE(write_code(&self->bare, 0, LOADS));
	board_hold(self->bare.board, 0);
	settle(&self->bare);
	EXPECT_EQ(1, board_acknowledge(self->bare.board, MOCK_CTL_MISUSE));
}

TEST_F(dpu, refuses_a_start_out_of_protocol)
{
	uint64_t next;

	run(&self->bare);
	next = board_starts(self->bare.board);
	/* With neither Vitis's done-clear nor Vivado's return of the start bit to 0 */
	put(&self->bare, self->bare.vitis ? 0x00 : 0x220 + CORE * 0x100, 1);
	EXPECT_EQ(1, board_acknowledge(self->bare.board, MOCK_CTL_MISUSE));
	if (self->bare.vitis) {
		self->bare.address[CODE] += 4;
		start(&self->bare);
		EXPECT_EQ(1, board_acknowledge(self->bare.board, MOCK_CTL_MISUSE));
	}
	EXPECT_EQ(next, board_starts(self->bare.board));
}

TEST_HARNESS_MAIN
