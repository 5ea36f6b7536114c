// SPDX-License-Identifier: GPL-2.0-only
/*
 * Two Fashion-MNIST kernels against the log of a real ZCU102 that ran them. The log has the five
 * likeliest classes of each image, with probabilities to six decimals. The files are in the folder
 * $ACCELQ_MODELS, whose layout docs/testing.md gives for DNNDK=DIR.
 */
#include <accelq.h>
#include <err.h>
#include <math.h>

#include "kselftest_harness.h"

#define IMAGES 500
#define PIXELS (32 * 32)
#define CLASSES 10
#define LOGGED 5
#define TOLERANCE 0.000001
#define MOMENTS 16

struct network {
	struct accelq_model *model;
	struct accelq_job *job;
	struct {
		unsigned int class;
		double probability;
	} log[IMAGES][LOGGED];
};

static const char *const names[] = { "fmnist_vgg", "fmnist_resnet" };
static struct network networks[2];
static int8_t images[IMAGES][PIXELS];

static void must(int ret)
{
	if (ret)
		errx(1, "%s", accelq_error());
}

static FILE *must_open(const char *path)
{
	FILE *file = fopen(path, "r");

	if (!file)
		err(1, "%s", path);
	return file;
}

static void load(struct accelq_device *device, const char *name, struct network *n)
{
	char path[128];
	FILE *log;

	snprintf(path, sizeof(path), "models/%s.B4096.t141.elf", name);
	must(accelq_model_load(device, path, NULL, &n->model));
	must(accelq_job_create(n->model, NULL, &n->job));

	snprintf(path, sizeof(path), "board/%s.zcu102.tsv", name);
	log = must_open(path);
	if (fscanf(log, "%*[^\n]") == EOF)
		errx(1, "%s is empty", path);
	for (int i = 0; i < IMAGES; i++)
		for (int k = 0; k < LOGGED; k++)
			if (fscanf(log, k ? "%u %lf" : "%*u %*u %u %lf", &n->log[i][k].class,
				   &n->log[i][k].probability) != 2 ||
			    n->log[i][k].class >= CLASSES)
				errx(1, "%s: row %d is damaged", path, i + 1);
	fclose(log);
}

static void feed(struct network *n, int image)
{
	int8_t input[PIXELS][3];

	for (int i = 0; i < PIXELS; i++)
		memset(input[i], images[image][i], 3);
	must(accelq_tensor_write(accelq_job_input(n->job, 0), input, sizeof(input)));
}

static bool matches(struct network *n, int image)
{
	double scale = accelq_model_output(n->model, 0)->scale, sum = 0;
	int8_t logits[CLASSES];

	must(accelq_tensor_read(accelq_job_output(n->job, 0), logits, sizeof(logits)));
	for (int c = 0; c < CLASSES; c++)
		sum += exp(logits[c] * scale);
	for (int k = 0; k < LOGGED; k++) {
		unsigned int class = n->log[image][k].class;
		double ours = exp(logits[class] * scale) / sum;

		if (fabs(ours - n->log[image][k].probability) > TOLERANCE) {
			printf("# %s, image %d, class %u: %.6f, but %.6f on the board\n",
			       names[n - networks], image, class, ours,
			       n->log[image][k].probability);
			return false;
		}
	}
	return true;
}

FIXTURE(board)
{
	struct accelq_device *device;
};

FIXTURE_VARIANT(board)
{
	int network;
};

/* clang-format off */
FIXTURE_VARIANT_ADD(board, vgg) { 0 };
FIXTURE_VARIANT_ADD(board, resnet) { 1 };
/* clang-format on */

FIXTURE_SETUP(board)
{
	FILE *file;

	ASSERT_EQ(0, chdir(getenv("ACCELQ_MODELS") ?: "."));
	file = must_open("inputs/fmnist_first500.32x32.fp6.bin");
	ASSERT_EQ(1, fread(images, sizeof(images), 1, file));
	fclose(file);
	must(accelq_open(NULL, &self->device));
	for (int i = 0; i < 2; i++)
		load(self->device, names[i], &networks[i]);
}

FIXTURE_TEARDOWN(board)
{
}

TEST_F_TIMEOUT(board, alone, 3000)
{
	struct network *n = &networks[variant->network];
	int matched = 0;

	for (int i = 0; i < IMAGES; i++) {
		feed(n, i);
		must(accelq_job_run(n->job));
		matched += matches(n, i);
	}
	EXPECT_EQ(IMAGES, matched);
}

/* Runs a job, and after @delay_us the urgent one. Returns how often that preempted the first. */
static unsigned int interrupt(struct accelq_job *job, struct accelq_job *urgent,
			      unsigned int delay_us)
{
	must(accelq_job_submit(job));
	usleep(delay_us);
	must(accelq_job_run(urgent));
	must(accelq_job_wait(job, ACCELQ_FOREVER));
	return accelq_job_stats(job)->preemptions;
}

/*
 * The urgent job is the smaller network on another image, whose weights pass through the banks. It
 * comes at one of several moments in the run, and again earlier if it was too late to preempt.
 */
TEST_F_TIMEOUT(board, preempted, 3000)
{
	struct network *n = &networks[variant->network], urgent = networks[0];
	int matched = 0, preempted = 0;
	struct accelq_queue *queue;
	unsigned int run_us;

	must(accelq_queue_create(self->device, ACCELQ_PRIORITY_CRITICAL, 0, &queue));
	must(accelq_job_create(urgent.model, queue, &urgent.job));
	must(accelq_job_run(n->job));
	run_us = accelq_job_stats(n->job)->run_ns / 1000;
	feed(&urgent, IMAGES - 1);

	for (int i = 0; i < IMAGES; i++) {
		unsigned int calls = accelq_model_info(n->model)->num_calls;
		unsigned int delay_us = run_us * (calls - 1) / calls * (i % MOMENTS) / MOMENTS;

		feed(n, i);
		while (!interrupt(n->job, urgent.job, delay_us) && delay_us)
			delay_us /= 2;
		preempted += accelq_job_stats(n->job)->preemptions > 0;
		matched += matches(n, i);
	}
	EXPECT_EQ(IMAGES, preempted);
	EXPECT_EQ(IMAGES, matched);
}

TEST_HARNESS_MAIN
