// SPDX-License-Identifier: GPL-2.0-only
/* The driver holds spans to the rules of every other start, and a model never fails for them. */
#include "selftests/harness/rig/machine_fixtures.h"

#define CALLS 12

static int load_with(struct accelq_load_args *args, const struct accelq_span_desc *spans,
		     uint32_t count)
{
	static struct raw_file *file;

	file = file ?: raw_open();
	args->spans = (uintptr_t)spans;
	args->num_spans = count;
	args->span_size = args->span_size ?: sizeof(*spans);
	return raw_ioctl(file, ACCELQ_IOCTL_LOAD, args);
}

static int load_one(struct accelq_load_args *args, struct accelq_code_desc run, uint32_t first_call,
		    uint32_t num_calls)
{
	return load_with(args, &(struct accelq_span_desc){ run, first_call, num_calls }, 1);
}

TEST_F(once, span_is_verified)
{
	struct accelq_load_args *args = hand_describe(hand_copier(HAND_INPUT));
	struct accelq_code_desc run = args->whole;
	static struct stream stray;

	EXPECT_GT(load_one(args, run, 0, 2), 0);
	run.pad = 1;
	EXPECT_TRUE(raw_refused(load_one(args, run, 0, 2), EINVAL, "span 0: a padding"));
	run = (struct accelq_code_desc){ .data = 1, .size = 4 };
	EXPECT_TRUE(raw_refused(load_one(args, run, 0, 2), EFAULT, "span 0: cannot read"));

	stream_init(&stray, rig->info.fingerprint);
	hand_move(&stray, DPU_SAVE, HAND_OUTPUT, 1, 0);
	stream_end(&stray);
	run = (struct accelq_code_desc){ .data = (uintptr_t)stray.code, .size = 4 * stray.words };
	EXPECT_TRUE(raw_refused(load_one(args, run, 0, 2), ENOEXEC,
				"span 0: instruction 0: SAVE writes outside its region"));
}

TEST_F(once, span_joins_calls_that_exist)
{
	static const char text[] = "does not join two or more of the program's";
	struct accelq_load_args *args = hand_describe(hand_idler(CALLS));
	struct accelq_code_desc run = args->whole;

	/* The span is far past the limit on a call. */
	EXPECT_GT(load_one(args, run, CALLS - 2, 2), 0);
	EXPECT_TRUE(raw_refused(load_one(args, run, CALLS - 1, 2), EINVAL, text));
	EXPECT_TRUE(raw_refused(load_one(args, run, 0, 1), EINVAL, text));
	EXPECT_TRUE(raw_refused(load_one(args, run, UINT32_MAX, 3), EINVAL, text));
	EXPECT_TRUE(raw_refused(load_one(args, (struct accelq_code_desc){}, 0, 2), EINVAL,
				"span 0 has no code"));

	args->flags = ACCELQ_LOAD_LAYERS;
	EXPECT_TRUE(raw_refused(load_one(args, run, 0, 2), EINVAL, "LAYERS cannot have spans"));
	args->flags = 0;
	args->num_calls = 0;
	EXPECT_TRUE(raw_refused(load_one(args, run, 0, 2), EINVAL, text));
}

TEST_F(once, spans_have_limits)
{
	struct accelq_load_args *args = hand_describe(hand_idler(CALLS));
	struct accelq_span_desc spans[ACCELQ_MAX_CALL_SPANS + 1];

	for (uint32_t i = 0; i < ARRAY_SIZE(spans); i++)
		spans[i] = (struct accelq_span_desc){ args->whole, 1, 2 + i };
	EXPECT_GT(load_with(args, spans, ACCELQ_MAX_CALL_SPANS), 0);
	EXPECT_TRUE(raw_refused(load_with(args, spans, ARRAY_SIZE(spans)), E2BIG,
				"9 spans begin at call 1, but the limit is 8"));
	EXPECT_TRUE(raw_refused(load_with(args, spans, ACCELQ_MAX_SPANS + 1), E2BIG,
				"65537 spans, but the limit is 65536"));

	spans[1].num_calls = 2;
	EXPECT_TRUE(
		raw_refused(load_with(args, spans, 2), EINVAL,
			    "span 1 must be longer than the earlier spans that begin at call 1"));
	spans[0].run.size = ACCELQ_MAX_CODE_SIZE;
	EXPECT_TRUE(raw_refused(load_with(args, spans, 1), E2BIG, "but the limit is 128 MiB"));
}

/* Each span takes 0.4 of the limit, however short its calls are. */
TEST_F(once, slow_spans_count_towards_the_time_of_a_program)
{
	struct hand_program *program = hand_idler(CALLS);
	struct stream *whole = &program->starts[HAND_WHOLE];
	struct accelq_span_desc spans[3];
	struct accelq_load_args *args;

	whole->words = 0;
	for (unsigned int us = 0; us < ACCELQ_MAX_PROGRAM_MS * 400; us += 2 * HAND_PAUSE_US)
		hand_add(whole, INSN(LOAD, .broadcast = 7, .length = DPU_MAX_PIXELS,
				     .channel = 512 * HAND_LINE));
	stream_end(whole);
	args = hand_describe(program);
	for (uint32_t i = 0; i < ARRAY_SIZE(spans); i++)
		spans[i] = (struct accelq_span_desc){ args->whole, 2 * i, 2 };
	EXPECT_GT(load_with(args, spans, 2), 0);
	EXPECT_TRUE(raw_refused(load_with(args, spans, 3), E2BIG, "but the limit is 10000 ms"));
}

TEST_F(once, description_of_a_span_may_grow)
{
	struct accelq_load_args *args = hand_describe(hand_idler(CALLS));
	struct {
		struct accelq_span_desc desc;
		uint64_t later;
	} spans[] = { { { args->whole, 0, 2 }, 0 }, { { args->whole, 2, 2 }, 0 } };

	args->span_size = sizeof(*spans);
	EXPECT_GT(load_with(args, &spans->desc, 2), 0);
	spans[1].later = 1;
	EXPECT_TRUE(raw_refused(load_with(args, &spans->desc, 2), E2BIG, "span 1: cannot read"));
	args->span_size = sizeof(spans->desc) - 1;
	EXPECT_TRUE(raw_refused(load_with(args, &spans->desc, 2), EINVAL, "cannot have 23 bytes"));
}

/* Returns the bytes that the driver keeps for Alice's model, or a negative errno. */
static long model_bytes(const struct rig_net *net)
{
	struct accelq_model *model = NULL;
	struct accelq_device *device;
	long before = machine_cma_used(), bytes;

	raw_must(accelq_open(NULL, &device));
	if (seteuid(ALICE))
		rig_die("seteuid: %m");
	bytes = accelq_model_load(device, net->path,
				  &(struct accelq_model_options){ .max_call_us = 30 }, &model);
	if (seteuid(0))
		rig_die("seteuid: %m");
	bytes = bytes ?: machine_cma_used() - before;
	accelq_model_free(model);
	accelq_close(device);
	if (!EVENTUALLY(machine_cma_used() <= before))
		rig_die("the model was not freed");
	return bytes;
}

TEST_F(once, model_with_no_room_for_its_spans_loads_without_them)
{
	struct raw_file *file = raw_open();
	long with, without;
	struct rig_net net;

	rig_generate(&net, (struct netgen_config){ .duration_us = 300, .channels = 8 });
	with = model_bytes(&net);
	ASSERT_GT(with, 0);

	machine_set("user_memory_mb", 4);
	raw_must(machine_alloc_as(ALICE, file, 4 * MIB - with + 4096));
	without = model_bytes(&net);
	EXPECT_GT(without, 0);
	EXPECT_LT(without, with);
}

TEST_HARNESS_MAIN
