// SPDX-License-Identifier: MIT
// A runner goes on working in the child of a fork(), after its job has hung a core, and on time
// beside other programs.
#include <chrono>
#include <cinttypes>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

#include "rig.hpp"

extern "C" {
#include "selftests/harness/lib/board.h"
}

// Returns the child's status. It begins its work once the parent has done @meanwhile.
static int in_child(const std::function<void()> &work, const std::function<void()> &meanwhile = {})
{
	int ends[2], status;

	EXPECT(!pipe(ends));
	const pid_t child = fork();

	if (child && meanwhile)
		meanwhile();
	close(ends[1]);
	if (!child) {
		try {
			EXPECT(!read(ends[0], &status, 1));
			work();
		} catch (const std::exception &error) {
			fprintf(stderr, "in the child: %s\n", error.what());
			_exit(1);
		}
		_exit(0);
	}
	close(ends[0]);
	EXPECT(waitpid(child, &status, 0) == child);
	return status;
}

static bool aborts(const std::function<void()> &work)
{
	const int status = in_child(work);

	return WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT;
}

static void blank(const Buffers &buffers)
{
	for (vart::TensorBuffer *buffer : buffers)
		memset(memory_of(buffer), 0x55, size_of(buffer));
}

// The fdinfo of all this process's files.
static std::string fdinfo()
{
	std::string all, one;

	for (const auto &entry : std::filesystem::directory_iterator("/proc/self/fdinfo"))
		if (std::ifstream file(entry.path()); std::getline(file, one, '\0'))
			all += one;
	return all;
}

static bool some_file_says(const std::string &text)
{
	return fdinfo().find(text) != std::string::npos;
}

// As a daemon does, with the buffers that it took before.
static void child_uses_and_destroys_the_parents_runner()
{
	const Case c(row_of("tiny"));
	auto runner = c.another_runner();
	const Buffers in = runner->get_inputs(), out = runner->get_outputs();
	auto unused = c.another_runner();

	EXPECT(!in_child([&] {
		c.fill(in);
		runner->execute_async(in, out);
		EXPECT(c.right(out));
		runner.reset();
		unused.reset();
	}));
	EXPECT(runs_right(c, *runner) && runs_right(c, *unused));
}

static void child_has_the_buffers_as_they_were(const char *model)
{
	const Case c(row_of(model));
	const Buffers in = c.runner->get_inputs(), out = c.runner->get_outputs();
	const auto use_and_spoil = [&] {
		EXPECT(c.right(out));
		blank(out);
		c.runner->execute_async(in, HostBuffers(c.runner->get_output_tensors()));
		EXPECT(c.right(out));
		blank(in);
		blank(out);
	};

	c.fill(in);
	c.runner->execute_async(in, out);
	EXPECT(!in_child([&] {
		EXPECT(!in_child(use_and_spoil));
		use_and_spoil();
	}));
	EXPECT(!in_child(use_and_spoil, use_and_spoil));
}

static void child_needs_no_graph()
{
	Case c(row_of("tiny"));

	c.graph.reset();
	EXPECT(!in_child([&] { EXPECT(runs_right(c, *c.runner)); }));
}

static void child_keeps_the_runners_priority()
{
	setenv("ACCELQ_PRIORITY", "77", 1);
	const Case c(row_of("tiny"));

	unsetenv("ACCELQ_PRIORITY");
	EXPECT(!in_child([&] {
		EXPECT(runs_right(c, *c.runner) && some_file_says("accelq-priorities:\t77\n"));
	}));
}

static void idle_child_holds_nothing_of_the_dpu()
{
	const Case c(row_of("tiny"));
	const auto holds = [] {
		return mapping(nullptr, "dmabuf") != "" || some_file_says("accelq-") ||
		       some_file_says("exp_name");
	};

	c.runner->execute_async(c.runner->get_inputs(), c.runner->get_outputs());
	EXPECT(holds());
	EXPECT(!in_child([&] { EXPECT(!holds()); }));
}

// The next start never ends.
static void hang()
{
	static board *const mock = board_open();

	EXPECT(mock);
	board_inject_hang(mock, MOCK_ANY_CORE, 0);
}

static void hung_job_runs_again()
{
	const Case c(row_of("old_layout"));
	const auto keeps_the_file_open = c.another_runner();

	hang();
	EXPECT(runs_right(c, *c.runner) && some_file_says("accelq-resets:\t1\n"));
}

static void own_buffers_outlast_a_hang(const char *model)
{
	const Case c(row_of(model));
	const Buffers in = c.runner->get_inputs(), out = c.runner->get_outputs();

	for (int hangs = 0; hangs < 2; hangs++) {
		c.fill(in);
		blank(out);
		hang();
		c.runner->execute_async(in, out);
		EXPECT(c.right(out));
	}
	EXPECT(mapping(memory_of(out[0])).find("dmabuf") == std::string::npos);
	blank(in);
	c.runner->execute_async(in, out);
	EXPECT(!c.right(out));
}

// The runner syncs this buffer before each try, which then hangs.
struct Jinxed : HostBuffer {
	using HostBuffer::HostBuffer;

	location_t get_location() const override
	{
		return location_t::HOST_PHY;
	}

	void sync_for_read(uint64_t, size_t) override
	{
		hang();
	}
};

static void job_that_always_hangs_ends_the_program()
{
	EXPECT(aborts([] {
		const Case c(row_of("tiny"));
		Jinxed in(c.runner->get_input_tensors()[0], XINT8);

		c.runner->execute_async({ &in }, c.runner->get_outputs());
	}));
}

static size_t count_in_fdinfo(const std::string &text)
{
	const std::string all = fdinfo();
	size_t count = 0;

	for (size_t at = 0; (at = all.find(text, at + 1)) != std::string::npos;)
		count++;
	return count;
}

// The core has room for only one reservation with this budget.
static void runners_share_a_reservation_also_after_a_hang()
{
	EXPECT(!in_child([] {
		setenv("ACCELQ_CORES", "1", true);
		setenv("ACCELQ_PERIOD_US", "tiny*=10000", true);
		setenv("ACCELQ_BUDGET_US", "tiny*=6000", true);
		const Case c(row_of("tiny"));
		const auto second = c.another_runner();
		bool right = false;
		std::thread thread([&] { right = runs_right(c, *second); });

		EXPECT(runs_right(c, *c.runner));
		thread.join();
		hang();
		EXPECT(right && runs_right(c, *c.runner) && count_in_fdinfo(" period_us=") == 1);

		unsetenv("ACCELQ_PERIOD_US");
		unsetenv("ACCELQ_BUDGET_US");
		const auto unreserved = c.another_runner();

		EXPECT(count_in_fdinfo(" name=tiny.") == 2 && count_in_fdinfo(" period_us=") == 1);
	}));
}

static void each_subgraph_has_a_reservation()
{
	EXPECT(!in_child([] {
		setenv("ACCELQ_PERIOD_US", "20000", true);
		const Case first(row_of("two_subgraphs", 0)), second(row_of("two_subgraphs", 1));

		EXPECT(runs_right(first, *first.runner) &&
		       count_in_fdinfo(" period_us=20000") == 2);
	}));
}

// Its sync takes as long as the conversion of a large picture does.
struct Slow : HostBuffer {
	using HostBuffer::HostBuffer;

	location_t get_location() const override
	{
		return location_t::HOST_PHY;
	}

	void sync_for_read(uint64_t, size_t) override
	{
		const auto end = std::chrono::steady_clock::now() + std::chrono::microseconds(800);

		while (std::chrono::steady_clock::now() < end)
			;
	}
};

static uint64_t waited_ns()
{
	const std::string all = fdinfo(), key = "accelq-wait_ns:";

	return std::stoull(all.substr(all.find(key) + key.size()));
}

// Unannounced, a job would wait for half a call of 250 us on average, and for the save stub.
static void core_makes_way_while_the_input_is_converted()
{
	board *mock = board_open();
	int ends[2];

	board_test_banks(mock);
	board_set(mock, MOCK_CTL_COMPUTE, 0);
	setenv("ACCELQ_CORES", "1", true);
	EXPECT(!pipe(ends));
	const pid_t flood = fork();

	if (!flood) {
		const Case c(row_of("background"));

		while (write(ends[1], "", 1) == 1)
			c.runner->execute_async(c.runner->get_inputs(), c.runner->get_outputs());
		_exit(1);
	}
	close(ends[1]);
	const int status = in_child([&] {
		setenv("ACCELQ_PRIORITY", "255", true);
		const Case c(row_of("tiny"));
		Slow in(c.runner->get_input_tensors()[0], XINT8);
		const sched_param fifo = { 1 };
		const int frames = 20;
		uint64_t before = 0;
		char byte;

		EXPECT(read(ends[0], &byte, 1) == 1 && !sched_setscheduler(0, SCHED_FIFO, &fifo));
		for (int frame = -3; frame < frames; frame++) {
			before = frame ? before : waited_ns();
			usleep(1500 + 37 * frame);
			c.runner->execute_async({ &in }, c.runner->get_outputs());
		}
		printf("# mean wait: %" PRIu64 " ns\n", (waited_ns() - before) / frames);
		fflush(stdout);
		EXPECT(waited_ns() - before < frames * 20000ULL);
	});

	kill(flood, SIGKILL);
	waitpid(flood, nullptr, 0);
	close(ends[0]);
	unsetenv("ACCELQ_CORES");
	board_set(mock, MOCK_CTL_COMPUTE, 1);
	board_close(mock);
	EXPECT(!status);
}

int main()
{
	Tap tap;

	TEST(child_uses_and_destroys_the_parents_runner());
	TEST(child_has_the_buffers_as_they_were("tiny"));
	TEST(child_has_the_buffers_as_they_were("old_layout"));
	TEST(child_needs_no_graph());
	TEST(child_keeps_the_runners_priority());
	TEST(idle_child_holds_nothing_of_the_dpu());
	TEST(core_makes_way_while_the_input_is_converted());
	TEST(each_subgraph_has_a_reservation());
	TEST(runners_share_a_reservation_also_after_a_hang());
	TEST(hung_job_runs_again());
	TEST(own_buffers_outlast_a_hang("tiny"));
	TEST(own_buffers_outlast_a_hang("old_layout"));
	TEST(job_that_always_hangs_ends_the_program());
	return tap.finish();
}
