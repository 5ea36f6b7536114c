# SPDX-License-Identifier: MIT
# Building and installing, on any distribution: see docs/install.md. Kbuild reads Kbuild, not this.
PREFIX ?= /usr/local
BUILDDIR ?= build/release
KDIR ?= $(or $(KERNEL_SRC),$(SDKTARGETSYSROOT:=/usr/src/kernel),/lib/modules/$(shell uname -r)/build)

BUILD = PREFIX='$(PREFIX)' KDIR='$(KDIR)' packaging/build '$(BUILDDIR)'
KBUILD = -C '$(KDIR)' M='$(CURDIR)'

.PHONY: all install uninstall module modules modules_install kernel-headers deb

all install uninstall:
	@$(BUILD) $@

module modules: kernel-headers
	$(MAKE) $(KBUILD) modules

modules_install: kernel-headers
	$(MAKE) $(KBUILD) $(if $(DESTDIR),INSTALL_MOD_PATH='$(abspath $(DESTDIR))') modules_install

kernel-headers:
	@test -e '$(KDIR)/Makefile' || \
		{ echo 'accelq: no kernel headers in $(KDIR): install them, or set KDIR' >&2; exit 1; }

deb:
	@KDIR='$(KDIR)' packaging/build-deb build/deb

# Development and testing on Debian 12; each target installs the packages that it lacks.
# docs/testing.md describes them.
PREPARE := selftests/vm/prepare

# A folder of real models: the one given, else the one that "make models" filled, else none.
MODELS ?= $(shell selftests/vm/models --where)
# DNNDK may name a folder of real kernels, with the results of a board for two of them.
WITH_MODELS = env -u ACCELQ_MODELS -u ACCELQ_DNNDK $(call with_folder,MODELS) $(call with_folder,DNNDK)
with_folder = $(if $($1),ACCELQ_$1='$(call folder_path,$1)')
folder_path = $(or $(shell realpath -qe -- '$($1)'/),$(error $1=$($1) is not a folder))

.PHONY: help host demo test test-all test-kernels bench fuzz stress lint models man clean

help:
	@echo 'make [CROSS_COMPILE=...]                  build the library and the command'
	@echo 'make install [PREFIX=DIR] [DESTDIR=DIR]   install them; "make uninstall" removes them'
	@echo 'make module [KDIR=DIR]                    build accelq.ko; "make modules_install" installs it'
	@echo 'make deb                                  build Debian packages in build/deb'
	@echo
	@echo 'make demo [MODELS=DIR]                    run a robot with deadlines on the emulated board'
	@echo 'make test [MODELS=DIR] [ONLY=REGEX]       test every feature, in a few minutes'
	@echo 'make test-all [MODELS=DIR] [ONLY=REGEX]   run the rest: kernels, packages, fuzzers'
	@echo '              [DNNDK=DIR]                 and the comparison with a real ZCU102'
	@echo 'make test-kernels [MODELS=DIR]            build and test the module on each supported kernel'
	@echo 'make fuzz [SECONDS=600] [ONLY=...]        run each fuzzer for that long'
	@echo 'make stress [SEED=N]                      100,000 jobs among kills, hangs and unbinds'
	@echo 'make bench [MODELS=DIR] [ONLY=REGEX]      measure accelq and its peers'
	@echo 'make lint [FILES=...]                     run the linters'
	@echo 'make models                               download real models'
	@echo 'make man                                  write man pages for the library to build/man3'
	@echo 'make host                                 build for this machine, in build/host'
	@echo 'make clean                                remove what was built, but not the cache'

host:
	@$(PREPARE) packages build host
	@$(PREPARE) kernel-tools >/dev/null
	@test -e build/host/build.ninja || meson setup build/host -Dtests=true -Dwerror=true
	@ninja -C build/host

demo:
	@$(WITH_MODELS) selftests/tools/demo/run

test test-all: host
	@$(WITH_MODELS) selftests/harness/run-tests $@ '$(value ONLY)'

test-kernels: host
	@$(WITH_MODELS) selftests/driver/kernels/run

fuzz:
	@selftests/harness/fuzz/run $(or $(SECONDS),600) $(ONLY)

stress:
	@selftests/vm/run --cpus 4 --cores 4 --resets --timeout 7200 -- stress $(or $(SEED),1) 100000

bench: host
	@$(WITH_MODELS) selftests/bench/run '$(value ONLY)'

lint: host
	@selftests/harness/lint $(FILES)

models:
	@selftests/vm/models

man:
	@$(PREPARE) packages build lint
	@libsched/man-pages "$$($(PREPARE) kernel-tools)/scripts/kernel-doc" build/man3 libsched/include/*.h

clean:
	rm -rf build
	$(if $(wildcard driver/*.o),$(MAKE) $(KBUILD) clean)
