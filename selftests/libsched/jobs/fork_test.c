// SPDX-License-Identifier: GPL-2.0-only
/* The child of a fork() can neither disturb its parent's jobs nor keep them alive. */
#include <accelq_convert.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>

#include "selftests/harness/rig/machine_fixtures.h"
#include "selftests/libsched/jobs/app.h"

#define NORMAL ACCELQ_PRIORITY_DEFAULT
#define NOBODY 65534

static const struct accelq_model_options whole_graph = { .flags = ACCELQ_MODEL_GRAPH };

static void open_app(struct app *app)
{
	*app = (struct app){};
	app_must(accelq_open(&(struct accelq_device_options){ .door = rig->door }, &app->device));
	app_must(app_load(app, (struct netgen_config){}, NULL));
}

static void fork_idle_child(void)
{
	bool *started = rig_alloc(sizeof(*started));

	if (!machine_fork()) {
		__atomic_store_n(started, true, __ATOMIC_RELEASE);
		pause();
	}
	if (!EVENTUALLY(__atomic_load_n(started, __ATOMIC_ACQUIRE)))
		rig_die("the child did not start");
}

static void ignore_end(struct accelq_job *job, int status)
{
	(void)job;
	(void)status;
}

#define REFUSED(call) \
	((call) == -ECHILD && strstr(accelq_error(), "fork()") ? 0 : !rig_fail("%s works", #call))

/* Returns how many uses of the parent's objects were not refused. */
static int use_everything(struct app *app, struct accelq_queue *queue, struct accelq_job *job)
{
	struct accelq_tensor *input = accelq_job_input(job, 0), *output = accelq_job_output(job, 0);
	const struct accelq_tensor_info *in = accelq_tensor_info(input);
	const struct accelq_tensor_info *out = accelq_tensor_info(output);
	void *data = calloc(in->elements + out->elements, sizeof(float));
	struct accelq_device_info info;
	struct accelq_model *model;
	struct accelq_job *other;
	size_t offset;
	int wrong = !!accelq_tensor_data(input) + !!accelq_tensor_data(output);

	wrong += REFUSED(accelq_job_run(job)) + REFUSED(accelq_job_submit(job));
	wrong += REFUSED(accelq_job_submit_many(&job, 1)) + REFUSED(accelq_job_cancel(job));
	wrong += REFUSED(accelq_job_wait(job, 0)) + REFUSED(accelq_job_wait_all(&job, 1, 0));
	wrong += REFUSED(accelq_job_set_callback(job, ignore_end));
	wrong += REFUSED(accelq_job_complete(job, 0));
	wrong += REFUSED(accelq_tensor_write(input, data, in->elements * in->element_size));
	wrong += REFUSED(accelq_tensor_dequantize(output, data, out->elements));
	wrong += REFUSED(accelq_tensor_export(input, &offset));
	wrong += REFUSED(accelq_job_create(app->model, queue, &other));
	wrong += REFUSED(accelq_job_create(app->model, NULL, &other));
	wrong += REFUSED(accelq_queue_create(app->device, NORMAL, 0, &queue));
	wrong += REFUSED(accelq_model_load_memory(app->device, app->net->xmodel,
						  app->net->xmodel_size, NULL, &model));
	wrong += REFUSED(accelq_device_info(app->device, &info));
	wrong += REFUSED(accelq_device_fd(app->device));
	wrong += REFUSED(accelq_device_reap(app->device, &other, 1));
	free(data);
	return wrong;
}

TEST_F(doors, a_child_is_refused_and_its_releases_are_harmless)
{
	struct accelq_job *idle, *flying, *graph;
	struct accelq_queue *queue;
	struct app app;
	pid_t pid;

	open_app(&app);
	ASSERT_LE(0, accelq_device_fd(app.device));
	ASSERT_EQ(0, accelq_queue_create(app.device, NORMAL, 0, &queue));
	idle = app_job(&app, NORMAL, 0);
	flying = app_job(&app, NORMAL, 0);
	ASSERT_EQ(0, accelq_job_set_callback(flying, ignore_end));
	ASSERT_EQ(0, app_load(&app, (struct netgen_config){}, &whole_graph));
	graph = app_job(&app, NORMAL, 0);
	machine_hold();
	ASSERT_EQ(0, accelq_job_submit(flying));
	ASSERT_EQ(0, accelq_job_submit(graph));

	pid = machine_fork();
	if (!pid) {
		int wrong = use_everything(&app, queue, idle) + use_everything(&app, queue, graph);

		accelq_queue_free(queue);
		app_close(&app);
		_exit(wrong);
	}
	EXPECT_TRUE(machine_child_succeeds(pid));

	machine_release();
	EXPECT_EQ(0, accelq_job_wait(flying, RIG_WAIT_NS));
	EXPECT_EQ(0, accelq_job_wait(graph, RIG_WAIT_NS));
	EXPECT_EQ(0, accelq_job_run(idle));
	EXPECT_TRUE(app_right(&app, idle));
	EXPECT_TRUE(app_right(&app, flying));
	EXPECT_TRUE(app_right(&app, graph));
}

static bool runs_graphs(struct app *app)
{
	struct accelq_job *job;

	app_must(app_load(app, (struct netgen_config){}, &whole_graph));
	job = app_job(app, NORMAL, 0);
	for (int i = 0; i < 3; i++)
		if (accelq_job_submit(job) || accelq_job_wait(job, RIG_WAIT_NS) ||
		    !app_right(app, job) || accelq_job_run(job) || !app_right(app, job))
			return false;
	return true;
}

TEST_F(doors, a_child_may_open_the_device_again)
{
	struct app app;
	pid_t pid;

	open_app(&app);
	ASSERT_TRUE(runs_graphs(&app));
	pid = machine_fork();
	if (!pid) {
		open_app(&app);
		_exit(!runs_graphs(&app));
	}
	EXPECT_TRUE(runs_graphs(&app));
	EXPECT_TRUE(machine_child_succeeds(pid));
}

TEST_F(doors, an_idle_child_holds_none_of_the_memory_that_its_parent_frees)
{
	long before = machine_cma_used();
	struct app app;

	open_app(&app);
	ASSERT_EQ(0, accelq_job_run(app_job(&app, NORMAL, 0)));
	ASSERT_LT(before, machine_cma_used());
	fork_idle_child();
	app_close(&app);
	EXPECT_TRUE(EVENTUALLY(machine_cma_used() == before));
}

TEST_F(doors, an_idle_child_keeps_no_job_of_a_killed_parent)
{
	long before = machine_cma_used();
	pid_t *child = rig_alloc(sizeof(*child)), parent;
	uint64_t starts = board_starts(rig->board);
	int status;

	machine_hold();
	parent = machine_fork();
	if (!parent) {
		struct app app;

		open_app(&app);
		for (int i = 0; i < APP_JOBS; i++)
			app_must(accelq_job_submit(app_job(&app, ACCELQ_PRIORITY_CRITICAL, 1)));
		/* Unlike a child of machine_fork(), this one outlives its parent. */
		if (!fork()) {
			__atomic_store_n(child, getpid(), __ATOMIC_RELEASE);
			alarm(60);
		}
		pause();
	}
	ASSERT_TRUE(EVENTUALLY(__atomic_load_n(child, __ATOMIC_ACQUIRE)));
	kill(parent, SIGKILL);
	EXPECT_TRUE(EVENTUALLY(machine_exited(parent, &status)));

	machine_release();
	EXPECT_TRUE(EVENTUALLY(machine_cma_used() == before));
	EXPECT_GT(starts + APP_JOBS / 2, board_starts(rig->board));
	EXPECT_EQ(0, kill(*child, SIGKILL));
}

/* Tells whether an ordinary user's open of a node with this group and mode fails with @advice. */
static bool denial_says(gid_t group, mode_t mode, const char *advice)
{
	struct accelq_device_options options = { .path = "/dev/accelq-denied" };
	struct accelq_device *device;
	struct stat st;
	bool said;
	pid_t pid;

	if (stat(RIG_DEVICE, &st) || mknod(options.path, S_IFCHR, st.st_rdev) ||
	    chown(options.path, 0, group) || chmod(options.path, mode))
		rig_die("cannot make a device node: %m");
	pid = machine_fork();
	if (!pid)
		_exit(setgid(NOBODY) || setuid(NOBODY) ||
		      accelq_open(&options, &device) != -EACCES ||
		      (!strstr(accelq_error(), advice) && !rig_fail("%s", accelq_error())));
	said = machine_child_succeeds(pid);
	unlink(options.path);
	return said;
}

TEST_F(once, a_failed_open_says_what_to_do)
{
	struct accelq_device_options missing = { .path = "/dev/accelq99" };
	struct accelq_device *device;

	EXPECT_TRUE(denial_says(44, 0660, "in the group video"));
	EXPECT_TRUE(denial_says(4321, 0660, "in the group 4321"));
	EXPECT_TRUE(denial_says(0, 0600, "the group accelq"));
	EXPECT_EQ(-ENOENT, accelq_open(&missing, &device));
	EXPECT_TRUE(strstr(accelq_error(), "container"));
}

TEST_HARNESS_MAIN
