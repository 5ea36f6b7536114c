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
	stream_put(s, INSN(SAVE, .const_en = 1));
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

TEST_HARNESS_MAIN
