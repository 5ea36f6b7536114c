// SPDX-License-Identifier: GPL-2.0-only
/* The device goes away under its clients: unbinding, removing its overlay, and rmmod. */
#include <fcntl.h>
#include <limits.h>
#include <sys/klog.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "selftests/harness/rig/machine_fixtures.h"

#define WORKERS 3
#define ROUNDS 3
#define OVERLAY "accelq_test_overlay"
#define OVERLAY_DEVICE "a0010000.overlay-dpu"
#define SYSLOG_ACTION_READ_ALL 3
#define TRACING "/sys/kernel/tracing"
#define DMA_TRACE TRACING "/instances/dma"

static pid_t unbind_in_a_child(void)
{
	pid_t pid = machine_fork();

	if (!pid)
		_exit(!!machine_unbind());
	return pid;
}

TEST_F(doors, unbinding_fails_each_job_and_waits_for_the_hardware)
{
	struct raw_job *urgent = hand_job(hand_copier(HAND_INPUT), URGENT);
	struct raw_job *preempted = hand_job(hand_copier(HAND_INPUT), NORMAL);
	struct raw_job *waiting = hand_job(hand_copier(HAND_INPUT), NORMAL);
	pid_t pid;

	/* With this queue open the urgent job is cut, and so has a call left. */
	raw_queue(urgent->file, CRITICAL, 1);
	machine_hold();
	ASSERT_EQ(0, raw_submit(preempted) ?: raw_submit(waiting) ?: raw_submit(urgent));
	ASSERT_EQ(0, board_step(rig->board, 0, NULL) ?: board_step(rig->board, 0, NULL));
	ASSERT_EQ(0, board_wait_busy(rig->board, 0, NULL));

	pid = unbind_in_a_child();
	EXPECT_EQ(-ENODEV, raw_wait(preempted));
	EXPECT_EQ(-ENODEV, raw_wait(waiting));
	usleep(100000);
	EXPECT_FALSE(raw_ended(urgent));
	ASSERT_FALSE(machine_exited(pid, NULL));

	board_hold(rig->board, 0);
	EXPECT_EQ(-ENODEV, raw_wait(urgent));
	EXPECT_TRUE(machine_child_succeeds(pid));
	ASSERT_EQ(0, machine_bind());
}

TEST_F(once, unbinding_outlasts_a_hang)
{
	struct raw_job *job = hand_job(hand_copier(HAND_INPUT), NORMAL);

	board_inject_hang(rig->board, 0, 0);
	ASSERT_EQ(0, raw_submit(job));
	ASSERT_EQ(0, machine_unbind());
	EXPECT_EQ(-ETIMEDOUT, raw_wait(job));
	if (board_get(rig->board, MOCK_CTL_CAN_RESET))
		ASSERT_EQ(0, machine_bind());
}

TEST_F_TIMEOUT(doors, open_file_outlives_the_device, LONG_TEST_S)
{
	struct raw_job *job = hand_job(hand_copier(HAND_INPUT), NORMAL), *fresh;
	struct raw_file *file = job->file;
	uint32_t output = job->output->handle;

	ASSERT_EQ(0, raw_submit(job));
	ASSERT_TRUE(hand_copied(job));
	ASSERT_EQ(0, machine_unbind());
	EXPECT_EQ(-1, open(RIG_DEVICE, O_RDWR | O_CLOEXEC));

	/* A new device does not revive the file. */
	ASSERT_EQ(0, machine_bind());
	EXPECT_EQ(-ENODEV, RAW_IOCTL(file, INFO, info, 0));
	EXPECT_TRUE(raw_refused(RAW_CREATE(file, ALLOC, alloc, .size = 1), ENODEV, "is gone"));
	EXPECT_EQ(-ENODEV, RAW_CREATE(file, ATTACH, attach, .fd = job->input->fd));
	EXPECT_EQ(-ENODEV, hand_load(file, hand_copier(HAND_INPUT)));
	EXPECT_EQ(-ENODEV, RAW_CREATE(file, QUEUE, queue, .priority = NORMAL));
	EXPECT_EQ(-ENODEV, RAW_CREATE(file, RESERVE, reserve, .queue = job->desc.queue));
	EXPECT_EQ(-ENODEV, RAW_CREATE(file, BIND, bind, .program = 0));
	EXPECT_EQ(-ENODEV, RAW_IOCTL(file, EXPORT, handle, .handle = output));
	EXPECT_EQ(-ENODEV, raw_run(job));

	EXPECT_EQ(0, RAW_IOCTL(file, SYNC, sync, output, ACCELQ_SYNC_FOR_CPU, 0, HAND_BYTES));
	EXPECT_EQ(0, RAW_IOCTL(file, CANCEL, handle, .handle = job->desc.binding));
	EXPECT_EQ(0, RAW_IOCTL(file, DESTROY, handle, .handle = output));
	EXPECT_TRUE(raw_filled(job->output, job->input->data[0]));

	fresh = hand_job(hand_copier(HAND_INPUT), NORMAL);
	EXPECT_GT(RAW_CREATE(fresh->file, ATTACH, attach, .fd = job->output->fd), 0);
	ASSERT_EQ(0, raw_submit(fresh));
	EXPECT_TRUE(hand_copied(fresh));
}

/* Linux takes a device's DMA configuration away when it unbinds the driver. */
TEST_F_TIMEOUT(once, no_dma_call_names_the_unbound_device, LONG_TEST_S)
{
	struct raw_job *job = hand_job(hand_copier(HAND_INPUT), NORMAL);
	char path[PATH_MAX], name[NAME_MAX], line[256];
	int calls = 0;
	FILE *trace;

	if (access(TRACING "/events/dma", F_OK))
		SKIP(return, "needs the trace events of the DMA API");
	ASSERT_NE(NULL, realpath(RIG_SYSFS "/device", path));
	snprintf(name, sizeof(name), " %s ", basename(path));
	ASSERT_EQ(0, machine_unbind());

	ASSERT_EQ(0, mkdir(DMA_TRACE, 0700));
	EXPECT_EQ(0, machine_write(DMA_TRACE "/events/dma/enable", "1"));
	EXPECT_EQ(0, RAW_IOCTL(job->file, SYNC, sync, job->output->handle, ACCELQ_SYNC_FOR_CPU, 0,
			       HAND_BYTES));
	raw_close_all();
	trace = fopen(DMA_TRACE "/trace", "re");
	while (fgets(line, sizeof(line), trace)) {
		calls += !!strstr(line, "dma_sync_single_for_cpu:");
		EXPECT_EQ(NULL, strstr(line, name));
	}
	fclose(trace);
	EXPECT_GT(calls, 0);
	EXPECT_EQ(0, rmdir(DMA_TRACE));
	ASSERT_EQ(0, machine_bind());
}

/* Counts of the right results, and of the times that the device went. */
struct worker {
	unsigned int results, losses;
};

static int work_until_it_fails(struct worker *worker, struct accelq_job *job,
			       const struct netgen_subgraph *reference)
{
	for (;;) {
		int status;

		fill_tensors(job, reference);
		status = accelq_job_run(job);
		if (status)
			return status;
		if (!outputs_match(job, reference))
			rig_die("a job succeeded with wrong outputs");
		__atomic_add_fetch(&worker->results, 1, __ATOMIC_SEQ_CST);
	}
}

__attribute__((noreturn)) static void work(struct worker *worker, enum net net,
					   unsigned int priority)
{
	struct accelq_model_options cut = { .max_call_us = 25 };
	struct accelq_device_options door = { .door = rig->door };

	for (;; usleep(50000)) {
		struct accelq_queue *queue = NULL;
		struct accelq_model *model = NULL;
		struct accelq_job *job = NULL;
		struct accelq_device *device;
		int status;

		if (accelq_open(&door, &device))
			continue;
		status = accelq_queue_create(device, priority, 0, &queue)		      ?:
				 accelq_model_load(device, rig->nets[net].path, &cut, &model) ?:
				 accelq_job_create(model, queue, &job)			      ?:
				 work_until_it_fails(worker, job, rig->nets[net].model->subgraphs);
		if (status != -ENODEV)
			rig_die("a worker got %d: %s", status, accelq_error());
		accelq_job_free(job);
		accelq_model_free(model);
		accelq_queue_free(queue);
		accelq_close(device);
		__atomic_store_n(&worker->results, 0, __ATOMIC_SEQ_CST);
		__atomic_add_fetch(&worker->losses, 1, __ATOMIC_SEQ_CST);
	}
}

static struct worker *start_workers(void)
{
	struct worker *workers = rig_alloc(WORKERS * sizeof(*workers));

	for (int i = 0; i < WORKERS; i++) {
		if (!machine_fork())
			work(&workers[i], i, i ? NORMAL : URGENT);
	}
	return workers;
}

/* Whether each worker has lost the device @losses times, and has had @results since. */
static bool workers_reach(struct worker *workers, unsigned int losses, unsigned int results)
{
	for (struct worker *w = workers; w < workers + WORKERS; w++) {
		if (!EVENTUALLY(__atomic_load_n(&w->losses, __ATOMIC_SEQ_CST) == losses &&
				__atomic_load_n(&w->results, __ATOMIC_SEQ_CST) >= results))
			return rig_fail("a worker is at %u losses and %u results", w->losses,
					w->results);
	}
	return true;
}

TEST_F_TIMEOUT(doors, unbind_and_rebind_under_load, LONG_TEST_S)
{
	struct worker *workers = start_workers();

	for (unsigned int round = 0; round < ROUNDS; round++) {
		ASSERT_TRUE(workers_reach(workers, round, 3));
		ASSERT_EQ(0, machine_unbind());
		EXPECT_EQ(0, board_get(rig->board, MOCK_CTL_BUSY));
		ASSERT_TRUE(workers_reach(workers, round + 1, 0));
		ASSERT_EQ(0, machine_bind());
	}
}

static bool log_has(const char *text)
{
	static char log[MIB];

	log[raw_must(klogctl(SYSLOG_ACTION_READ_ALL, log, sizeof(log) - 1))] = '\0';
	return strstr(log, text);
}

TEST_F(once, device_behind_an_iommu_is_refused)
{
	char path[PATH_MAX], option[PATH_MAX];
	int status;

	if (access("/sys/kernel/iommu_groups", F_OK))
		SKIP(return, "this kernel has no support for IOMMUs");
	ASSERT_NE(NULL, realpath(RIG_SYSFS "/device", path));
	snprintf(option, sizeof(option), "device=%s", strrchr(path, '/') + 1);
	ASSERT_EQ(0, machine_unbind());
	ASSERT_TRUE(machine_run_with("modprobe", "accelq_test_iommu", option));
	status = machine_bind();
	EXPECT_EQ(-EINVAL, status);
	EXPECT_TRUE(log_has("an IOMMU is not supported"));
	if (!status)
		machine_unbind();
	ASSERT_TRUE(machine_run("rmmod", "accelq_test_iommu"));
	EXPECT_EQ(0, machine_bind());
}

static bool has_overlays(void)
{
	return board_get(rig->board, MOCK_CTL_VITIS) && !access("/sys/kernel/debug/kmemleak", F_OK);
}

TEST_F_TIMEOUT(doors, overlay_is_removed_under_load, LONG_TEST_S)
{
	struct worker *workers = NULL;

	if (!has_overlays())
		SKIP(return, "needs the Vitis flow and the debug kernel");
	ASSERT_EQ(0, machine_unbind());
	for (unsigned int round = 0; round < 2; round++) {
		struct raw_job *job;

		ASSERT_TRUE(machine_run("modprobe", OVERLAY));
		workers = workers ?: start_workers();
		job = hand_job(hand_copier(HAND_INPUT), NORMAL);
		ASSERT_TRUE(workers_reach(workers, round, 3));
		ASSERT_EQ(0, syscall(SYS_delete_module, OVERLAY, 0));
		EXPECT_EQ(0, board_get(rig->board, MOCK_CTL_BUSY));
		ASSERT_TRUE(workers_reach(workers, round + 1, 0));
		EXPECT_EQ(-ENODEV, raw_run(job));
		raw_close_all();
	}
	ASSERT_EQ(0, machine_bind());
	EXPECT_FALSE(log_has("OF: ERROR"));
}

TEST_F_TIMEOUT(once, overlay_is_removed_after_an_unbind, LONG_TEST_S)
{
	if (!has_overlays())
		SKIP(return, "needs the Vitis flow and the debug kernel");
	ASSERT_EQ(0, machine_unbind());
	ASSERT_TRUE(machine_run("modprobe", OVERLAY));
	raw_open();
	ASSERT_EQ(0, machine_write("/sys/bus/platform/drivers/accelq/unbind", OVERLAY_DEVICE));
	ASSERT_EQ(0, syscall(SYS_delete_module, OVERLAY, 0));
	raw_close_all();
	ASSERT_EQ(0, machine_bind());
	EXPECT_FALSE(log_has("OF: ERROR"));
}

static bool module_unloads(void)
{
	return !syscall(SYS_delete_module, "accelq", O_NONBLOCK);
}

TEST_F(doors, rmmod_waits_for_files_buffers_and_starts)
{
	struct raw_job *job = hand_job(hand_copier(HAND_INPUT), NORMAL);
	int buffer = dup(job->output->fd);
	pid_t pid;

	EXPECT_FALSE(module_unloads());
	machine_hold();
	ASSERT_EQ(0, raw_submit(job));
	raw_close_all();
	EXPECT_FALSE(module_unloads());
	close(buffer);

	pid = machine_fork();
	if (!pid)
		_exit(!EVENTUALLY(module_unloads()));
	usleep(100000);
	ASSERT_FALSE(machine_exited(pid, NULL));
	board_hold(rig->board, 0);
	EXPECT_TRUE(machine_child_succeeds(pid));

	ASSERT_TRUE(machine_run("modprobe", "accelq"));
	job = hand_job(hand_copier(HAND_INPUT), NORMAL);
	ASSERT_EQ(0, raw_submit(job));
	EXPECT_TRUE(hand_copied(job));
}

TEST_HARNESS_MAIN
