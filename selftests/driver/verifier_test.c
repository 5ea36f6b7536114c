// SPDX-License-Identifier: GPL-2.0-only
/* What LOAD and BIND refuse, how they say so, and that what they accepted cannot be changed. */
#include <fcntl.h>
#include <linux/dma-heap.h>
#include <sys/ioctl.h>

#include "selftests/harness/rig/machine_fixtures.h"

#define OWN(engine) .dpdon = TOKEN(engine), .dpdby = TOKEN(engine)
#define RESERVED_LOAD_BIT (1U << 12)
#define UNKNOWN_OPCODE 0xf0000000U
#define CMA_HEAP "/dev/dma_heap/reserved"

/* Each stream is a good SAVE, then @times of @insn with @bits set in its first word, then END. */
static const struct flaw {
	unsigned int index;
	const char *reason;
	struct dpu_insn insn;
	uint32_t bits;
	unsigned int times;
} flaws[] = {
	{ 1, "the opcode is unknown", { DPU_LOAD, OWN(LOAD) }, UNKNOWN_OPCODE, 1 },
	{ 1, "a reserved bit is set", { DPU_LOAD, OWN(LOAD) }, RESERVED_LOAD_BIT, 1 },
	{ 1, "the bank does not exist", { DPU_LOAD, OWN(LOAD), .bank_id = 63 }, 0, 1 },
	{ 1,
	  "it uses a region that the program does not have",
	  { DPU_LOAD, OWN(LOAD), .reg_id = 7 },
	  0,
	  1 },
	{ 1,
	  "LOAD reads outside its region",
	  { DPU_LOAD, OWN(LOAD), .reg_id = HAND_INPUT, .ddr_addr = HAND_BYTES },
	  0,
	  1 },
	{ 1,
	  "SAVE writes outside its region",
	  { DPU_SAVE, OWN(SAVE), .reg_id = HAND_OUTPUT, .length = 2, .jump_write = HAND_BYTES },
	  0,
	  1 },
	{ 1,
	  "SAVE writes to a read-only region",
	  { DPU_SAVE, OWN(SAVE), .reg_id = HAND_INPUT },
	  0,
	  1 },
	{ 1,
	  "SAVE writes to a read-only region",
	  { DPU_SAVE, OWN(SAVE), .reg_id = HAND_CONST },
	  0,
	  1 },
	{ 1, "no INIT is in force", { DPU_CONV, OWN(CONV) }, 0, 1 },
	{ 1, "it runs without its engine's own token", { .opcode = DPU_LOAD }, 0, 1 },
	{ 1,
	  "it waits for a token that was not given",
	  { DPU_LOAD, .dpdon = TOKEN(LOAD) | TOKEN(CONV), .dpdby = TOKEN(LOAD) },
	  0,
	  1 },
	{ 2,
	  "tokens are left over at END",
	  { DPU_SAVE, .dpdon = TOKEN(SAVE), .dpdby = TOKEN(SAVE) | TOKEN(CONV) },
	  0,
	  1 },
	{ 512,
	  "more than 511 tokens",
	  { DPU_SAVE, .dpdon = TOKEN(SAVE), .dpdby = TOKEN(SAVE) | TOKEN(CONV) },
	  0,
	  512 },
	{ 2, "END does not wait for all work", { DPU_LOAD, OWN(LOAD) }, 0, 1 },
	{ 2, "an ELEWINIT has no ELEW", { DPU_ELEWINIT, OWN(MISC) }, 0, 1 },
	{ 1, "code follows END", { DPU_END, OWN(SAVE) }, 0, 1 },
};

static const char *const start_names[HAND_STARTS] = {
	"the uncut code", "call 0", "call 0's save stub", "call 1's restore stub", "call 1",
};

static void write_flaw(struct stream *s, const struct flaw *flaw)
{
	s->words = 0;
	stream_put(s, INSN(SAVE));
	for (unsigned int i = 0; i < flaw->times; i++)
		stream_raw(s, &flaw->insn);
	s->code[s->last] |= flaw->bits;
	stream_put(s, INSN(END));
}

TEST_F(once, refusal_names_the_start_the_instruction_and_the_reason)
{
	struct raw_file *file = raw_open();
	char text[ACCELQ_REASON_SIZE];

	ASSERT_GT(hand_load(file, hand_copier(HAND_INPUT)), 0);
	for (int start = 0; start < HAND_STARTS; start++) {
		struct hand_program *program = hand_copier(HAND_INPUT);

		program->starts[start].words--;
		snprintf(text, sizeof(text), "%s: instruction ", start_names[start]);
		EXPECT_TRUE(raw_refused(hand_load(file, program), ENOEXEC, text));
		EXPECT_NE(NULL, strstr(raw_reason, "stops without an END"));

		for (const struct flaw *flaw = flaws; flaw < flaws + ARRAY_SIZE(flaws); flaw++) {
			write_flaw(&program->starts[start], flaw);
			snprintf(text, sizeof(text), "%s: instruction %u: %s", start_names[start],
				 flaw->index, flaw->reason);
			EXPECT_TRUE(raw_refused(hand_load(file, program), ENOEXEC, text));
		}
	}
}

struct pauses {
	unsigned int in[HAND_STARTS];
};

/* Two pauses fit the default limit of 2 ms, and three do not. */
static int load_pauses(struct raw_file *file, const struct pauses *pauses)
{
	struct hand_program *program = hand_program();

	for (int start = 0; start < HAND_STARTS; start++) {
		for (unsigned int i = 0; i < pauses->in[start]; i++)
			hand_pause(&program->starts[start]);
		if (pauses->in[start])
			stream_end(&program->starts[start]);
	}
	return hand_load(file, program);
}

#define PAUSES(...) load_pauses(file, &(struct pauses){ { __VA_ARGS__ } })

TEST_F(once, call_or_stub_past_the_time_limit_is_refused)
{
	struct raw_file *file = raw_open();

	EXPECT_GT(PAUSES(9, 1, 1, 2, 2), 0);
	EXPECT_TRUE(raw_refused(PAUSES(3), E2BIG, "call 0 with its save stub may take 26"));
	EXPECT_NE(NULL, strstr(raw_reason, "limit is 2000 us (call_limit_us in sysfs)"));
	EXPECT_TRUE(raw_refused(PAUSES(1, 3, 0, 0, 1), E2BIG, "call 0 with its save stub"));
	EXPECT_TRUE(raw_refused(PAUSES(1, 1, 2, 1, 1), E2BIG, "call 0 with its save stub"));
	EXPECT_TRUE(raw_refused(PAUSES(1, 1, 1, 3, 1), E2BIG, "call 1 has a restore stub that"));
	EXPECT_TRUE(raw_refused(PAUSES(1, 1, 1, 1, 3), E2BIG, "call 1 with its save stub"));
}

/* Loads a network that has @bits set in @word of its first SAVE. */
static bool library_refuses(unsigned int word, uint32_t bits, const char *reason)
{
	const struct netgen_model *made = rig->nets[NET_A].model;
	const struct netgen_subgraph *dpu = made->subgraphs;
	uint8_t *code = memmem(made->xmodel, made->xmodel_size, dpu->code, dpu->code_bytes);
	int fd = memfd_create("flawed", MFD_CLOEXEC), status;
	char path[32], text[ACCELQ_REASON_SIZE];
	struct accelq_device *device;
	struct accelq_model *model;
	unsigned int index = 0;
	struct dpu_target target;
	uint32_t flawed;
	size_t at = 0;

	dpu_target_init(&target, made->fingerprint);
	for (; dpu->code[at] >> 28 != DPU_SAVE; index++)
		at += dpu_format(&target, dpu->code[at] >> 28)->words;
	at += word;
	flawed = dpu->code[at] | bits;
	if (!code || write(fd, made->xmodel, made->xmodel_size) < 0 ||
	    pwrite(fd, &flawed, 4, code - made->xmodel + (off_t)at * 4) < 0)
		rig_die("cannot write the network: %m");

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	snprintf(text, sizeof(text), "instruction %u: %s", index, reason);
	raw_must(accelq_open(NULL, &device));
	status = accelq_model_load(device, path, NULL, &model);
	accelq_close(device);
	close(fd);
	return refused_with(status, ENOEXEC, accelq_error(), text);
}

TEST_F(once, library_passes_the_refusal_on)
{
	EXPECT_TRUE(library_refuses(0, UNKNOWN_OPCODE, "the opcode is unknown"));
	EXPECT_TRUE(library_refuses(0, 63 << 14, "the bank does not exist"));
	EXPECT_TRUE(library_refuses(4, 1 << 27, "SAVE writes outside its region"));
}

TEST_F(doors, code_and_constants_cannot_change_once_checked)
{
	struct hand_program *program = hand_copier(HAND_CONST);
	struct raw_job *job;

	memset(program->constants, 0x11, HAND_BYTES);
	job = hand_job(program, NORMAL);
	for (int start = 0; start < HAND_STARTS; start++)
		memset(program->starts[start].code, 0xff, sizeof(program->starts[start].code));
	memset(program->constants, 0x22, HAND_BYTES);
	ASSERT_EQ(0, raw_run(job));
	EXPECT_TRUE(raw_filled(job->output, 0x11));
}

TEST_F(once, program_is_no_buffer_and_results_are_read_only)
{
	struct raw_file *file = raw_open();
	uint32_t program = raw_must(hand_load(file, hand_copier(HAND_INPUT)));

	EXPECT_EQ(-ENOENT, RAW_IOCTL(file, EXPORT, handle, .handle = program));
	EXPECT_EQ(-ENOENT, RAW_CREATE(file, BIND, bind, .program = program,
				      .ranges[HAND_INPUT] = { program, .size = HAND_BYTES }));
	EXPECT_EQ(MAP_FAILED, mmap(NULL, 1, PROT_WRITE, MAP_SHARED, file->fd, 0));
	EXPECT_EQ(MAP_FAILED, mmap(NULL, 1, PROT_READ, MAP_SHARED, file->fd, MIB));
	EXPECT_NE(0, mprotect((void *)file->results, 1, PROT_WRITE));
}

/* A second process keeps moving a SAVE in and out of its region. */
TEST_F(once, code_that_changes_during_the_load_is_checked_as_copied)
{
	struct hand_program *program = rig_alloc(sizeof(*program));
	struct stream *whole = &program->starts[HAND_WHOLE];
	struct raw_file *file = raw_open();
	uint32_t queue = raw_queue(file, NORMAL, 1);
	unsigned int accepted = 0, refused = 0;
	uint32_t *address;

	*program = *hand_copier(HAND_INPUT);
	address = &whole->code[whole->last - 1];
	if (!machine_fork())
		for (;;)
			__atomic_fetch_xor(address, 1 << 28, __ATOMIC_RELAXED);

	while (accepted < 10 || !refused) {
		int status = hand_load(file, program);
		struct raw_job *job;

		if (status < 0) {
			ASSERT_TRUE(raw_refused(status, ENOEXEC, "outside its region"));
			refused++;
		} else if (accepted++ < 10) {
			job = hand_bind(file, status, queue, HAND_BYTES);
			ASSERT_EQ(0, raw_submit(job));
			ASSERT_TRUE(hand_copied(job));
		}
	}
}

static int bind_ranges(struct raw_file *file, struct accelq_range_desc input,
		       struct accelq_range_desc output)
{
	uint32_t program = raw_must(hand_load(file, hand_copier(HAND_INPUT)));

	return RAW_CREATE(file, BIND, bind, .program = program,
			  .ranges = { [HAND_INPUT] = input, [HAND_OUTPUT] = output });
}

TEST_F(once, range_must_lie_in_its_buffer_and_cover_what_is_used)
{
	static const struct {
		struct accelq_range_desc range;
		const char *reason;
	} bad[] = {
		{ { .size = HAND_BYTES - 1 }, "covers only 0 to 16383" },
		{ { .region_offset = 1, .size = HAND_BYTES }, "covers only 1 to" },
		{ { .region_offset = UINT32_MAX, .size = HAND_BYTES }, "covers only" },
		{ { .offset = HAND_BYTES + 1, .size = HAND_BYTES }, "outside a buffer" },
		{ { .offset = -HAND_BYTES, .size = 2 * HAND_BYTES }, "outside a buffer" },
		{ { .offset = 1, .size = UINT64_MAX }, "outside a buffer" },
		{ { .offset = 1ULL << 32, .size = HAND_BYTES }, "outside a buffer" },
	};
	struct raw_file *file = raw_open(), *other = raw_open();
	struct accelq_range_desc good = { raw_buffer(file, 2 * HAND_BYTES)->handle, 0, HAND_BYTES,
					  HAND_BYTES };

	EXPECT_GT(bind_ranges(file, good, good), 0);
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		struct accelq_range_desc range = bad[i].range;

		range.buffer = good.buffer;
		EXPECT_TRUE(raw_refused(bind_ranges(file, range, good), EINVAL, bad[i].reason));
		EXPECT_TRUE(raw_refused(bind_ranges(file, good, range), EINVAL, "region 2: "));
	}
	EXPECT_TRUE(
		raw_refused(bind_ranges(other, good, good), ENOENT, "not the handle of a buffer"));
	EXPECT_EQ(-EINVAL,
		  RAW_IOCTL(file, SYNC, sync, good.buffer, ACCELQ_SYNC_FOR_CPU, 1, UINT64_MAX));
}

TEST_F(once, output_needs_a_writable_fd)
{
	struct dma_heap_allocation_data made = { .len = HAND_BYTES, .fd_flags = O_RDONLY };
	struct accelq_range_desc read_only = { .size = HAND_BYTES }, writable = read_only;
	int heap = open(CMA_HEAP, O_RDONLY | O_CLOEXEC);
	struct raw_file *file = raw_open();

	if (heap < 0)
		SKIP(return, "needs " CMA_HEAP);
	ASSERT_EQ(0, ioctl(heap, DMA_HEAP_IOCTL_ALLOC, &made));
	read_only.buffer = raw_must(RAW_CREATE(file, ATTACH, attach, .fd = made.fd));
	writable.buffer = raw_buffer(file, HAND_BYTES)->handle;
	close((int)made.fd);
	EXPECT_GT(bind_ranges(file, read_only, writable), 0);
	EXPECT_TRUE(raw_refused(bind_ranges(file, writable, read_only), EACCES, "read-only"));

	/* DMA-API debugging objects if this syncs the mapping in a direction that it lacks. */
	EXPECT_EQ(0, RAW_IOCTL(file, SYNC, sync, .buffer = read_only.buffer,
			       .direction = ACCELQ_SYNC_FOR_CPU, .size = HAND_BYTES));
}

TEST_HARNESS_MAIN
