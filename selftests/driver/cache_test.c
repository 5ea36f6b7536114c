// SPDX-License-Identifier: GPL-2.0-only
/*
 * Behind the cache of selftests/mock/modules/cache.c, where data crosses between the CPU and the
 * DPU only if it is synced. Each test then loses the sync that it is about, and must see the
 * damage.
 */
#include <linux/dma-buf.h>
#include <sys/ioctl.h>

#include "selftests/harness/rig/machine_fixtures.h"

#define DEAF "/sys/module/accelq_test_cache/parameters/deaf"
#define KPROBES "/sys/kernel/debug/kprobes"

FIXTURE(cached)
{
	char unused; /* the state is in the rig */
};

static void lose_syncs(bool lose)
{
	raw_must(machine_write(DEAF, "%d", lose));
}

FIXTURE_SETUP(cached)
{
	const char *why = machine_open(ACCELQ_DOOR_IOCTL);

	if (why)
		SKIP(return, "%s", why);
	if (access(KPROBES, F_OK))
		SKIP(return, "the kernel has no kprobes");
	ASSERT_TRUE(machine_run("modprobe", "accelq_test_cache"));

	/* The driver syncs its own code as it probes. */
	ASSERT_EQ(0, machine_unbind());
	board_set(rig->board, MOCK_CTL_CACHE, 1);
	ASSERT_EQ(0, machine_bind());
}

FIXTURE_TEARDOWN_PARENT(cached)
{
	machine_write(DEAF, "0");
	EXPECT_TRUE(machine_close());
}

static struct raw_job *copier(void)
{
	return hand_job(hand_copier(HAND_INPUT), NORMAL);
}

static bool copies(struct raw_job *job)
{
	return !raw_must(raw_wait(job)) && raw_filled(job->output, job->input->data[0]);
}

TEST_F(cached, driver_finds_that_the_banks_survive)
{
	struct accelq_info_args info;

	raw_queue(raw_open(), URGENT, 0);
	ASSERT_EQ(0, raw_ioctl(raw_open(), ACCELQ_IOCTL_INFO, &info));
	EXPECT_TRUE(info.flags & ACCELQ_INFO_STUBS);
}

TEST_F(cached, input)
{
	for (int lose = 0; lose < 2; lose++) {
		struct raw_job *job = copier();

		lose_syncs(lose);
		ASSERT_EQ(0, raw_submit(job));
		lose_syncs(false);
		EXPECT_EQ(!lose, copies(job));
	}
}

TEST_F(cached, output)
{
	for (int lose = 0; lose < 2; lose++) {
		struct raw_job *job = copier();

		ASSERT_EQ(0, raw_submit(job));
		lose_syncs(lose);
		EXPECT_EQ(!lose, copies(job));
	}
}

static void sync_fd(const struct raw_buffer *buffer, uint64_t flags)
{
	raw_must(ioctl(buffer->fd, DMA_BUF_IOCTL_SYNC, &(struct dma_buf_sync){ flags }));
}

TEST_F(cached, dma_buf_sync_ioctl)
{
	struct raw_job *job = copier();

	job->desc.sync_regions = 0;
	sync_fd(job->input, DMA_BUF_SYNC_END | DMA_BUF_SYNC_WRITE);
	ASSERT_EQ(0, raw_submit(job));
	ASSERT_TRUE(EVENTUALLY(raw_ended(job)));
	EXPECT_FALSE(raw_filled(job->output, job->input->data[0]));
	sync_fd(job->output, DMA_BUF_SYNC_START | DMA_BUF_SYNC_READ);
	EXPECT_TRUE(raw_filled(job->output, job->input->data[0]));
}

static void start_afresh(void)
{
	raw_close_all();
	if (!EVENTUALLY(machine_cma_used() <= 0))
		rig_die("memory was not freed");
}

/* Each round's buffers lie where the last round's did, so its input lies on the one before. */
TEST_F(cached, zeroing)
{
	for (int lose = 0; lose < 2; lose++) {
		struct raw_file *file;
		struct raw_job *job;
		uint32_t program;

		ASSERT_EQ(0, raw_run(copier()));
		start_afresh();
		file = raw_open();
		program = raw_must(hand_load(file, hand_copier(HAND_INPUT)));
		lose_syncs(lose);
		job = hand_bind(file, program, raw_queue(file, NORMAL, 1), HAND_BYTES);
		lose_syncs(false);
		job->desc.sync_regions = 0;
		ASSERT_EQ(0, raw_run(job));
		EXPECT_EQ(!lose, raw_filled(job->output, 0));
		start_afresh();
	}
}

/* Without its sync, a program runs as the one that was at its address before. */
TEST_F(cached, code_and_constants)
{
	for (int round = 0; round < 3; round++) {
		struct hand_program *program = hand_copier(HAND_CONST);
		struct raw_file *file = raw_open();
		bool lose = round == 2;
		struct raw_job *job;
		uint32_t loaded;

		memset(program->constants, round + 1, HAND_BYTES);
		lose_syncs(lose);
		loaded = raw_must(hand_load(file, program));
		lose_syncs(false);
		job = hand_bind(file, loaded, raw_queue(file, NORMAL, 1), HAND_BYTES);
		ASSERT_EQ(0, raw_run(job));
		EXPECT_EQ(!lose, raw_filled(job->output, round + 1));
		start_afresh();
	}
}

/* The second run is another matter to the library: by then the CPU has touched the outputs. */
static bool library_runs_twice(const struct rig_net *net, enum accelq_door door)
{
	const struct netgen_subgraph *reference = net->model->subgraphs;
	struct accelq_device_options options = { .door = door };
	struct accelq_device *device;
	struct accelq_model *model;
	struct accelq_job *job;
	bool right;

	if (accelq_open(&options, &device) || accelq_model_load(device, net->path, NULL, &model) ||
	    accelq_job_create(model, NULL, &job))
		rig_die("%s", accelq_error());
	for (unsigned int i = 0; i < reference->nr_inputs; i++)
		raw_must(accelq_tensor_write(accelq_job_input(job, i), reference->inputs[i].data,
					     reference->inputs[i].size));
	right = !accelq_job_run(job) && outputs_match(job, reference);
	fill_tensors(job, reference);
	right = right && !accelq_job_run(job) && outputs_match(job, reference);
	accelq_job_free(job);
	accelq_model_free(model);
	accelq_close(device);
	return right;
}

TEST_F(cached, library_syncs_the_tensors_that_the_cpu_touches)
{
	for (int old = 0; old < 2; old++) {
		struct rig_net net;

		rig_generate(&net, (struct netgen_config){ .duration_us = 40,
							   .channels = 8,
							   .inputs = 2,
							   .outputs = 2,
							   .old_layout = old });
		EXPECT_TRUE(library_runs_twice(&net, ACCELQ_DOOR_URING));
		EXPECT_TRUE(library_runs_twice(&net, ACCELQ_DOOR_IOCTL));
	}
}

TEST_HARNESS_MAIN
