// SPDX-License-Identifier: GPL-2.0-only
/* Code that is fitted to another DPU, or whose inputs are moved, must give the same results. */
#include <errno.h>

#include "libsched/dpu/fit.h"
#include "selftests/harness/lib/random.h"
#include "selftests/harness/lib/refused.h"
#include "selftests/harness/lib/stream.h"
#include "selftests/harness/netgen/netgen.h"
#include "selftests/libsched/cutter/sim.h"

#define TIMEOUT 600
#define SIZE (1 << 15)
#define WORK 1
#define LINES 400 /* Random streams read only the first lines of a bank. */

#define PYNQ 0x0101000016010407ULL
#define AUGMENT (1ULL << 26)
#define THREE_GROUPS (1ULL << 24)

FIXTURE(fit)
{
	struct stream stream;
	uint64_t seed;
	struct model_dpu dpu;
	struct model_tensor input, output;
	uint8_t constants[SIZE];
	struct model_file *file;
	struct dpu_fit *fit;
	struct sim original, fitted;
};

static void forget(FIXTURE_DATA(fit) * f)
{
	sim_fini(&f->original);
	sim_fini(&f->fitted);
	f->original = (struct sim){};
	f->fitted = (struct sim){};
	dpu_fit_free(f->fit);
	f->fit = NULL;
}

FIXTURE_SETUP(fit)
{
	(void)_metadata;
	stream_init(&self->stream, NETGEN_B4096);
}

FIXTURE_TEARDOWN(fit)
{
	forget(self);
	model_file_free(self->file);
}

static uint32_t below(FIXTURE_DATA(fit) * f, uint32_t n)
{
	return random_below(&f->seed, n);
}

static const char *compare_tensors(const FIXTURE_DATA(fit) * f, const struct host_job *job)
{
	const struct model_dpu *old = f->original.dpu, *new = f->fitted.dpu;

	for (size_t k = 0; k < old->n_inputs; k++)
		if (memcmp(host_job_tensor(job, &new->inputs[k]),
			   host_job_tensor(&f->original.before, &old->inputs[k]),
			   old->inputs[k].bytes))
			return "an input has changed";
	for (size_t k = 0; k < old->n_outputs; k++)
		if (memcmp(host_job_tensor(job, &new->outputs[k]),
			   host_job_tensor(&f->original.after, &old->outputs[k]),
			   old->outputs[k].bytes))
			return "an output differs";
	return NULL;
}

static const char *run_layers(FIXTURE_DATA(fit) * f)
{
	const struct model_dpu *dpu = f->fitted.dpu;
	const char *why = NULL;

	for (size_t i = 0; i < dpu->n_layers && !why; i++) {
		const struct cut_piece piece = { .words = dpu->layers[i].words,
						 .n_words = dpu->layers[i].n_words };

		why = sim_verify(&f->fitted, &piece);
		if (!why && host_job_run(&f->fitted.before, f->fitted.cores[0], piece.words,
					 piece.n_words, NULL) != MOCK_OK)
			why = "the mock refuses a layer";
	}
	return why ?: dpu->n_layers ? compare_tensors(f, &f->fitted.before) : NULL;
}

/*
 * Runs a subgraph on random inputs as it is, and as it is fitted: uncut, preempted at every cut,
 * and by layers. The fitted code must have only the compiler's shapes, and have no hazard.
 */
static const char *try_fit(FIXTURE_DATA(fit) * f, const struct model_dpu *dpu, uint64_t fingerprint)
{
	struct sim *sim = &f->fitted;
	const char *why;

	forget(f);
	if (dpu_fit(dpu, fingerprint, false, &f->fit))
		return error_get();

	sim_init_model(&f->original, dpu);
	sim_init_model(sim, &f->fit->dpu);
	for (size_t k = 0; k < dpu->n_inputs; k++) {
		int8_t *data = host_job_tensor(&f->original.before, &dpu->inputs[k]);

		for (size_t i = 0; i < dpu->inputs[k].bytes; i++)
			data[i] = (int8_t)(below(f, 128) - 64);
		memcpy(host_job_tensor(&sim->before, &sim->dpu->inputs[k]), data,
		       dpu->inputs[k].bytes);
	}
	for (unsigned int r = 0; r < DPU_REGIONS; r++)
		if (sim->dpu->regions[r].roles == MODEL_INPUTS)
			sim->before.region[r].writable = false;

	why = sim_run_uncut(&f->original) ?: sim_run_uncut(sim) ?: compare_tensors(f, &sim->after);
	if (!why && sim_cut(sim, 30ULL * SIM_CYCLES_PER_US, false))
		why = error_get();
	if (!why)
		why = sim_check(sim);
	if (!why)
		why = sim_verify(sim, &(struct cut_piece){ .words = sim->request.words,
							   .n_words = sim->request.n_words });
	return why ?: run_layers(f);
}

#define EXPECT_FITS(dpu, fingerprint, wanted)                            \
	do {                                                             \
		ASSERT_STREQ("", try_fit(self, dpu, fingerprint) ?: ""); \
		EXPECT_EQ((unsigned int)(wanted), self->fit->changes);   \
	} while (0)

static const struct model_dpu *generate(FIXTURE_DATA(fit) * f, struct netgen_config config)
{
	struct netgen_model *net;

	forget(f);
	model_file_free(f->file);
	config.duration_us = 60;
	config.channels = 12;
	config.layer_code = true;
	if (netgen_generate(&config, &net) ||
	    model_file_parse(net->xmodel, net->xmodel_size, &f->file))
		abort();
	netgen_free(net);
	return f->file->dpus;
}

static uint64_t isa1_for(unsigned int size)
{
	return netgen_fingerprint(size, 1) | (netgen_fingerprint(size, 0) & THREE_GROUPS);
}

TEST_F_TIMEOUT(fit, isa0_networks_of_every_size_run_on_isa1, TIMEOUT)
{
	for (unsigned int size = 0; size < NETGEN_SIZES; size++) {
		const struct netgen_config config = { .seed = size,
						      .fingerprint = netgen_fingerprint(size, 0),
						      .inputs = 1 + size % 2,
						      .old_layout = size % 3 == 0 };

		EXPECT_FITS(generate(self, config), isa1_for(size),
			    DPU_FIT_CONVERTED | (config.old_layout ? DPU_FIT_INPUTS_MOVED : 0));
	}
}

TEST_F_TIMEOUT(fit, spare_features_rows_and_banks_do_not_matter, TIMEOUT)
{
	const struct model_dpu *dpu = generate(self, (struct netgen_config){});

	EXPECT_FITS(dpu, PYNQ, 0);
	EXPECT_EQ(dpu->code.words, self->fit->dpu.code.words);
	EXPECT_FITS(dpu, PYNQ + 0x400, 0);
	EXPECT_FITS(dpu, PYNQ | THREE_GROUPS, DPU_FIT_RENUMBERED);
}

TEST_F_TIMEOUT(fit, network_that_works_in_the_region_of_its_input_leaves_it_alone, TIMEOUT)
{
	const struct model_dpu *dpu =
		generate(self, (struct netgen_config){ .reused_input = true });

	EXPECT_EQ(0u + MODEL_INPUTS, dpu->regions[WORK].roles);
	EXPECT_FITS(dpu, NETGEN_B4096, DPU_FIT_INPUTS_MOVED);
	EXPECT_EQ(0u + MODEL_WORKSPACE, self->fit->dpu.regions[WORK].roles);
	/* As it is compiled, the code does overwrite it. */
	EXPECT_NE(0,
		  memcmp(host_job_tensor(&self->original.before, dpu->inputs),
			 host_job_tensor(&self->original.after, dpu->inputs), dpu->inputs->bytes));
}

static void add(FIXTURE_DATA(fit) * f, const struct dpu_insn *insn)
{
	(f->stream.words ? stream_then : stream_put)(&f->stream, insn);
}

/* Describes the stream as a subgraph that works in the region of its input and output. */
static const struct model_dpu *wrap(FIXTURE_DATA(fit) * f, uint32_t input, uint32_t bytes,
				    uint32_t output)
{
	stream_end(&f->stream);
	for (size_t i = 0; i < SIZE; i++)
		f->constants[i] = below(f, 256);
	f->input = (struct model_tensor){ .region = WORK, .offset = input, .bytes = bytes };
	f->output =
		(struct model_tensor){ .region = WORK, .offset = output, .bytes = SIZE - output };
	f->dpu = (struct model_dpu){
		.fingerprint = f->stream.target.fingerprint,
		.code = { "", f->stream.code, f->stream.words },
		.regions = { { MODEL_CONST, SIZE, f->constants },
			     { MODEL_INPUTS | MODEL_OUTPUTS, SIZE, NULL } },
		.inputs = &f->input,
		.n_inputs = !!bytes,
		.outputs = &f->output,
		.n_outputs = 1,
	};
	return &f->dpu;
}

static void add_transfer(FIXTURE_DATA(fit) * f, unsigned int opcode)
{
	uint32_t line = f->stream.target.line_bytes, lines = 1 + below(f, 3);
	uint32_t step = lines + below(f, 2), channels = lines * line - below(f, 3);
	struct dpu_insn insn = { .opcode = opcode,
				 .bank_id = below(f, f->stream.target.image_banks),
				 .bank_addr = below(f, 40),
				 .reg_id = opcode == DPU_SAVE || below(f, 2),
				 .ddr_addr = below(f, SIZE / 2),
				 .length = 4 + below(f, 20),
				 .channel = channels,
				 .jump_read = opcode == DPU_LOAD ? channels + below(f, 2) : step,
				 .jump_write = opcode == DPU_LOAD ? step : channels };

	if (opcode == DPU_LOAD && !below(f, 3)) {
		insn.jump_read = 1 + below(f, 2);
		insn.pad_start = below(f, 4);
		insn.pad_idx = 1 + below(f, 2);
		insn.pad_end = lines * line - channels + below(f, 3);
	}
	add(f, &insn);
}

static void add_window(FIXTURE_DATA(fit) * f, unsigned int opcode)
{
	const struct dpu_target *t = &f->stream.target;
	uint32_t kernel = 2 + below(f, 6), groups = 1 + below(f, 2), stride = 1 + below(f, 2);
	bool pool = opcode == DPU_POOL;
	struct dpu_insn insn = { .opcode = pool ? DPU_POOLINIT : DPU_DWINIT,
				 .pool_type = below(f, 3),
				 .kernel_h = kernel,
				 .kernel_w = kernel,
				 .downsample_kernel_h = 1 + below(f, 2),
				 .downsample_kernel_w = 1 + below(f, 4),
				 .stride_h = stride,
				 .stride_w = 1 + below(f, 2),
				 .stride_out = 1 + below(f, 2),
				 .stride_offset_out = below(f, 2),
				 .valid_pixel_parallel = 1 + below(f, t->pool_rows),
				 .length = 1 + below(f, 8),
				 .channel_group = groups,
				 .channel_offset = below(f, 3),
				 .jump_read = groups,
				 .jump_write = groups,
				 .jump_read_endl = 40,
				 .jump_write_endl = 20,
				 .pad_top = below(f, 2),
				 .pad_left = below(f, 2),
				 .pad_bottom = kernel - 1 - below(f, 2),
				 .pad_right = kernel - 1 - below(f, 2),
				 .bank_id_in = below(f, t->rows),
				 .bank_addr_in_1 = 80,
				 .bank_addr_in_2 = 160,
				 .bank_addr_in_3 = 240,
				 .bank_id_out = t->rows + below(f, t->rows),
				 .bank_addr_weights = below(f, 50),
				 .bank_addr_bias = below(f, 50),
				 .act_type = below(f, 2),
				 .shift_bias = below(f, 6),
				 .shift_cut = pool ? below(f, 2) + 8 * below(f, 2) : 7 };

	stream_put(&f->stream, &insn);
	insn.opcode = opcode;
	add(f, &insn);
}

static void add_sum(FIXTURE_DATA(fit) * f)
{
	for (unsigned int id = 0; id < 2; id++)
		stream_put(&f->stream,
			   INSN(ELEWINIT, .id = id, .bank_id_in = below(f, 8),
				.jump_read = 1 + below(f, 2), .shift_read = below(f, 3)));
	add(f, INSN(ELEW, .num = 2, .length = 1 + below(f, 30), .bank_id_out = below(f, 8),
		    .bank_addr_out = 70, .act_type = below(f, 2),
		    .shift_write = below(f, 2) + 8 * below(f, 2)));
}

/* An INIT waits for nothing here, so a LOAD comes before it and its user waits for that. */
static void add_with_init(FIXTURE_DATA(fit) * f, unsigned int choice)
{
	size_t load;

	add_transfer(f, DPU_LOAD);
	load = f->stream.last;
	if (choice == DPU_ELEW)
		add_sum(f);
	else
		add_window(f, choice);
	f->stream.code[load] |= dpu_with_tokens(0, 0, TOKEN(MISC));
	f->stream.code[f->stream.last] |= dpu_with_tokens(0, TOKEN(LOAD), 0);
}

TEST_F_TIMEOUT(fit, isa0_code_of_any_shape_becomes_the_compilers_isa1, TIMEOUT)
{
	static const unsigned int choices[] = { DPU_LOAD, DPU_SAVE, DPU_SAVE,	DPU_SAVE,
						DPU_POOL, DPU_ELEW, DPU_DPTWISE };
	const struct dpu_target *t = &self->stream.target;

	for (unsigned int size = 0; size < NETGEN_SIZES; size++) {
		stream_init(&self->stream, netgen_fingerprint(size, 0));
		for (unsigned int bank = 0; bank < t->banks; bank++)
			add(self, INSN(LOAD, .bank_id = bank, .ddr_addr = below(self, SIZE / 4),
				       .length = bank ? LINES : 1000, .channel = t->line_bytes,
				       .jump_read = t->line_bytes));
		for (int i = 0; i < 300; i++) {
			unsigned int choice = choices[below(self, ARRAY_SIZE(choices))];

			if (choice == DPU_LOAD || choice == DPU_SAVE)
				add_transfer(self, choice);
			else
				add_with_init(self, choice);
		}
		add_transfer(self, DPU_SAVE);
		EXPECT_FITS(wrap(self, 0, 0, 0), isa1_for(size), DPU_FIT_CONVERTED);
	}
}

/* Copies whole lines inside the working region, by way of an ALU that halves them. */
static void add_copy(FIXTURE_DATA(fit) * f, uint32_t from, uint32_t to, uint32_t lines)
{
	add(f, INSN(LOAD, .reg_id = WORK, .ddr_addr = from, .length = lines, .channel = 16,
		    .jump_read = 16));
	add(f, INSN(ALUINIT, .exec_mode = DPU_ALU_MAX, .length = lines, .shift_cut = 9));
	add(f, INSN(ALU, .bank_id_out = 8));
	add(f, INSN(SAVE, .bank_id = 8, .reg_id = WORK, .ddr_addr = to, .length = lines,
		    .channel = 16, .jump_write = 16));
}

TEST_F(fit, overwritten_input_is_read_from_a_region_of_its_own)
{
	struct dpu_fit *unused;

	add_copy(self, 10000, 0, 100);
	add_copy(self, 0, 10000, 100);
	add_copy(self, 10000, SIZE - 1600, 100);
	EXPECT_FITS(wrap(self, 10000, 1600, SIZE - 1600), PYNQ, DPU_FIT_INPUTS_MOVED);
	EXPECT_EQ(self->dpu.code.n_words, self->fit->dpu.code.n_words);
	EXPECT_EQ(10000u - 8192 + 1600, self->fit->dpu.regions[2].size);
	ASSERT_EQ(0, dpu_fit(&self->dpu, PYNQ, true, &unused));
	dpu_fit_free(unused);

	for (unsigned int r = 2; r < MODEL_REGIONS; r++)
		self->dpu.regions[r] = (struct model_region){ MODEL_WORKSPACE, 1, NULL };
	REFUSED(dpu_fit(&self->dpu, PYNQ, false, &unused), -ENOEXEC, "no region is free");
}

TEST_F(fit, input_that_is_read_along_with_other_tensors_is_copied)
{
	struct dpu_fit *unused;

	add_copy(self, 5000, 5800, 20);
	add_copy(self, 5000, SIZE - 1600, 100);
	wrap(self, 5000, 9003, SIZE - 1600);
	self->dpu.layers = &self->dpu.code;
	self->dpu.n_layers = 1;
	EXPECT_FITS(&self->dpu, PYNQ, DPU_FIT_INPUTS_COPIED);
	REFUSED(dpu_fit(&self->dpu, PYNQ, true, &unused), -ENOEXEC, "vendor_only");
}

TEST_F(fit, input_that_is_part_of_an_output_is_copied)
{
	add_copy(self, SIZE - 333, SIZE - 653, 20);
	EXPECT_FITS(wrap(self, SIZE - 333, 333, SIZE - 653), PYNQ, DPU_FIT_INPUTS_COPIED);
}

TEST_F(fit, what_the_code_uses_and_the_dpu_lacks_is_named)
{
	static const struct {
		uint64_t code, dpu;
		struct dpu_insn insn;
		const char *why;
	} cases[] = {
		{ NETGEN_B4096, PYNQ, { .opcode = DPU_SAVE, .argmax = 2 }, "lacks argmax" },
		{ PYNQ,
		  PYNQ & ~AUGMENT,
		  { .length = 2, .channel = 9, .jump_read = 3 },
		  "lacks channel augmentation" },
		{ PYNQ | THREE_GROUPS, PYNQ, { .bank_id = 16 }, "a third group" },
		{ STREAM_ISA0, STREAM_ISA0 & ~0xf000ULL, { .bank_id = 32 }, "lacks depthwise" },
		{ PYNQ, STREAM_ISA0, {}, "for ISA1, but the DPU has ISA0" },
	};
	struct dpu_fit *unused;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		stream_init(&self->stream, cases[i].code);
		add(self, &cases[i].insn);
		REFUSED(dpu_fit(wrap(self, 0, 0, 0), cases[i].dpu, false, &unused), -ENOEXEC,
			cases[i].why);
	}
	stream_init(&self->stream, STREAM_ISA0);
	REFUSED(dpu_fit(wrap(self, 0, 0, 0), PYNQ, true, &unused), -ENOEXEC, "vendor_only");
}

TEST_F_TIMEOUT(fit, real_isa0_models_run_on_isa1, TIMEOUT)
{
	struct model_case *cases;
	size_t count = cases_load(&cases);

	if (!count)
		SKIP(return, "no real models");
	for (const struct model_case *c = cases; c < cases + count; c++) {
		if (c->fingerprint != STREAM_ISA0)
			continue;
		forget(self);
		model_file_free(self->file);
		ASSERT_EQ(0, model_file_open(c->path, &self->file));
		EXPECT_FITS(&self->file->dpus[c->subgraph], PYNQ, DPU_FIT_CONVERTED);
	}
	cases_free(cases, count);
}

TEST_HARNESS_MAIN
