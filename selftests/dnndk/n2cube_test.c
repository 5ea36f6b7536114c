// SPDX-License-Identifier: GPL-2.0-only
/* These test libn2cube on generated kernels. They need two cores, and "accelq run". */
#include <accelq.h>
#include <dnndk/dnndk.h>
#include <err.h>
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>

#include "kselftest_harness.h"
#include "selftests/harness/lib/board.h"
#include "selftests/harness/netgen/dnndk.h"

#define ZCU102 0x01000000f6014407
#define IN "Layer0"
#define OUT "Concat"
#define MAX_ELEMENTS (1 << 18)

/* A child makes the call, and must end as N2Cube ends a program. */
#define EXPECT_EXIT(call, text)                                \
	do {                                                   \
		int pipe_fd = fork_with_pipe();                \
		if (pipe_fd < 0) {                             \
			(void)(call);                          \
			_exit(0);                              \
		}                                              \
		EXPECT_STREQ(text, last_words(pipe_fd, text)); \
	} while (0)

/* Kernel net_0 is plain, net_1 has target 1.4.0 and debug mode, and net_2 has split I/O. */
enum {
	PLAIN,
	DEBUG,
	SPLIT,
	KERNELS
};

static struct netgen_model *nets[KERNELS];
static int8_t bytes[MAX_ELEMENTS];
static float floats[MAX_ELEMENTS];

static void write_library(void)
{
	static const char *const names[] = { "net_0", "net_1", "net_2" };
	struct netgen_kernel kernels[KERNELS];
	size_t size;
	FILE *file;
	void *elf;

	for (int i = 0; i < KERNELS; i++) {
		const struct netgen_config config = { .seed = i,
						      .fingerprint = ZCU102,
						      .duration_us = i == DEBUG ? 60 : 10,
						      .channels = 4,
						      .outputs = 2,
						      .old_layout = i != SPLIT,
						      .layer_code = i == DEBUG };

		if (netgen_generate(&config, &nets[i]))
			errx(1, "cannot generate a network");
		netgen_kernel_make(&kernels[i], names[i], nets[i], NETGEN_ABI_2_1,
				   i == DEBUG ? 0x140 : 0x141);
	}
	elf = netgen_elf(kernels, KERNELS, false, &size);
	file = fopen("libdpumodelnet.so", "w");
	if (!file || fwrite(elf, size, 1, file) != 1 || fclose(file))
		err(1, "libdpumodelnet.so");
	free(elf);
}

/* Returns -1 in the child, whose errors the parent can read from the result. */
static int fork_with_pipe(void)
{
	int fds[2];

	fflush(NULL);
	if (pipe(fds))
		err(1, "pipe");
	if (!fork()) {
		dup2(fds[1], STDERR_FILENO);
		return -1;
	}
	close(fds[1]);
	return fds[0];
}

/* Returns @text if the child ended properly with that in its message, and else what it said. */
static const char *last_words(int fd, const char *text)
{
	static char said[2048];
	ssize_t length;
	int status;

	wait(&status);
	length = read(fd, said, sizeof(said) - 1);
	close(fd);
	said[length > 0 ? length : 0] = '\0';
	if (status == 255 << 8 && !strncmp(said, "[DNNDK] ", 8) && strstr(said, text))
		return text;
	return said;
}

static const struct netgen_tensor *input_of(int net)
{
	return nets[net]->subgraphs->inputs;
}

static DPUTask *fed_task(DPUKernel *kernel, int net)
{
	DPUTask *task = dpuCreateTask(kernel, T_MODE_NORMAL);

	dpuSetInputTensorInHWCInt8(task, IN, input_of(net)->data, input_of(net)->size, 0);
	return task;
}

/* Tells whether the outputs are the reference's, and wipes them for the next run. */
static bool right(DPUTask *task, int net)
{
	bool same = true;

	for (int k = 0; k < 2; k++) {
		const struct netgen_tensor *want = &nets[net]->subgraphs->outputs[k];
		int8_t *address = dpuGetOutputTensorAddress(task, OUT, k);

		same &= !memcmp(address, want->data, want->size);
		memset(address, 0x55, want->size);
	}
	return same;
}

/* Returns where element @i of the layout CHW lies in a tensor. */
static size_t from_chw(const struct netgen_tensor *t, size_t i)
{
	size_t pixels = t->height * t->width;

	return i % pixels * t->channels + i / pixels;
}

FIXTURE(n2cube)
{
	DPUKernel *kernel;
	DPUTask *task;
	struct board *board;
};

FIXTURE_SETUP(n2cube)
{
	self->board = board_open();
	if (!self->board)
		SKIP(return, "the kernels are for the emulated board");
	board_strict_priority(true);
	ASSERT_EQ(0, dpuOpen());
	self->kernel = dpuLoadKernel("net_0");
	self->task = fed_task(self->kernel, PLAIN);
}

FIXTURE_TEARDOWN(n2cube)
{
	if (self->board)
		board_strict_priority(false);
	board_close(self->board);
}

TEST_F(n2cube, describes_and_converts_tensors)
{
	const struct netgen_tensor *in = input_of(PLAIN),
				   *out = &nets[PLAIN]->subgraphs->outputs[1];
	DPUTask *task = self->task;
	int8_t *address = dpuGetInputTensorAddress(task, "LAYER0", 0);
	float scale = dpuGetInputTensorScale(task, IN, 0);
	int wrong = 0;

	EXPECT_EQ(1, dpuGetInputTensorCnt(task, IN));
	EXPECT_EQ(2, dpuGetOutputTensorCnt(task, OUT));
	EXPECT_EQ((int)in->height, dpuGetInputTensorHeight(task, IN, 0));
	EXPECT_EQ((int)out->width, dpuGetOutputTensorWidth(task, OUT, 1));
	EXPECT_EQ((int)out->channels, dpuGetOutputTensorChannel(task, OUT, 1));
	EXPECT_EQ(dpuGetOutputTensor(task, OUT, 1), dpuGetBoundaryIOTensor(task, "out1:0"));
	EXPECT_TRUE(scale == ldexpf(1, in->fix_point));

	/* Rounding to the nearest would change every element that is not 0. */
	ASSERT_LT(in->size + out->size, MAX_ELEMENTS);
	for (size_t i = 0; i < in->size; i++) {
		bytes[i] = in->data[from_chw(in, i)];
		floats[i] = (bytes[i] + (bytes[i] < 0 ? -0.75f : 0.75f)) / scale;
	}
	memset(address, 0, in->size);
	EXPECT_EQ(0, dpuSetInputTensorInCHWFP32(task, IN, floats, in->size, 0));
	EXPECT_EQ(0, memcmp(address, in->data, in->size));
	memset(address, 0, in->size);
	EXPECT_EQ(0, dpuSetInputTensorInCHWInt8(task, IN, bytes, in->size, 0));

	ASSERT_EQ(0, dpuRunTask(task));
	EXPECT_GT(dpuGetTaskProfile(task), 0);
	bytes[out->size - 1] = ~out->data[out->size - 1];
	floats[out->size] = 1234;
	EXPECT_EQ(0, dpuGetOutputTensorInCHWInt8(task, OUT, bytes, out->size - 1, 1));
	EXPECT_EQ(0, dpuGetOutputTensorInHWCFP32(task, OUT, floats, out->size + 1, 1));
	for (size_t i = 0; i < out->size; i++)
		wrong += (bytes[i] == out->data[from_chw(out, i)]) != (i < out->size - 1) ||
			 floats[i] != ldexpf(out->data[i], -out->fix_point);
	EXPECT_EQ(0, wrong);
	EXPECT_TRUE(floats[out->size] == 1234);
	EXPECT_TRUE(right(task, PLAIN));
}

TEST_F(n2cube, a_task_keeps_its_kernel_and_the_device)
{
	DPUTask *second = fed_task(self->kernel, PLAIN);
	float means[3];

	EXPECT_EQ(self->kernel, dpuLoadKernel("net_0"));
	EXPECT_EQ(0, dpuGetKernelMean(second, means, 3));
	EXPECT_TRUE(means[0] == 104 && means[2] == 123);
	for (int i = 0; i < 3; i++)
		EXPECT_EQ(0, dpuDestroyKernel(self->kernel));
	EXPECT_EQ(0, dpuClose());
	EXPECT_EQ(0, dpuDestroyTask(self->task));
	EXPECT_EQ(0, dpuRunTask(second));
	EXPECT_TRUE(right(second, PLAIN));
	EXPECT_EQ(0, dpuDestroyTask(second));
	EXPECT_EQ(0, dpuDestroyKernel(self->kernel));

	/* The device's file and its mappings must be gone with the last task. */
	EXPECT_EQ(1 << 8, system("ls -l /proc/$PPID/fd | grep -q /dev/accelq"));
}

TEST_F(n2cube, a_child_opens_the_device_anew)
{
	int status;

	if (!fork()) {
		DPUTask *task;

		dpuOpen();
		task = fed_task(dpuLoadKernel("net_0"), PLAIN);
		_exit(dpuRunTask(task) || !right(task, PLAIN));
	}
	wait(&status);
	EXPECT_EQ(0, status);
}

TEST_F(n2cube, split_io_uses_the_bound_memory)
{
	DPUTask *task = dpuCreateTask(dpuLoadKernel("net_2"), T_MODE_NORMAL);
	const struct netgen_tensor *in = input_of(SPLIT),
				   *out = &nets[SPLIT]->subgraphs->outputs[1];
	int8_t *inputs, *outputs, *physical;

	ASSERT_EQ((int)(in->offset + in->size), dpuGetInputTotalSize(task));
	ASSERT_EQ((int)(out->offset + out->size), dpuGetOutputTotalSize(task));
	dpuAllocMem(dpuGetInputTotalSize(task), &inputs, &physical);
	EXPECT_EQ(0, dpuBindInputTensorBaseAddress(task, inputs, physical));
	EXPECT_EXIT(dpuRunTask(task), "bind memory to its inputs and outputs");
	dpuAllocMem(dpuGetOutputTotalSize(task), &outputs, &physical);
	EXPECT_EQ(0, dpuBindOutputTensorBaseAddress(task, outputs, physical));

	memcpy(inputs + in->offset, in->data, in->size);
	EXPECT_EQ(0, dpuRunTask(task));
	EXPECT_EQ(outputs + out->offset, dpuGetOutputTensorAddress(task, OUT, 1));
	EXPECT_TRUE(right(task, SPLIT));
}

static int overflow(void)
{
	DPUTask *task = dpuCreateTask(dpuLoadKernel("net_0"), T_MODE_NORMAL);

	floats[5] = 128 / dpuGetInputTensorScale(task, IN, 0);
	return dpuSetInputTensorInHWCFP32(task, IN, floats, input_of(PLAIN)->size, 0);
}

TEST_F(n2cube, errors_end_the_program_or_are_returned)
{
	DPUTask *task = self->task;

	EXPECT_EXIT(dpuLoadKernel("other_0"), "no libdpumodelother.so in the working folder");
	EXPECT_EXIT(dpuLoadKernel("net_7"), "only 'net_0', 'net_1', 'net_2'");
	EXPECT_EXIT(dpuSetInputTensorInHWCInt8(task, IN, bytes, 1, 0), "elements, not 1");
	EXPECT_EQ(-1, dpuSetTaskPriority(task, 16));

	EXPECT_EQ(-2, dpuSetExceptionMode(2));
	EXPECT_EQ(0, dpuSetExceptionMode(N2CUBE_EXCEPTION_MODE_RET_ERR_CODE));
	EXPECT_EQ(NULL, dpuLoadKernel("net_7"));
	EXPECT_EQ(NULL, dpuCreateTask(NULL, 0));
	EXPECT_EQ(NULL, dpuGetOutputTensorAddress(task, OUT, -1));
	EXPECT_EQ(NULL, dpuGetBoundaryIOTensor(task, "OUT1:0"));
	EXPECT_EQ(-1, dpuRunTask(NULL));
	EXPECT_EQ(-2, dpuSetTaskAffinity(task, 4));
	EXPECT_EQ(-106, dpuBindInputTensorBaseAddress(task, bytes, bytes));
	EXPECT_EQ(-119, dpuSetTaskPriority(NULL, 0));
	EXPECT_EQ(-2000, dpuGetOutputTensorInHWCInt8(task, OUT, bytes, MAX_ELEMENTS, 0));
	EXPECT_EQ(-2001, dpuGetInputTensorSize(task, IN, 1));
	EXPECT_EQ(-2002, dpuGetOutputTensorSize(task, OUT, 2));
	EXPECT_EQ(-2003, dpuGetOutputTensorSize(task, IN, 0));
	dpuSetKernelMeanValue(self->kernel, -1, -1, -1);
	EXPECT_EQ(-3001, dpuGetKernelMean(task, floats, 3));
	EXPECT_STREQ("The kernel has no mean values", dpuGetExceptionMessage(-3001));

	EXPECT_EXIT(dpuGetInputTensor(task, "\033x", 0),
		    "no node '?x'; its inputs and outputs are at the nodes 'Layer0' 'Concat'");
	EXPECT_EXIT(dpuEnableTaskProfile(task), "not compiled in debug mode");
	EXPECT_EXIT(overflow(), "is 128, which is outside -128 to 127");
	EXPECT_EXIT(dpuRunTask(task), "kernel 'net_0' failed");
}

/* Runs a task with an affinity, and returns the core that it ended on, or -1 if it went wrong. */
static int run_on(struct board *board, DPUTask *task, int net, uint32_t cores)
{
	struct start_record start;

	if (dpuSetTaskAffinity(task, cores) || dpuRunTask(task) || !right(task, net) ||
	    board_record(board, board_starts(board) - 1, &start, 1) != 1)
		return -1;
	return start.core;
}

TEST_F(n2cube, affinity_keeps_the_addresses_and_obeys_the_launcher)
{
	int8_t *address = dpuGetOutputTensorAddress(self->task, OUT, 0);

	EXPECT_EQ(3, dpuGetTaskAffinity(self->task));
	EXPECT_EQ(1, run_on(self->board, self->task, PLAIN, 2));
	EXPECT_EQ(0, run_on(self->board, self->task, PLAIN, 1));
	EXPECT_EQ(address, dpuGetOutputTensorAddress(self->task, OUT, 0));

	setenv("ACCELQ_CORES", "net=2", true);
	EXPECT_EQ(1, run_on(self->board, fed_task(dpuLoadKernel("net_1"), DEBUG), DEBUG, 1));
}

/* A reserved queue is bound to one core, so a task that stays there has kept that queue. */
TEST_F(n2cube, the_launcher_gives_a_kernel_a_reservation)
{
	DPUTask *task;
	int core;

	setenv("ACCELQ_PERIOD_US", "net_1=1000000", true);
	setenv("ACCELQ_BUDGET_US", "net_1=100000", true);
	task = fed_task(dpuLoadKernel("net_1"), DEBUG);
	core = run_on(self->board, task, DEBUG, 3);
	ASSERT_GE(core, 0);
	EXPECT_EQ(core, run_on(self->board, task, DEBUG, 1 << !core));
}

struct runner {
	DPUTask *task;
	pthread_t thread;
	atomic_int id;
};

static void *run(void *runner)
{
	((struct runner *)runner)->id = gettid();
	dpuRunTask(((struct runner *)runner)->task);
	return NULL;
}

/* Returns once the new thread waits for its task, which is the first time that it sleeps. */
static void start_running(struct runner *r, DPUTask *task, uint8_t priority)
{
	char path[64], state = 0;

	*r = (struct runner){ .task = task };
	dpuSetTaskPriority(task, priority);
	pthread_create(&r->thread, NULL, run, r);
	while (state != 'S') {
		FILE *stat;

		usleep(200);
		snprintf(path, sizeof(path), "/proc/self/task/%d/stat", r->id);
		stat = r->id ? fopen(path, "r") : NULL;
		if (stat && fscanf(stat, "%*d (%*[^)]) %c", &state) + fclose(stat) != 1)
			errx(1, "cannot read %s", path);
	}
}

/* Returns the number of the first start since @first that ran other code than that one. */
static long first_other_start(struct board *board, uint64_t first, uint32_t crc)
{
	struct start_record start;

	for (long n = 0; board_record(board, first + n, &start, 1) == 1; n++)
		if (start.crc != crc)
			return n;
	return -1;
}

TEST_F(n2cube, priorities_order_tasks_without_preempting)
{
	struct runner runners[3];
	struct start_record start;
	DPUTask *tasks[3];
	uint64_t first;

	/* With calls this short, net_1 would take several starts if anything could preempt it. */
	setenv("ACCELQ_CORES", "1", true);
	setenv("ACCELQ_CALL_US", "20", true);
	tasks[0] = fed_task(dpuLoadKernel("net_1"), DEBUG);
	tasks[1] = fed_task(dpuLoadKernel("net_1"), DEBUG);
	dpuDestroyTask(self->task);
	dpuDestroyKernel(self->kernel);
	tasks[2] = fed_task(dpuLoadKernel("net_0"), PLAIN);
	EXPECT_EQ(15, dpuGetTaskPriority(tasks[2]));

	board_hold(self->board, 1);
	first = board_starts(self->board);
	start_running(&runners[0], tasks[0], 15);
	ASSERT_EQ(0, board_wait_busy(self->board, 0, &start));
	start_running(&runners[1], tasks[1], 1);
	start_running(&runners[2], tasks[2], 0);
	board_hold(self->board, 0);
	for (int i = 0; i < 3; i++) {
		pthread_join(runners[i].thread, NULL);
		EXPECT_TRUE(right(tasks[i], i < 2 ? DEBUG : PLAIN));
	}
	EXPECT_EQ(first + 3, board_starts(self->board));
	EXPECT_EQ(1, first_other_start(self->board, first, start.crc));
}

/* The job that is preempted is the library's own, so that the test can see its figures. */
TEST_F(n2cube, the_launcher_lets_a_kernel_preempt)
{
	struct board *board = self->board;
	const struct accelq_model_options options = { .subgraph = DEBUG, .max_call_us = 20 };
	const struct netgen_tensor *in = input_of(DEBUG), *out = nets[DEBUG]->subgraphs->outputs;
	struct accelq_device *device;
	struct accelq_model *model;
	struct accelq_job *job;
	struct runner urgent;
	DPUTask *task;

	setenv("ACCELQ_CORES", "1", true);
	ASSERT_EQ(0, accelq_open(NULL, &device));
	ASSERT_EQ(0, accelq_model_load(device, "libdpumodelnet.so", &options, &model));
	ASSERT_EQ(0, accelq_job_create(model, NULL, &job));
	ASSERT_EQ(0, accelq_tensor_write(accelq_job_input(job, 0), in->data, in->size));
	dpuDestroyTask(self->task);
	dpuDestroyKernel(self->kernel);
	setenv("ACCELQ_PRIORITY", "net_0=255", true);
	task = fed_task(dpuLoadKernel("net_0"), PLAIN);

	board_hold(board, 1);
	ASSERT_EQ(0, accelq_job_submit(job));
	EXPECT_EQ(-EBUSY, accelq_job_set_queue(job, NULL));
	ASSERT_EQ(0, board_wait_busy(board, 0, NULL));
	start_running(&urgent, task, 15);
	board_hold(board, 0);
	pthread_join(urgent.thread, NULL);
	EXPECT_TRUE(right(task, PLAIN));
	ASSERT_EQ(0, accelq_job_wait(job, ACCELQ_FOREVER));
	EXPECT_EQ(1, accelq_job_stats(job)->preemptions);
	EXPECT_EQ(0, memcmp(accelq_tensor_data(accelq_job_output(job, 0)), out->data, out->size));
	EXPECT_EQ(0, memcmp(accelq_tensor_data(accelq_job_input(job, 0)), in->data, in->size));
}

TEST(softmax_and_normalizing)
{
	int8_t logits[] = { 127, 126, -128, 0, 0, 0 };
	float means[] = { 104, 117, 123.5f }, p[6];
	uint8_t pixels[2][1000];
	int wrong = 0;

	/* exp(127) overflows a float. */
	EXPECT_EQ(0, dpuRunSoftmax(logits, p, 3, 2, 1));
	EXPECT_TRUE(fabs(p[0] - 1 / (1 + exp(-1))) < 0.000001 && p[2] < 0.000001);
	EXPECT_TRUE(fabs(p[4] - 1.0 / 3) < 0.000001);

	/* Two rows of 300 pixels have gaps behind them, and are normalised where they lie. */
	for (int i = 0; i < 2000; i++)
		pixels[i / 1000][i % 1000] = i * 7;
	dpuProcessNormalizion((int8_t *)pixels, (uint8_t *)pixels, 2, 300, means, 1.5f, 1000);
	for (int i = 0; i < 1800; i++)
		wrong += ((int8_t *)pixels)[i] !=
			 (int8_t)(int)(((i + i / 900 * 100) * 7 % 256 - means[i % 3]) * 1.5);
	EXPECT_EQ(0, wrong);
}

int main(int argc, char **argv)
{
	char folder[] = "/tmp/n2cube-XXXXXX";

	if (!mkdtemp(folder) || chdir(folder))
		err(1, "%s", folder);
	write_library();
	return test_harness_run(argc, argv);
}
