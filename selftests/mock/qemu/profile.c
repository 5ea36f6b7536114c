// SPDX-License-Identifier: GPL-2.0-only
/* Samples the first CPU's program counter from outside, so the guest does not notice. */
#include "selftests/mock/qemu/dpu.h"

#include "hw/core/cpu.h"
#include "qemu/error-report.h"

static QEMUTimer *timer;
static GHashTable *hits; /* by address */
static uint64_t period_ns;
static unsigned int profiles;

static void sample(void *unused)
{
	gpointer address = GSIZE_TO_POINTER(first_cpu->cc->get_pc(first_cpu));
	gsize count = GPOINTER_TO_SIZE(g_hash_table_lookup(hits, address));

	if (!first_cpu->halted)
		g_hash_table_insert(hits, address, GSIZE_TO_POINTER(count + 1));
	timer_mod_ns(timer, (int64_t)(dpu_now() + period_ns));
}

static void print_hits(gpointer address, gpointer count, gpointer unused)
{
	error_printf("profile %u %016zx %" PRIu64 "\n", profiles, GPOINTER_TO_SIZE(address),
		     GPOINTER_TO_SIZE(count) * period_ns);
}

void profile_set_period(uint64_t ns)
{
	if (timer) {
		g_hash_table_foreach(hits, print_hits, NULL);
		g_hash_table_destroy(hits);
		timer_free(timer);
		timer = NULL;
		profiles++;
	}
	period_ns = ns;
	if (ns) {
		hits = g_hash_table_new(NULL, NULL);
		timer = timer_new_ns(QEMU_CLOCK_VIRTUAL, sample, NULL);
		timer_mod_ns(timer, (int64_t)(dpu_now() + ns));
	}
}
