// SPDX-License-Identifier: GPL-2.0-only
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>
#include <zlib.h>

#include "selftests/harness/rig/hand.h"

struct hand_program *hand_program(void)
{
	static struct hand_program program;

	for (int i = 0; i < HAND_STARTS; i++)
		stream_init(&program.starts[i], rig->info.fingerprint);
	for (int i = 0; i < HAND_REGIONS; i++)
		program.sizes[i] = HAND_BYTES;
	program.more_calls = 0;
	program.user = 0;
	return &program;
}

void hand_add(struct stream *s, const struct dpu_insn *insn)
{
	if (s->words)
		stream_then(s, insn);
	else
		stream_put(s, insn);
}

void hand_move(struct stream *s, enum dpu_opcode opcode, enum hand_region region, uint32_t offset,
	       unsigned int half)
{
	hand_add(s, &(struct dpu_insn){ .opcode = opcode,
					.reg_id = region,
					.ddr_addr = offset,
					.bank_id = half / 2,
					.bank_addr = half % 2 * DPU_MAX_PIXELS,
					.length = DPU_MAX_PIXELS,
					.channel = HAND_LINE,
					.jump_read = opcode == DPU_LOAD ? HAND_LINE : 1,
					.jump_write = opcode == DPU_LOAD ? 1 : HAND_LINE });
}

/* A LOAD of a constant, 256 lines a pixel. */
void hand_pause(struct stream *s)
{
	hand_add(s,
		 INSN(LOAD, .broadcast = 7, .length = DPU_MAX_PIXELS, .channel = 256 * HAND_LINE));
}

struct hand_program *hand_copier(enum hand_region from)
{
	struct hand_program *program = hand_program();
	struct stream *s = program->starts;

	hand_move(&s[HAND_WHOLE], DPU_LOAD, from, 0, 0);
	hand_move(&s[HAND_WHOLE], DPU_SAVE, HAND_OUTPUT, 0, 0);
	hand_move(&s[HAND_FIRST], DPU_LOAD, from, 0, 0);
	hand_move(&s[HAND_SAVE], DPU_SAVE, HAND_SPILL, 0, 0);
	hand_move(&s[HAND_RESTORE], DPU_LOAD, HAND_SPILL, 0, 0);
	hand_move(&s[HAND_SECOND], DPU_SAVE, HAND_OUTPUT, 0, 0);
	for (int i = 0; i < HAND_STARTS; i++)
		stream_end(&s[i]);
	return program;
}

struct hand_program *hand_idler(unsigned int pauses)
{
	struct hand_program *program = hand_program();
	struct stream *s = program->starts;

	for (unsigned int i = 0; i < pauses; i++)
		hand_pause(&s[HAND_WHOLE]);
	stream_end(&s[HAND_WHOLE]);
	if (pauses == 1)
		return program;

	hand_pause(&s[HAND_FIRST]);
	stream_end(&s[HAND_FIRST]);
	s[HAND_SECOND] = s[HAND_FIRST];
	program->more_calls = pauses - 2;
	return program;
}

/* Hand-written code is as short as it can be, so the mock is told not to judge its shape. */
static struct accelq_code_desc code(const struct stream *s)
{
	size_t size = s->words * sizeof(*s->code);

	if (rig->board && size)
		board_set(rig->board, MOCK_CTL_EXEMPT, crc32_z(0, (const Bytef *)s->code, size));
	return (struct accelq_code_desc){ .data = (uintptr_t)s->code, .size = size };
}

struct accelq_load_args *hand_describe(const struct hand_program *program)
{
	static const uint32_t kinds[] = { ACCELQ_REGION_SCRATCH, ACCELQ_REGION_INPUT,
					  ACCELQ_REGION_OUTPUT, ACCELQ_REGION_CONST,
					  ACCELQ_REGION_SCRATCH };
	static struct accelq_call_desc calls[ACCELQ_MAX_CALLS + 1];
	static struct accelq_load_args args;
	const struct stream *s = program->starts;

	args = (struct accelq_load_args){
		.reason = (uintptr_t)raw_reason,
		.whole = code(&s[HAND_WHOLE]),
		.calls = (uintptr_t)calls,
		.num_calls = s[HAND_FIRST].words ? 2 + program->more_calls : 0,
	};
	calls[0].run = code(&s[HAND_FIRST]);
	calls[0].save = code(&s[HAND_SAVE]);
	calls[1].restore = code(&s[HAND_RESTORE]);
	calls[1].run = code(&s[HAND_SECOND]);
	for (unsigned int i = 2; i < args.num_calls; i++)
		calls[i].run = calls[1].run;
	for (int i = 0; i < HAND_REGIONS; i++) {
		args.regions[i].kind = kinds[i];
		args.regions[i].size = program->sizes[i];
	}
	args.regions[HAND_CONST].data = (uintptr_t)program->constants;
	return &args;
}

int hand_load(struct raw_file *file, const struct hand_program *program)
{
	uid_t self = geteuid();
	int status;

	if (program->user && seteuid(program->user))
		rig_die("seteuid: %m");
	status = raw_ioctl(file, ACCELQ_IOCTL_LOAD, hand_describe(program));
	if (program->user && seteuid(self))
		rig_die("seteuid: %m");
	/* A change of user disarms this. */
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	return status;
}

struct raw_job *hand_bind(struct raw_file *file, uint32_t program, uint32_t queue,
			  size_t output_size)
{
	return raw_bind(file, program, queue, (struct raw_region){ HAND_INPUT, HAND_BYTES },
			(struct raw_region){ HAND_OUTPUT, output_size });
}

struct raw_job *hand_job(const struct hand_program *program, unsigned int priority)
{
	struct raw_file *file = raw_open();
	uint32_t queue = raw_queue(file, priority, 1);

	return hand_bind(file, raw_must(hand_load(file, program)), queue,
			 program->sizes[HAND_OUTPUT]);
}

bool hand_copied(struct raw_job *job)
{
	int status = raw_wait(job);

	if (status)
		return rig_fail("the job's status is %s", strerrorname_np(-status));
	return raw_filled(job->output, job->input->data[0]) || rig_fail("the output is wrong");
}
