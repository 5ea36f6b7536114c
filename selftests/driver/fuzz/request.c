// SPDX-License-Identifier: GPL-2.0-only
/* How the ioctl fuzzer spoils a request, and what it accepts in answer. */
#include <err.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "selftests/driver/fuzz/client.h"

#define UNTOUCHED 0x55

void *scratch(struct thread *t, size_t size)
{
	return memset(t->fence_post - size, 0, size);
}

/* A wild pointer could hit this program's own data, so it gets one that cannot. */
static uint64_t bad_pointer(struct thread *t)
{
	static const char read_only[ACCELQ_REASON_SIZE] = "constant";
	const uint64_t choices[] = { 0, 1, -4096ull, (uintptr_t)read_only,
				     (uintptr_t)t->fence_post - below(t, 4) };

	return choices[below(t, sizeof(choices) / sizeof(*choices))];
}

void spoil(struct thread *t, void *data, size_t size, uint64_t pointers)
{
	while (!t->careful && one_in(t, 6)) {
		size_t width = one_in(t, 3) ? sizeof(uint64_t) : sizeof(uint32_t);
		size_t at = below(t, size / width) * width;
		uint64_t value = 0;

		if (pointers >> at / sizeof(uint64_t) & 1) {
			width = sizeof(uint64_t);
			at -= at % width;
			value = bad_pointer(t);
		} else {
			memcpy(&value, (char *)data + at, width);
			value = random_edge(&t->random, value, width * 8);
		}
		memcpy((char *)data + at, &value, width);
	}
}

void check_error(int err, unsigned long cmd)
{
	static const int allowed[] = { E2BIG,  EACCES,	EADDRINUSE, EBADF,  EBUSY,   ECANCELED,
				       EDQUOT, EEXIST,	EFAULT,	    EINTR,  EINVAL,  EIO,
				       EMFILE, ENOBUFS, ENODEV,	    ENOENT, ENOEXEC, ENOMEM,
				       ENOTTY, EPERM,	EPIPE,	    ESTALE, ETIME,   ETIMEDOUT };

	for (size_t i = 0; i < sizeof(allowed) / sizeof(*allowed); i++)
		if (err == -allowed[i])
			return;
	errx(1, "request %#lx gave %d", cmd, err);
}

static bool has_reason(unsigned long cmd)
{
	return _IOC_NR(cmd) >= _IOC_NR(ACCELQ_IOCTL_ALLOC) &&
	       _IOC_NR(cmd) <= _IOC_NR(ACCELQ_IOCTL_BIND);
}

static void check_reason(const char *reason, unsigned long cmd)
{
	if (reason[ACCELQ_REASON_SIZE] != UNTOUCHED)
		errx(1, "request %#lx overran its reason", cmd);
	for (int i = 0; reason[i] && reason[1] != UNTOUCHED; i++)
		if (i == ACCELQ_REASON_SIZE - 1 || reason[i] < ' ' || reason[i] > '~')
			errx(1, "request %#lx gave a reason that is not one line", cmd);
}

static bool may_block(unsigned long cmd, const void *args)
{
	struct accelq_submit_args submit;

	memcpy(&submit, args, sizeof(submit));
	return cmd == ACCELQ_IOCTL_WAIT || (cmd == ACCELQ_IOCTL_SUBMIT && submit.flags);
}

static int plain_ioctl(int device, unsigned long cmd, void *args)
{
	int ret = ioctl(device, cmd, args);

	return ret < 0 ? -errno : ret;
}

/* Fails one allocation or copy of the call. A signal's frame is such a copy, so none comes. */
static int starved_ioctl(struct thread *t, int device, unsigned long cmd, void *args)
{
	char nth = '1' + below(t, 9);
	sigset_t all, old;
	int ret;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	if (write(t->fail_nth, &nth, 1) != 1)
		err(1, "fail-nth");
	ret = plain_ioctl(device, cmd, args);
	/* If this fails, it has used the failure up. */
	if (write(t->fail_nth, "0", 1) != 1 && errno != EFAULT)
		err(1, "fail-nth");
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	return ret;
}

int request(struct thread *t, int device, unsigned long cmd, void *args, uint64_t pointers)
{
	char reason[ACCELQ_REASON_SIZE + 1];
	uint64_t copy[128] = { 0 };
	size_t size = _IOC_SIZE(cmd);
	bool starve;
	int ret;

	memset(reason, UNTOUCHED, sizeof(reason));
	memcpy(copy, args, size);
	if (has_reason(cmd))
		copy[0] = (uintptr_t)reason;
	spoil(t, copy, size, pointers | has_reason(cmd));
	starve = !t->careful && !may_block(cmd, copy) && one_in(t, 16);
	/* As from an older or a newer header. */
	if (!t->careful && one_in(t, 32))
		size = below(t, one_in(t, 2) ? size / 8 : sizeof(copy) / 8) * 8;
	cmd = _IOC(_IOC_DIR(cmd), _IOC_TYPE(cmd), _IOC_NR(cmd), size);

	args = !t->careful && one_in(t, 100) ? t->fence_post : (char *)copy;
	ret = starve ? starved_ioctl(t, device, cmd, args) : plain_ioctl(device, cmd, args);

	t->last_error = ret < 0 ? ret : 0;
	t->client->counts->requests++;
	t->client->counts->refused += ret < 0;
	if (ret < 0)
		check_error(ret, cmd);
	if (ret != -EFAULT)
		check_reason(reason, cmd);
	return ret;
}

void keep_fd(atomic_int *slot, int fd)
{
	if (fd > 0)
		fd = atomic_exchange(slot, fd);
	if (fd > 0)
		close(fd);
}
