// SPDX-License-Identifier: MIT
/*
 * overlay_mutate SEED COUNT FILE ARG...: spoil FILE in COUNT ways, and after each run
 * "accelq overlay ARG..." under ASan and UBSan. Its only output may be ./copy.
 *
 * It must succeed, or else print one line and leave nothing. A file that fails stays as it is.
 */
#include <err.h>
#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "selftests/harness/lib/random.h"
#include "tools/overlay/overlay.h"

#define MAX_FILE (1 << 20)
#define HEADERS 1024
#define CPU_SECONDS 20

const char *__asan_default_options(void);

/* The command leaves its memory to exit(). */
const char *__asan_default_options(void)
{
	return "detect_leaks=0:exitcode=99";
}

static struct blob load(const char *path)
{
	FILE *file = must_open(path, "rb");
	struct blob blob = {};

	blob.data = read_more(file, path, NULL, &blob.size, MAX_FILE);
	fclose(file);
	return blob;
}

static void spoil(struct blob *blob, uint64_t *state)
{
	size_t range = blob->size > HEADERS && random_one_in(state, 2) ? HEADERS : blob->size;
	size_t at = random_below(state, range - sizeof(uint64_t));
	uint32_t *word = (uint32_t *)blob->data + at / sizeof(*word);
	uint64_t *pair = (uint64_t *)blob->data + at / sizeof(*pair);

	switch (random_below(state, 6)) {
	case 0:
		*word = random_edge(state, *word, 32);
		break;
	case 1:
		*word = cpu_to_fdt32(random_edge(state, fdt32_to_cpu(*word), 32));
		break;
	case 2:
		*pair = random_edge(state, *pair, 64);
		break;
	case 3:
		*word = ((uint32_t *)blob->data)[random_below(state, blob->size / sizeof(*word))];
		break;
	case 4:
		*word = cpu_to_fdt32(-random_below(state, 20));
		break;
	default:
		blob->data[at] = random_next(state);
	}
}

static void write_mutant(const char *path, struct blob original, uint64_t *state)
{
	static uint64_t memory[MAX_FILE / sizeof(uint64_t) + 1];
	struct blob mutant = { memcpy(memory, original.data, original.size), original.size };
	FILE *file = must_open(path, "wb");

	for (unsigned int n = 1 + random_below(state, 3); n--;)
		spoil(&mutant, state);
	if (random_one_in(state, 16))
		mutant.size = random_below(state, mutant.size);
	fwrite(mutant.data, 1, mutant.size, file);
	must_close(file, path);
}

static int run(int argc, char **argv)
{
	int status;

	if (!fork()) {
		dup2(creat("stdout", 0644), STDOUT_FILENO);
		dup2(creat("stderr", 0644), STDERR_FILENO);
		setrlimit(RLIMIT_CPU, &(struct rlimit){ CPU_SECONDS, CPU_SECONDS });
		exit(overlay_main(argc, argv));
	}
	wait(&status);
	return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

/* An overlay that was written is sound. */
static int check_and_remove(const char *path, const struct stat *status, int type,
			    struct FTW *place)
{
	(void)status, (void)type, (void)place;
	if (strstr(path, ".dtbo"))
		free(tree_read(path).fdt);
	return remove(path);
}

static bool refused_cleanly(struct blob errors)
{
	glob_t left;

	return !strncmp(errors.data, "accelq: ", strlen("accelq: ")) &&
	       strchr(errors.data, '\n') == errors.data + errors.size - 1 &&
	       glob("copy*", 0, NULL, &left) == GLOB_NOMATCH;
}

int main(int argc, char **argv)
{
	unsigned long count, accepted = 0;
	struct blob original;
	uint64_t state;

	if (argc < 5)
		errx(2, "usage: overlay_mutate SEED COUNT FILE ARG...");
	state = strtoull(argv[1], NULL, 0);
	count = strtoul(argv[2], NULL, 0);
	original = load(argv[3]);

	for (unsigned long i = 0; i < count; i++) {
		struct blob errors;
		int status;

		write_mutant(argv[3], original, &state);
		status = run(argc - 3, argv + 3);
		errors = load("stderr");
		if (status && (status < 0 || status > EXIT_USAGE || !refused_cleanly(errors)))
			errx(1, "mutant %lu: status %d: %s", i, status, errors.data);
		free(errors.data);
		accepted += !status;
		nftw("copy", check_and_remove, 2, FTW_DEPTH | FTW_PHYS);
	}
	printf("# %lu of %lu accepted\n", accepted, count);
	return !accepted || accepted == count;
}
