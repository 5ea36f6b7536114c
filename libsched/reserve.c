// SPDX-License-Identifier: MIT
/* This file fills in the defaults of a reservation. Its budget is measured on the device. */
#include "common/admission.h"
#include "libsched/base/error.h"
#include "libsched/core/queue.h"
#include "libsched/core/run.h"
#include "libsched/reserve.h"

/* The DPU's time does not depend on its input, so the run's tensors stay zero. */
static int measure(const struct program *program, struct accelq_queue *queue, uint64_t *budget_us)
{
	static const atomic_bool busy;
	struct run *run;
	int err = run_create(program, queue, &busy, &run);

	if (err)
		return err;

	err = run_prepare(run, &(struct run_options){});
	if (!err) {
		runs_submit(&run, 1, true);
		err = run_finish(run);
	}
	*budget_us +=
		accelq_default_budget_us(run_stats(run)->run_ns / 1000, program_num_calls(program));
	run_free(run);
	return err;
}

/*
 * At the highest priority nothing starves the runs, and they delay no more than reserved ones will.
 */
static int default_budget(const struct program *const *programs, size_t num_programs,
			  unsigned int cores, uint32_t *budget_us)
{
	uint64_t us = (num_programs - 1) * ACCELQ_STAGE_US;
	struct accelq_queue *queue;
	int err = accelq_queue_create(program_device(programs[0]), ACCELQ_PRIORITY_CRITICAL, cores,
				      &queue);

	if (err == -EPERM)
		return error_set(err,
				 "a reservation needs CAP_SYS_NICE or a non-zero RLIMIT_RTPRIO");
	if (err)
		return err;

	for (size_t i = 0; i < num_programs && !err; i++)
		err = measure(programs[i], queue, &us);
	accelq_queue_free(queue);
	*budget_us = us < UINT32_MAX ? us : UINT32_MAX;
	return err ? error_set(err, "cannot measure the model to choose its budget: %s",
			       error_get()) :
		     0;
}

int reserve_queue(const struct program *const *programs, size_t num_programs,
		  const struct accelq_model_info *info, struct accelq_reservation reservation,
		  struct accelq_queue **queue)
{
	int err = 0;

	if (!reservation.period_us)
		return error_set(-EINVAL, "a reservation needs a period");

	reservation.deadline_us = reservation.deadline_us ?: reservation.period_us;
	if (!reservation.budget_us)
		err = default_budget(programs, num_programs, info->cores, &reservation.budget_us);
	if (err)
		return err;

	err = queue_create_reserved(programs, num_programs, info->priority, info->cores,
				    &reservation, queue);
	if (err == -EBUSY)
		return error_set(err, "cannot reserve %u us in every %u us: %s",
				 reservation.budget_us, reservation.period_us, error_get());
	return err;
}
