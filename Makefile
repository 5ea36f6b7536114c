# SPDX-License-Identifier: MIT
# Development and testing on Debian 12; each target installs the packages that it lacks.
# docs/testing.md describes them.
PREPARE := selftests/vm/prepare

# A folder of real models: the one given, else the one that "make models" filled, else none.
MODELS ?= $(shell selftests/vm/models --where)
WITH_MODELS = $(if $(MODELS),ACCELQ_MODELS='$(models_path)',env -u ACCELQ_MODELS)
models_path = $(or $(shell realpath -qe -- '$(MODELS)'/),$(error MODELS=$(MODELS) is not a folder))

.PHONY: help host demo test bench fuzz stress lint models man clean

help:
	@echo 'make demo   [MODELS=DIR]               show preemption on the emulated board'
	@echo 'make test   [MODELS=DIR] [ONLY=REGEX]  run the host and guest tests'
	@echo 'make fuzz   [SECONDS=600] [ONLY=...]   run each fuzzer for that long'
	@echo 'make stress [SEED=N]                   100,000 jobs among kills, hangs and unbinds'
	@echo 'make bench  [MODELS=DIR] [ONLY=REGEX]  measure accelq and its peers'
	@echo 'make lint   [FILES=...]                run the linters'
	@echo 'make models                            download real models'
	@echo 'make man                               write man pages for the library to build/man3'
	@echo 'make host                              build for this machine, in build/host'
	@echo 'make clean                             remove build/, but not the cache'

host:
	@$(PREPARE) packages build host
	@$(PREPARE) kernel-tools >/dev/null
	@test -e build/host/build.ninja || meson setup build/host -Dtests=true -Dwerror=true
	@ninja -C build/host

demo:
	@$(WITH_MODELS) selftests/demo/run

test: host
	@$(WITH_MODELS) selftests/run-tests '$(value ONLY)'

fuzz:
	@selftests/fuzz/run $(or $(SECONDS),600) $(ONLY)

stress:
	@selftests/vm/run --cpus 4 --cores 4 --resets --timeout 7200 -- stress $(or $(SEED),1) 100000

bench: host
	@$(WITH_MODELS) selftests/bench/run '$(value ONLY)'

lint: host
	@selftests/lint $(FILES)

models:
	@selftests/vm/models

man:
	@$(PREPARE) packages build lint
	@libsched/man-pages "$$($(PREPARE) kernel-tools)/scripts/kernel-doc" build/man3 libsched/include/*.h

clean:
	rm -rf build
