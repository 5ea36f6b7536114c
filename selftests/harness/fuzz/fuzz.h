/* SPDX-License-Identifier: GPL-2.0-only */
/* What the libFuzzer targets share. */
#ifndef SELFTESTS_FUZZ_H
#define SELFTESTS_FUZZ_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned int seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);

/* Printed at exit, since a fuzzer whose inputs are all refused proves little. */
extern unsigned long fuzz_accepted, fuzz_checked;

/* Ends the run in the way that makes libFuzzer keep the input. */
__attribute__((noreturn)) void fuzz_fail(const char *why);

#define FUZZ_ASSERT(condition) ((condition) ? (void)0 : fuzz_fail("false: " #condition))

/* After a refusal by the library: the cause is one line that is safe to print. */
void fuzz_check_refusal(int err);

/*
 * The corpus fills up with files that are each refused for another reason. So a fuzzer keeps the
 * latest that was accepted, and its mutator now and then gets that back in place of its input.
 * fuzz_recall() returns the size of what is in @data afterwards.
 */
void fuzz_keep(const uint8_t *data, size_t size);
size_t fuzz_recall(uint64_t *random, uint8_t *data, size_t size, size_t max_size);

#endif
