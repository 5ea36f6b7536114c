// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdlib.h>

#include "libsched/command.h"
#include "tools/cli.h"

static const struct argp_option option_table[] = {
	OPTION("subgraph", OPT_SUBGRAPH, "N",
	       "Run only this DPU subgraph, counted from 0, instead of the whole graph."),
	OPTION_DEFAULT(
		"priority", OPT_PRIORITY, "P",
		"Run at this priority, from 0 to 255. Jobs at 254 and 255 preempt those of a lower priority.",
		"128"),
	OPTION_DEFAULT(
		"max-call-us", OPT_MAX_CALL_US, "N",
		"Cut the model into calls of at most about N microseconds. It can be preempted only between two calls.",
		"250"),
	OPTION_DEFAULT("cores", OPT_CORES, "MASK",
		       "Run only on the DPU cores in this mask, where bit 0 stands for core 0.",
		       "all"),
	OPTION_DEFAULT("device", OPT_DEVICE, "PATH", "Use this device.", "/dev/accelq0"),
	OPTION_DEFAULT("door", OPT_DOOR, "NAME",
		       "Submit jobs through this kernel interface, which is io_uring or ioctl.",
		       "io_uring, if the kernel has it"),
	{},
};

static const struct argp syntax = { .options = option_table, .parser = collect_arg };

const struct argp_child session_children[] = { { .argp = &syntax }, {} };

bool session_option(struct session *session, const struct arg *arg)
{
	if (arg->key == OPT_SUBGRAPH) {
		session->model_options.subgraph = parse_number(arg, 0, 65535);
		session->model_options.flags &= ~ACCELQ_MODEL_GRAPH;
	} else if (arg->key == OPT_PRIORITY) {
		session->priority = parse_number(arg, 0, 255);
		session->has_priority = true;
	} else if (arg->key == OPT_MAX_CALL_US) {
		session->model_options.max_call_us = parse_number(arg, 1, 10000000);
	} else if (arg->key == OPT_CORES) {
		session->cores = parse_cores(arg);
		session->has_cores = true;
	} else if (arg->key == OPT_DEVICE) {
		session->device_options.path = must_copy(arg->value);
	} else if (arg->key == OPT_DOOR) {
		session->device_options.door = parse_choice(arg, "io_uring, ioctl") ?
						       ACCELQ_DOOR_IOCTL :
						       ACCELQ_DOOR_URING;
	} else {
		return false;
	}
	return true;
}

/* With no option and no reservation, the job's queue is the model's own. */
static void open_queue(struct session *session)
{
	const struct accelq_model_info *info = accelq_model_info(session->model);

	session->priority = info->priority;
	session->cores = info->cores;
	if (info->reservation.period_us)
		must(accelq_queue_reserve(session->model, &info->reservation, &session->queue));
	else if (session->has_priority || session->has_cores)
		must(accelq_queue_create(session->device, session->priority, session->cores,
					 &session->queue));
}

/* A reserved queue has its model's priority and cores, which only the environment can set. */
static void override_defaults(const struct session *session)
{
	if (session->has_priority)
		must_set_variable(accelq_private_variable(SETTING_PRIORITY),
				  text("%u", session->priority));
	if (session->has_cores)
		must_set_variable(accelq_private_variable(SETTING_CORES),
				  session->cores ? text("%u", session->cores) : "all");
}

void session_open(struct session *session)
{
	int err;

	override_defaults(session);
	must(accelq_open(&session->device_options, &session->device));
	err = accelq_model_load(session->device, session->path, &session->model_options,
				&session->model);
	if (err == -ENOSYS)
		fail(EXIT_FAILURE,
		     "%s; use --subgraph N to run a single DPU subgraph, which needs no custom operator",
		     accelq_error());
	must(err);
	open_queue(session);
}

void session_close(struct session *session)
{
	accelq_queue_free(session->queue);
	accelq_model_free(session->model);
	accelq_close(session->device);
}
