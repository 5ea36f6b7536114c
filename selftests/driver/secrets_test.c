// SPDX-License-Identifier: GPL-2.0-only
/* One user's data never reaches another: not through fresh memory, and not through the banks. */
#include "selftests/harness/rig/machine_fixtures.h"

#define SECRET 0x5a
#define ROOT 0

/* Frees memory full of the secret where the next allocations will lie. */
static void soil_memory(void)
{
	struct raw_file *file = raw_open();
	long used = machine_cma_used();

	for (int i = 0; i < 32; i++)
		memset(raw_buffer(file, HAND_BYTES)->data, SECRET, HAND_BYTES);
	raw_close_all();
	if (!EVENTUALLY(machine_cma_used() <= used))
		rig_die("the buffers were not freed");
}

TEST_F(once, new_buffer_is_zero)
{
	soil_memory();
	EXPECT_TRUE(raw_filled(raw_buffer(raw_open(), HAND_BYTES), 0));
}

TEST_F(once, new_workspace_and_spill_area_are_zero)
{
	static const enum hand_region regions[] = { HAND_SCRATCH, HAND_SPILL };

	for (size_t i = 0; i < ARRAY_SIZE(regions); i++) {
		struct raw_job *job;

		soil_memory();
		job = hand_job(hand_copier(regions[i]), NORMAL);
		memset(job->output->data, 1, HAND_BYTES);
		ASSERT_EQ(0, raw_run(job));
		EXPECT_TRUE(raw_filled(job->output, 0));
	}
}

static void plant(struct stream *s)
{
	for (unsigned int half = 0; half < 2U * s->target.banks; half++)
		hand_move(s, DPU_LOAD, HAND_INPUT, 0, half);
	stream_end(s);
}

static void do_nothing(struct stream *s)
{
	hand_add(s, INSN(SAVE, .const_en = 1));
	stream_end(s);
}

/* Puts the secret in every line of every bank, in its first call if it is cut. */
static struct raw_job *planter(uid_t user, unsigned int priority)
{
	struct hand_program *program = hand_program();
	struct raw_job *job;

	plant(&program->starts[HAND_WHOLE]);
	plant(&program->starts[HAND_FIRST]);
	do_nothing(&program->starts[HAND_SECOND]);
	program->user = user;
	job = hand_job(program, priority);
	memset(job->input->data, SECRET, HAND_BYTES);
	return job;
}

/*
 * SAVE reads only the image banks. The others show in what CONV and ALU make of an input of ones,
 * which is zero only if their weights and biases are. Returns the bytes of output.
 */
static uint32_t hunt(struct stream *s)
{
	unsigned int half, line;

	for (half = 0; half < 2U * s->target.image_banks; half++)
		hand_move(s, DPU_SAVE, HAND_OUTPUT, half * HAND_BYTES, half);

	hand_add(s, INSN(LOAD, .broadcast = 7, .const_value = 1, .channel = HAND_LINE));
	hand_add(s, INSN(CONVINIT));
	for (line = 0; line < DPU_MAX_PIXELS; line++)
		hand_add(s,
			 INSN(CONV, .bank_addr_weights = 2 * line, .bank_addr_bias = 2 * line + 1,
			      .bank_id_out = 8, .bank_addr_out = line));
	hand_move(s, DPU_SAVE, HAND_OUTPUT, half++ * HAND_BYTES, 16);

	hand_add(s, INSN(ALUINIT, .exec_mode = DPU_ALU_NO_BIAS));
	for (line = 0; line < DPU_MAX_PIXELS; line++)
		hand_add(s, INSN(ALU, .bank_addr_weights = 2 * line + line % 2, .bank_id_out = 8,
				 .bank_addr_out = line));
	hand_move(s, DPU_SAVE, HAND_OUTPUT, half++ * HAND_BYTES, 16);
	stream_end(s);
	return half * HAND_BYTES;
}

/* Copies the banks to its output, in its uncut stream and in @start. */
static struct raw_job *hunter(uid_t user, unsigned int priority, enum hand_start start)
{
	struct hand_program *program = hand_program();
	struct raw_job *job;

	program->sizes[HAND_OUTPUT] = hunt(&program->starts[HAND_WHOLE]);
	program->starts[start] = program->starts[HAND_WHOLE];
	if (start != HAND_FIRST)
		do_nothing(&program->starts[HAND_FIRST]);
	if (start != HAND_SECOND)
		do_nothing(&program->starts[HAND_SECOND]);
	program->user = user;
	job = hand_job(program, priority);
	memset(job->output->data, 1, job->output->size);
	return job;
}

static bool finds_nothing(struct raw_job *job)
{
	return !raw_must(raw_wait(job)) &&
	       (raw_filled(job->output, 0) || rig_fail("the banks were not clear"));
}

static bool hunts_in_vain(struct raw_job *job)
{
	return !raw_must(raw_submit(job)) && finds_nothing(job);
}

/* Without this, the hunts below could be blind. */
TEST_F(once, hunter_finds_the_secret_of_its_own_user_everywhere)
{
	struct raw_job *job = hunter(ALICE, NORMAL, HAND_FIRST);

	ASSERT_EQ(0, raw_run(planter(ALICE, NORMAL)));
	ASSERT_EQ(0, raw_run(job));
	EXPECT_EQ(SECRET, job->output->data[0]);
	EXPECT_EQ(NULL, memchr(job->output->data, 0, job->output->size));
}

TEST_F(doors, banks_are_clear_for_the_next_user)
{
	struct raw_job *bob = hunter(BOB, NORMAL, HAND_FIRST);

	ASSERT_EQ(0, raw_run(planter(ALICE, NORMAL)));
	EXPECT_TRUE(hunts_in_vain(bob));
	ASSERT_EQ(0, raw_run(planter(ROOT, NORMAL)));
	EXPECT_TRUE(hunts_in_vain(bob));
}

TEST_F(once, job_of_root_in_between_hides_nothing)
{
	struct raw_job *bob = hunter(BOB, NORMAL, HAND_FIRST);

	ASSERT_EQ(0, raw_run(planter(ALICE, NORMAL)));
	ASSERT_EQ(0, raw_run(hand_job(hand_copier(HAND_INPUT), NORMAL)));
	EXPECT_TRUE(hunts_in_vain(bob));
}

TEST_F(once, new_probe_trusts_no_bank)
{
	ASSERT_EQ(0, raw_run(planter(ALICE, NORMAL)));
	ASSERT_EQ(0, machine_unbind());
	ASSERT_EQ(0, machine_bind());
	EXPECT_TRUE(hunts_in_vain(hunter(BOB, NORMAL, HAND_FIRST)));
}

/* Submits @urgent while @job's first call runs, and lets both go on. */
static void preempt(struct raw_job *job, struct raw_job *urgent)
{
	/* After a run of its own, its next start is no clearing. */
	raw_must(raw_run(job));
	machine_hold();
	raw_must(raw_submit(job));
	raw_must(raw_submit(urgent));
	machine_release();
	raw_must(raw_wait(job));
	if (raw_result(job)->preemptions != 1)
		rig_die("the job was not preempted");
}

TEST_F(doors, urgent_job_does_not_see_the_job_that_it_preempted)
{
	struct raw_job *bob = hunter(BOB, URGENT, HAND_FIRST);

	preempt(planter(ALICE, NORMAL), bob);
	EXPECT_TRUE(finds_nothing(bob));
}

TEST_F(doors, resumed_job_does_not_see_the_urgent_one)
{
	struct raw_job *in_stub = hunter(BOB, NORMAL, HAND_RESTORE);
	struct raw_job *in_call = hunter(BOB, NORMAL, HAND_SECOND);

	preempt(in_stub, planter(ALICE, URGENT));
	EXPECT_TRUE(finds_nothing(in_stub));
	preempt(in_call, planter(ROOT, URGENT));
	EXPECT_TRUE(finds_nothing(in_call));
}

/* The driver clears only the weights that a program could see before it has loaded them. */

#define LAST_LINE (DPU_BANK_LINES - 1)

/* Loads one line of every weight bank, with the zeroes of the scratch region. */
static void load_weights(struct stream *s, unsigned int line)
{
	for (unsigned int i = 0; i < s->target.line_bytes; i++)
		hand_add(s, INSN(LOAD, .reg_id = HAND_SCRATCH, .bank_id = s->target.weight_bank + i,
				 .bank_addr = line, .channel = HAND_LINE));
}

/* The output is zero only if that line of the weights is. */
static void peek(struct stream *s, unsigned int line)
{
	hand_add(s, INSN(LOAD, .broadcast = 7, .const_value = 1, .channel = HAND_LINE));
	hand_add(s, INSN(CONVINIT));
	hand_add(s, INSN(CONV, .bank_addr_weights = line, .bank_id_out = 8));
	hand_move(s, DPU_SAVE, HAND_OUTPUT, 0, 16);
	stream_end(s);
}

static struct raw_job *peeker(uid_t user, unsigned int line, bool loads_it)
{
	struct hand_program *program = hand_program();

	if (loads_it)
		load_weights(&program->starts[HAND_WHOLE], line);
	peek(&program->starts[HAND_WHOLE], line);
	program->user = user;
	return hand_job(program, NORMAL);
}

TEST_F(once, weights_that_one_program_left_alone_are_cleared_for_the_next)
{
	struct raw_job *alice = planter(ALICE, NORMAL), *own = peeker(ALICE, LAST_LINE, false);

	ASSERT_EQ(0, raw_run(alice));
	ASSERT_EQ(0, raw_run(own));
	EXPECT_NE(0, own->output->data[0]);

	for (unsigned int line = 0; line < DPU_BANK_LINES; line += DPU_BANK_LINES / 4 - 1)
		EXPECT_TRUE(hunts_in_vain(peeker(BOB, line, false)));
	ASSERT_EQ(0, raw_run(alice));
	EXPECT_TRUE(hunts_in_vain(peeker(BOB, LAST_LINE, true)));
	EXPECT_TRUE(hunts_in_vain(peeker(BOB + 1, LAST_LINE - 1, false)));
}

/* Returns how long the mock's model says that the clearing before @job takes. */
static uint64_t clearing_ns(struct raw_job *job)
{
	const struct start_record *starts;
	uint64_t first;

	raw_must(raw_run(planter(ALICE, NORMAL)));
	first = board_starts(rig->board);
	raw_must(raw_run(job));
	raw_must(raw_run(job));
	if (read_record(first, &starts) != 3)
		rig_die("two runs were not preceded by exactly one clearing");
	return starts->duration_ns;
}

TEST_F(once, program_that_loads_its_weights_waits_less)
{
	uint64_t own = clearing_ns(peeker(BOB, 0, true)), one = clearing_ns(peeker(BOB, 0, false));

	EXPECT_LT(own * 4 / 3, one);
	EXPECT_LT(one * 3 / 2, clearing_ns(hunter(BOB, NORMAL, HAND_FIRST)));
}

/* The second call peeks at a line. Of the starts that may come before it, only one loads that. */
static struct hand_program *late_peeker(enum hand_start loader)
{
	struct hand_program *program = hand_program();

	load_weights(&program->starts[loader], LAST_LINE);
	do_nothing(&program->starts[HAND_WHOLE]);
	do_nothing(&program->starts[HAND_FIRST]);
	do_nothing(&program->starts[HAND_RESTORE]);
	peek(&program->starts[HAND_SECOND], LAST_LINE);
	program->user = BOB;
	return program;
}

TEST_F(once, call_relies_only_on_weights_that_every_way_to_it_loads)
{
	struct raw_job *alice = planter(ALICE, URGENT);
	struct raw_job *resumed = hand_job(late_peeker(HAND_FIRST), NORMAL);

	preempt(resumed, alice);
	EXPECT_TRUE(finds_nothing(resumed));
	ASSERT_EQ(0, raw_run(alice));
	EXPECT_TRUE(hunts_in_vain(hand_job(late_peeker(HAND_RESTORE), NORMAL)));
}

/* Of three calls, the last peeks at a line that the second call and its own restore stub load. */
static struct raw_job *peeker_with_span(bool span_loads_it)
{
	struct hand_program *program = hand_program();
	struct raw_file *file = raw_open();
	struct accelq_call_desc calls[3] = {};
	const struct accelq_call_desc *two;
	struct accelq_span_desc span;
	struct accelq_load_args *args;
	int handle;

	do_nothing(&program->starts[HAND_WHOLE]);
	load_weights(&program->starts[HAND_FIRST], LAST_LINE);
	do_nothing(&program->starts[HAND_FIRST]);
	peek(&program->starts[HAND_SECOND], LAST_LINE);
	args = hand_describe(program);
	two = (const void *)(uintptr_t)args->calls;
	calls[0].run = args->whole;
	calls[1].run = two[0].run;
	calls[2] = (struct accelq_call_desc){ .restore = two[0].run, .run = two[1].run };
	span = (struct accelq_span_desc){ span_loads_it ? two[0].run : args->whole, 0, 2 };
	args->calls = (uintptr_t)calls;
	args->num_calls = ARRAY_SIZE(calls);
	args->spans = (uintptr_t)&span;
	args->num_spans = 1;
	args->span_size = sizeof(span);

	if (seteuid(BOB))
		rig_die("seteuid: %m");
	handle = raw_ioctl(file, ACCELQ_IOCTL_LOAD, args);
	if (seteuid(0))
		rig_die("seteuid: %m");
	return hand_bind(file, raw_must(handle), raw_queue(file, NORMAL, 1), HAND_BYTES);
}

TEST_F(once, span_that_loads_less_than_its_calls_gets_everything_cleared)
{
	EXPECT_LT(2 * clearing_ns(peeker_with_span(true)), clearing_ns(peeker_with_span(false)));
}

TEST_HARNESS_MAIN
