// SPDX-License-Identifier: MIT
/* accelq run --config: the sections of an INI file become patterns that match their models. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "tools/run/config.h"
#include "tools/workload/workload.h"

/* A list gives these characters a meaning that no backslash takes away. */
#define LIST_SYNTAX ",;=\n \t\r\"'"
#define WILDCARDS "*?[\\"
/* This stands for a value that a section does not set. */
#define UNSET UINT32_MAX

/* The models that one name stands for get these values. */
struct claim {
	const struct workload *workload;
	char *name;
	unsigned int values[SETTINGS];
};

struct claims {
	struct claim *items;
	size_t count;
};

static void add_claim(struct claims *claims, const struct workload *w, const char *name,
		      const struct accelq_reservation *reservation)
{
	const struct session *session = &w->session;
	struct claim claim = { .workload = w, .name = must_copy(name) };

	claim.values[SETTING_PRIORITY] = session->has_priority ? session->priority : UNSET;
	claim.values[SETTING_CORES] = session->has_cores ? session->cores : UNSET;
	claim.values[SETTING_CALL_US] = session->model_options.max_call_us ?: UNSET;
	claim.values[SETTING_PERIOD_US] = reservation->period_us ?: UNSET;
	claim.values[SETTING_DEADLINE_US] = reservation->deadline_us ?: UNSET;
	claim.values[SETTING_BUDGET_US] = reservation->budget_us ?: UNSET;

	for (const struct claim *c = claims->items; c < claims->items + claims->count; c++)
		if (!strcasecmp(c->name, name) &&
		    memcmp(c->values, claim.values, sizeof(c->values)))
			fail(EXIT_USAGE,
			     "[%s] and [%s] both run '%s', with different settings; choose one section with --name",
			     c->workload->name, w->name, name);
	claims->items = grow(claims->items, claims->count, sizeof(claim));
	claims->items[claims->count++] = claim;
}

/* A section goes by its file's name, unless it takes the file's DPU subgraphs one by one. */
static void add_claims(struct claims *claims, const struct workload *w, const struct board *board)
{
	bool whole = w->session.model_options.flags & ACCELQ_MODEL_GRAPH;
	struct model_file *file = whole ? NULL : workload_read_model(w);
	struct stage stages[MAX_STAGES];
	size_t count = workload_stages(w, file, board, stages);

	for (const struct stage *stage = stages; stage < stages + count; stage++)
		add_claim(claims, w,
			  file && file->n_dpus > 1 ? file->dpus[stage->subgraph].subgraph->name :
						     basename(w->session.path),
			  &stage->reservation);
	accelq_private_file_free(file);
}

static void print_pattern(FILE *list, const char *name)
{
	for (; *name; name++) {
		if (strchr(WILDCARDS, *name))
			fputc('\\', list);
		fputc(strchr(LIST_SYNTAX, *name) ? '?' : *name, list);
	}
}

static char *make_list(const struct claims *claims, enum setting setting)
{
	const char *separator = "";
	char *words = NULL;
	size_t size;
	FILE *list = open_memstream(&words, &size);

	if (!list)
		fail(EXIT_FAILURE, "out of memory");
	for (const struct claim *c = claims->items; c < claims->items + claims->count; c++) {
		unsigned int value = c->values[setting];

		if (value == UNSET)
			continue;
		fputs(separator, list);
		print_pattern(list, c->name);
		fprintf(list, "=%s",
			setting == SETTING_CORES && !value ? "all" : text("%u", value));
		separator = ",";
	}
	must_close(list, accelq_private_variable(setting));
	return words;
}

/* Marks the workloads that --name chooses, and returns whether it was given. */
static bool choose(const struct setup *setup, const struct arg *args, const char *path,
		   bool *chosen)
{
	bool any = false;

	for (const struct arg *arg = args; arg->key; arg++) {
		bool found = false;

		if (arg->key != OPT_NAME)
			continue;
		if (!path)
			fail(EXIT_USAGE, "--name chooses a section, so it needs --config FILE");
		for (size_t i = 0; i < setup->count; i++) {
			if (!strcasecmp(setup->workloads[i].name, arg->value)) {
				chosen[i] = true;
				found = true;
			}
		}
		if (!found)
			fail(EXIT_USAGE, "%s has no model called '%s'", path, arg->value);
		any = true;
	}
	return any;
}

void config_read(const struct arg *args, struct config *config)
{
	struct setup *setup = setup_create();
	bool chosen[MAX_WORKLOADS] = {}, any_chosen;
	struct claims claims = {};
	const char *path = NULL;

	for (const struct arg *arg = args; arg->key; arg++)
		if (arg->key == OPT_CONFIG)
			path = arg->value;
	if (path)
		setup_read(setup, path);
	setup_complete(setup);
	any_chosen = choose(setup, args, path, chosen);

	config->fifo = 0;
	for (size_t i = 0; i < setup->count; i++) {
		if (chosen[i])
			config->fifo = MAX(config->fifo, setup->workloads[i].fifo);
		if (chosen[i] || !any_chosen)
			add_claims(&claims, &setup->workloads[i], &setup->board);
	}
	for (int s = 0; s < SETTINGS; s++)
		config->lists[s] = make_list(&claims, s);

	for (size_t i = 0; i < claims.count; i++)
		free(claims.items[i].name);
	free(claims.items);
}
