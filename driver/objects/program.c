// SPDX-License-Identifier: GPL-2.0-only
/* A program is copied out of the client's reach, and the copy is then verified. */
#include <linux/bitmap.h>
#include <linux/cred.h>
#include <linux/math64.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "common/printable.h"
#include "driver/objects/program.h"

struct accelq_lines {
	DECLARE_BITMAP(bits, ACCELQ_LINE_BITS) __aligned(8);
};

/**
 * struct accelq_loader - a load in progress
 * @prog: The load fills in this program.
 * @adev: The program is loaded for this device.
 * @args: This is the client's request.
 * @calls: This is the kernel's copy of the request's array of calls.
 * @spans: This is the kernel's copy of the request's array of spans.
 * @before_us: Entry N is the estimate for the calls before call N, and the last is that for all.
 * @own_at: Entry N holds the lines that surely have the program's own data as call N begins,
 *	whether the job has just been restored or has kept its core. The last entry is empty.
 * @own: These lines surely have the program's own data in the start that is being verified.
 * @verifier: This is the state of the hardware's verifier.
 * @next: The next start goes at this offset in the program's memory.
 * @why: This gets the cause of a failure.
 */
struct accelq_loader {
	struct accelq_program *prog;
	struct accelq_device *adev;
	const struct accelq_load_args *args;
	struct accelq_call_desc *calls;
	struct accelq_span_desc *spans;
	u32 *before_us;
	struct accelq_lines *own_at;
	struct accelq_lines *own;
	void *verifier;
	u64 next;
	struct accelq_reason *why;
};

static void accelq_program_free(struct accelq_object *obj)
{
	struct accelq_program *prog = container_of(obj, struct accelq_program, obj);

	accelq_dismiss_program(obj->client->adev, &prog->demand);
	accelq_mem_free(&prog->mem);
	kvfree(prog->spans);
	kvfree(prog->calls);
}

const struct accelq_object_type accelq_program_type = {
	.name = "program",
	.free = accelq_program_free,
};

/* This copies in steps and gives up the CPU, because weights run to hundreds of megabytes. */
static int accelq_copy_in(void *to, u64 from, size_t size)
{
	size_t done, chunk;

	for (done = 0; done < size; done += chunk) {
		chunk = min_t(size_t, size - done, SZ_256K);
		if (copy_from_user(to + done, u64_to_user_ptr(from) + done, chunk))
			return -EFAULT;
		if (fatal_signal_pending(current))
			return -EINTR;
		cond_resched();
	}
	return 0;
}

static int accelq_load_call_descs(struct accelq_loader *ld)
{
	u32 n = ld->args->num_calls;

	if (n > ACCELQ_MAX_CALLS)
		return accelq_refuse(
			ld->why, -E2BIG,
			"the model has %u calls, but the limit is %u; allow longer calls", n,
			ACCELQ_MAX_CALLS);

	ld->prog->num_calls = n ?: 1;
	ld->prog->calls = kvcalloc(n ?: 1, sizeof(*ld->prog->calls), GFP_KERNEL_ACCOUNT);
	ld->calls = kvmalloc_array(n, sizeof(*ld->calls), GFP_KERNEL_ACCOUNT);
	ld->before_us = kvcalloc(n + 1, sizeof(*ld->before_us), GFP_KERNEL_ACCOUNT);
	if (!ld->prog->calls || !ld->calls || !ld->before_us)
		return -ENOMEM;
	return accelq_copy_in(ld->calls, ld->args->calls, n * sizeof(*ld->calls));
}

/* Reads a span's description, and makes the span the longest of those that begin at its call. */
static int accelq_load_span_desc(struct accelq_loader *ld, unsigned int i)
{
	const struct accelq_load_args *args = ld->args;
	struct accelq_span *span = &ld->prog->spans[i];
	struct accelq_span_desc *desc = &ld->spans[i];
	unsigned int count = 0;
	int err;

	err = copy_struct_from_user(desc, sizeof(*desc),
				    u64_to_user_ptr(args->spans + (u64)i * args->span_size),
				    args->span_size);
	if (err)
		return accelq_refuse(ld->why, err, "span %u: cannot read its description", i);
	if (!desc->run.size)
		return accelq_refuse(ld->why, -EINVAL, "span %u has no code", i);
	if (desc->num_calls < 2 || (u64)desc->first_call + desc->num_calls > args->num_calls)
		return accelq_refuse(ld->why, -EINVAL,
				     "span %u does not join two or more of the program's %u calls",
				     i, args->num_calls);

	span->num_calls = desc->num_calls;
	span->shorter = ld->prog->calls[desc->first_call].span;
	ld->prog->calls[desc->first_call].span = span;
	if (span->shorter && span->shorter->num_calls >= span->num_calls)
		return accelq_refuse(
			ld->why, -EINVAL,
			"span %u must be longer than the earlier spans that begin at call %u", i,
			desc->first_call);

	/* The interrupt handler walks this list. */
	for (; span; span = span->shorter)
		count++;
	if (count > ACCELQ_MAX_CALL_SPANS)
		return accelq_refuse(ld->why, -E2BIG,
				     "%u spans begin at call %u, but the limit is %u", count,
				     desc->first_call, ACCELQ_MAX_CALL_SPANS);
	return 0;
}

static int accelq_load_span_descs(struct accelq_loader *ld)
{
	u32 n = ld->args->num_spans;
	unsigned int i;
	int err = 0;

	if (!n)
		return 0;
	if (ld->args->flags & ACCELQ_LOAD_LAYERS)
		return accelq_refuse(
			ld->why, -EINVAL,
			"a program that is loaded with ACCELQ_LOAD_LAYERS cannot have spans");
	if (n > ACCELQ_MAX_SPANS)
		return accelq_refuse(ld->why, -E2BIG,
				     "the program has %u spans, but the limit is %u", n,
				     ACCELQ_MAX_SPANS);
	if (ld->args->span_size < offsetofend(struct accelq_span_desc, num_calls) ||
	    ld->args->span_size > PAGE_SIZE)
		return accelq_refuse(ld->why, -EINVAL,
				     "a span's description cannot have %u bytes; check span_size",
				     ld->args->span_size);

	ld->prog->spans = kvcalloc(n, sizeof(*ld->prog->spans), GFP_KERNEL_ACCOUNT);
	ld->spans = kvmalloc_array(n, sizeof(*ld->spans), GFP_KERNEL_ACCOUNT);
	if (!ld->prog->spans || !ld->spans)
		return -ENOMEM;

	for (i = 0; i < n && !err; i++) {
		err = accelq_load_span_desc(ld, i);
		cond_resched();
	}
	return err;
}

static u64 accelq_code_room(const struct accelq_code_desc *desc)
{
	return ALIGN((u64)desc->size, ACCELQ_ALIGN);
}

/* Places the code and the constants, and allocates their memory. */
static int accelq_load_layout(struct accelq_loader *ld)
{
	u64 size = accelq_code_room(&ld->args->whole);
	unsigned int i;

	for (i = 0; i < ld->args->num_calls; i++)
		size += accelq_code_room(&ld->calls[i].restore) +
			accelq_code_room(&ld->calls[i].run) + accelq_code_room(&ld->calls[i].save);
	for (i = 0; i < ld->args->num_spans; i++)
		size += accelq_code_room(&ld->spans[i].run);
	if (size > ACCELQ_MAX_CODE_SIZE)
		return accelq_refuse(ld->why, -E2BIG,
				     "the model has %llu bytes of code, but the limit is %u MiB",
				     size, ACCELQ_MAX_CODE_SIZE / SZ_1M);
	size += ACCELQ_ALIGN;

	/* The load takes 4 KiB for each call, which the user's limit bounds only through code. */
	for (i = 0; i < ld->args->num_calls; i++)
		if (!ld->calls[i].run.size)
			return accelq_refuse(ld->why, -EINVAL, "call %u has no code", i);

	for (i = 0; i < ACCELQ_MAX_REGIONS; i++) {
		const struct accelq_region_desc *desc = &ld->args->regions[i];
		struct accelq_region *region = &ld->prog->regions[i];

		if (desc->kind > ACCELQ_REGION_OUTPUT ||
		    (desc->kind == ACCELQ_REGION_NONE && desc->size) ||
		    (desc->kind != ACCELQ_REGION_CONST && desc->kind != ACCELQ_REGION_SCRATCH &&
		     desc->data))
			return accelq_refuse(ld->why, -EINVAL,
					     "region %u: its kind, size and data do not agree", i);

		region->kind = desc->kind;
		region->size = desc->size;
		if (desc->kind == ACCELQ_REGION_CONST || desc->data) {
			ld->prog->contents[i] = size;
			size += ALIGN((u64)desc->size, ACCELQ_ALIGN);
		}
	}
	return accelq_mem_alloc(ld->adev, &ld->prog->mem, size + ACCELQ_ALIGN, ld->why);
}

/* The start may rely on the lines @before, or on none if that is NULL. */
static int accelq_load_start(struct accelq_loader *ld, const struct accelq_code_desc *desc,
			     const struct accelq_lines *before, struct accelq_start *start)
{
	void *code = accelq_mem_cpu(&ld->prog->mem) + ld->next;
	struct accelq_findings found;
	int err;

	if (before)
		*ld->own = *before;
	else
		bitmap_zero(ld->own->bits, ACCELQ_LINE_BITS);

	if (desc->pad)
		return accelq_refuse(ld->why, -EINVAL, "a padding field is not zero");
	if (!desc->size)
		return 0;

	err = accelq_copy_in(code, desc->data, desc->size);
	if (err)
		return accelq_refuse(ld->why, err, "cannot read the code");

	err = ld->adev->ops.verify(ld->verifier, code, desc->size, ld->prog->regions, ld->own->bits,
				   &found, ld->why);
	if (err)
		return err;

	ld->prog->parts |= found.parts;
	start->code = ld->prog->mem.dma + ld->next;
	start->size = desc->size;
	start->estimate_us =
		min_t(u64, DIV_ROUND_UP_ULL(found.cycles, ld->adev->clock_mhz), U32_MAX);
	ld->next += accelq_code_room(desc);
	return 0;
}

/* A file that was promised stubs before the banks failed their test may still load them. */
static bool accelq_may_load_stubs(struct accelq_client *client)
{
	return READ_ONCE(client->adev->retention) != ACCELQ_RETENTION_LOST ||
	       READ_ONCE(client->promised_stubs);
}

/*
 * The limit bounds the time that an urgent job may have to wait for a call. Under vendor_only
 * nobody can make a call shorter, so there is no limit.
 */
static int accelq_check_call(struct accelq_loader *ld, unsigned int i)
{
	const struct accelq_call *call = &ld->prog->calls[i];
	u64 us = max_t(u64, (u64)call->run.estimate_us + call->save.estimate_us,
		       call->restore.estimate_us);
	u32 limit_us = READ_ONCE(ld->adev->call_limit_us);

	if ((i == 0 && call->restore.size) || (i == ld->prog->num_calls - 1 && call->save.size))
		return accelq_refuse(ld->why, -EINVAL, "call %u has a stub where there is no cut",
				     i);
	if (call->restore.size || call->save.size)
		ld->prog->stubs = true;
	if (ld->prog->stubs && !ld->prog->cut)
		return accelq_refuse(ld->why, -EINVAL,
				     "call %u has a stub, which ACCELQ_LOAD_LAYERS does not allow",
				     i);
	if (ld->prog->stubs && !accelq_may_load_stubs(ld->prog->obj.client))
		return accelq_refuse(
			ld->why, -EOPNOTSUPP,
			"call %u has a stub, but this device loses the contents of its banks between starts",
			i);
	if (us > limit_us && !ld->adev->vendor_only)
		return accelq_refuse(
			ld->why, -E2BIG,
			"call %u %s may take %llu us, but the limit is %u us (call_limit_us in sysfs)",
			i,
			us == call->restore.estimate_us ? "has a restore stub that" :
							  "with its save stub",
			us, limit_us);

	ld->prog->demand.longest_us = max_t(u64, ld->prog->demand.longest_us, us);
	accelq_stream_add_call(&ld->prog->demand.cut, call->restore.estimate_us,
			       call->run.estimate_us, call->save.estimate_us);
	return 0;
}

static int accelq_load_call(struct accelq_loader *ld, unsigned int i)
{
	const struct accelq_call_desc *desc = &ld->calls[i];
	struct accelq_call *call = &ld->prog->calls[i];
	struct accelq_lines *before = &ld->own_at[i];
	int err;

	err = accelq_load_start(ld, &desc->restore, NULL, &call->restore);
	if (err)
		return accelq_refuse(ld->why, err, "call %u's restore stub: %s", i, ld->why->text);

	bitmap_and(before->bits, before->bits, ld->own->bits, ACCELQ_LINE_BITS);
	err = accelq_load_start(ld, &desc->run, before, &call->run);
	if (err)
		return accelq_refuse(ld->why, err, "call %u: %s", i, ld->why->text);

	if (i + 1 < ld->prog->num_calls)
		ld->own_at[i + 1] = *ld->own;
	err = accelq_load_start(ld, &desc->save, NULL, &call->save);
	if (err)
		return accelq_refuse(ld->why, err, "call %u's save stub: %s", i, ld->why->text);
	return accelq_check_call(ld, i);
}

static int accelq_check_total(struct accelq_loader *ld, u64 us)
{
	if (us <= ACCELQ_MAX_PROGRAM_MS * USEC_PER_MSEC)
		return 0;
	return accelq_refuse(ld->why, -E2BIG,
			     "the model may take %llu ms or more, but the limit is %u ms",
			     div_u64(us, USEC_PER_MSEC), ACCELQ_MAX_PROGRAM_MS);
}

/* What a span takes longer than its calls counts too, so that no mix of them passes the limit. */
static int accelq_load_spans(struct accelq_loader *ld)
{
	u64 total_us = ld->before_us[ld->args->num_calls];
	unsigned int i;
	int err = 0;

	for (i = 0; i < ld->args->num_spans && !err; i++) {
		const struct accelq_span_desc *desc = &ld->spans[i];
		struct accelq_start *run = &ld->prog->spans[i].run;
		u32 end = desc->first_call + desc->num_calls;
		u32 calls_us = ld->before_us[end] - ld->before_us[desc->first_call];

		err = accelq_load_start(ld, &desc->run, &ld->own_at[desc->first_call], run);
		if (err)
			return accelq_refuse(ld->why, err, "span %u: %s", i, ld->why->text);

		/* The next call was judged by what the calls before it load. */
		if (!bitmap_subset(ld->own_at[end].bits, ld->own->bits, ACCELQ_LINE_BITS))
			ld->prog->parts = ACCELQ_ALL_PARTS;
		total_us += max(run->estimate_us, calls_us) - calls_us;
		err = accelq_check_total(ld, total_us);
	}
	return err;
}

static int accelq_load_code(struct accelq_loader *ld)
{
	struct accelq_program *prog = ld->prog;
	u64 total_us = 0;
	unsigned int i;
	int err;

	if (!ld->args->whole.size)
		return accelq_refuse(ld->why, -EINVAL, "the program's uncut code is empty");

	err = accelq_load_start(ld, &ld->args->whole, NULL, &prog->uncut.run);
	if (err)
		return accelq_refuse(ld->why, err, "the uncut code: %s", ld->why->text);
	err = accelq_check_total(ld, prog->uncut.run.estimate_us);
	if (err)
		return err;

	if (!ld->args->num_calls) {
		prog->calls[0] = prog->uncut;
		return accelq_check_call(ld, 0);
	}

	for (i = 0; i < prog->num_calls && !err; i++) {
		err = accelq_load_call(ld, i);
		total_us += prog->calls[i].run.estimate_us;
		ld->before_us[i + 1] = total_us;
		err = err ?: accelq_check_total(ld, total_us);
	}
	return err ?: accelq_load_spans(ld);
}

/* A scratch region is as large as the code uses it, not as it was declared. */
static int accelq_load_regions(struct accelq_loader *ld)
{
	struct accelq_program *prog = ld->prog;
	unsigned int i;
	int err;

	for (i = 0; i < ACCELQ_MAX_REGIONS; i++) {
		struct accelq_region *region = &prog->regions[i];

		if (!region->hi)
			continue;

		prog->used |= BIT(i);
		if (region->kind == ACCELQ_REGION_SCRATCH) {
			prog->scratch |= BIT(i);
			region->offset = prog->set_size;
			prog->set_size += ALIGN(region->hi, ACCELQ_ALIGN);
		} else if (region->kind == ACCELQ_REGION_CONST) {
			region->offset = prog->contents[i];
		} else {
			prog->bound |= BIT(i);
		}
		if (!prog->contents[i])
			continue;

		err = accelq_copy_in(accelq_mem_cpu(&prog->mem) + prog->contents[i],
				     ld->args->regions[i].data, region->size);
		if (err)
			return accelq_refuse(ld->why, err, "region %u: cannot read its contents",
					     i);
	}
	return 0;
}

static int accelq_load(struct accelq_loader *ld)
{
	int err;

	err = accelq_load_call_descs(ld) ?: accelq_load_span_descs(ld) ?: accelq_load_layout(ld);
	if (err)
		return err;

	ld->verifier = ld->adev->ops.verifier_create(ld->adev, ld->prog->regions);
	ld->own_at = kvcalloc(ld->args->num_calls + 1, sizeof(*ld->own_at), GFP_KERNEL_ACCOUNT);
	ld->own = kvmalloc(sizeof(*ld->own), GFP_KERNEL_ACCOUNT);
	if (!ld->verifier || !ld->own_at || !ld->own)
		return -ENOMEM;

	err = accelq_load_code(ld) ?: accelq_load_regions(ld);
	if (err)
		return err;

	accelq_mem_sync_for_device(&ld->prog->mem, 0, ld->prog->mem.size);
	ld->prog->demand.cut.user = ld->prog->user;
	ld->prog->demand.fallback_us = ld->prog->stubs ? ld->prog->uncut.run.estimate_us : 0;
	return accelq_admit_program(ld->adev, &ld->prog->demand, ld->why);
}

int accelq_program_load(struct accelq_client *client, const struct accelq_load_args *args,
			struct accelq_reason *why)
{
	struct accelq_loader ld = { .adev = client->adev, .args = args, .why = why };
	int err;

	if (!memchr(args->name, '\0', sizeof(args->name)))
		return accelq_refuse(why, -EINVAL, "the program's name does not end in a NUL");

	ld.prog = accelq_object_create(client, &accelq_program_type, sizeof(*ld.prog), why);
	if (IS_ERR(ld.prog))
		return PTR_ERR(ld.prog);

	strscpy(ld.prog->name, args->name, sizeof(ld.prog->name));
	make_printable(ld.prog->name);
	ld.prog->user =
		ld.adev->vendor_only ? ACCELQ_USER_ROOT : from_kuid(&init_user_ns, current_euid());
	ld.prog->cut = args->num_calls && !(args->flags & ACCELQ_LOAD_LAYERS);
	err = accelq_load(&ld);
	kvfree(ld.verifier);
	kvfree(ld.own);
	kvfree(ld.own_at);
	kvfree(ld.before_us);
	kvfree(ld.spans);
	kvfree(ld.calls);
	return accelq_object_finish(&ld.prog->obj, err);
}
