// SPDX-License-Identifier: MIT
#include <err.h>

#include "isa/chain.h"
#include "selftests/harness/lib/stream.h"

static void must(const char *why)
{
	if (why)
		errx(1, "stream: %s", why);
}

static unsigned int engine_token(const struct stream *s, size_t at)
{
	return dpu_own_token(&s->target, s->code[at]);
}

void stream_init(struct stream *s, uint64_t fingerprint)
{
	must(dpu_target_init(&s->target, fingerprint));
	s->words = 0;
	s->last = 0;
}

void stream_raw(struct stream *s, const struct dpu_insn *insn)
{
	unsigned int words;

	if (s->words + DPU_MAX_INSN_WORDS > STREAM_WORDS)
		must("too long");
	must(dpu_encode(&s->target, insn, s->code + s->words, &words));
	s->last = s->words;
	s->words += words;
}

void stream_put(struct stream *s, const struct dpu_insn *insn)
{
	stream_raw(s, insn);
	s->code[s->last] |= dpu_with_tokens(0, engine_token(s, s->last), engine_token(s, s->last));
}

void stream_then(struct stream *s, const struct dpu_insn *insn)
{
	size_t before = s->last;

	stream_put(s, insn);
	dpu_wait_for(&s->target, &s->code[s->last], &s->code[before]);
}

void stream_end(struct stream *s)
{
	if (s->words && engine_token(s, s->last) != TOKEN(SAVE))
		stream_then(s, INSN(SAVE));
	stream_put(s, INSN(END));
}
