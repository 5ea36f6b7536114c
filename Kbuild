# SPDX-License-Identifier: GPL-2.0-only
obj-m += accelq.o

accelq-y := driver/module.o
accelq-y += $(addprefix driver/dpu/, bank_code.o banks.o clock.o code.o irq.o \
	platform.o poll.o reset.o vitis.o vivado.o)
accelq-y += $(addprefix driver/interface/, bank_test.o chardev.o fdinfo.o ioctl.o submit.o \
	sysfs.o uring.o usage.o wait.o)
accelq-y += $(addprefix driver/sched/, blame.o callbacks.o cancel.o complete.o inherit.o pace.o \
	place.o sched.o stats.o watchdog.o)
accelq-y += $(addprefix driver/objects/, admit.o binding.o buffer.o client.o deps.o export.o \
	fence.o order.o process.o program.o queue.o range.o results.o uring_cmd.o workspace.o)
accelq-y += $(addprefix driver/base/, block.o device.o dma.o memory.o reason.o reserve.o user.o)
accelq-y += $(addprefix driver/policy/, arrivals.o budgets.o floor.o policy.o shares.o)
accelq-y += common/admission.o
accelq-y += $(addprefix isa/, clear.o clock.o codec.o footprint.o format.o order.o shape.o \
	sight.o target.o verify.o walk.o window.o writer.o)

ccflags-y := -I$(src) -I$(obj)
# Kernels that are still C89 get the dialect of those that are not.
ccflags-y += $(if $(filter -std=gnu89,$(KBUILD_CFLAGS)),-std=gnu11 -Wno-shift-negative-value)
ccflags-y += -Wno-declaration-after-statement

obj-$(ACCELQ_SELFTESTS) += selftests/mock/modules/

# Compile probes, which driver/base/probes.c explains. Like objects, they run side by side, and again
# when a header or the command changes. The kernel is named in the command for that reason.
probes-c := $(src)/driver/base/probes.c
probe-results := $(shell sed -n 's|^.ifdef PROBE_\(.*\)|driver/base/probe-\1.h|p' $(probes-c))
probe-forms = $(shell sed -n '/^.ifdef PROBE_$*$$/,/^.endif/s/.*if defined(\(.*\))$$/\1/p' $(probes-c))

quiet_cmd_probe = PROBE   $*
      cmd_probe = : $(KERNELRELEASE) $(realpath $(objtree)); errors=;				\
	for form in $(probe-forms) ""; do							\
		if [ -z "$$form" ]; then							\
			printf '%s\n' "$$errors" "accelq: no form of probe $* compiles" >&2;	\
			exit 1;									\
		fi;										\
		errors=$$(echo "$$errors"; echo "With $$form:";					\
			  $(CC) $(c_flags) -w -fsyntax-only -DPROBE_$* -D$$form $< 2>&1) && break; \
	done;											\
	printf '\043define %s\n' $$form >$@

$(obj)/driver/base/probe-%.h: $(probes-c) FORCE
	$(call if_changed_dep,probe)

$(obj)/driver/base/probes.h: $(addprefix $(obj)/, $(probe-results))
	@cat $^ >$@

$(addprefix $(obj)/, $(filter driver/%, $(accelq-y))): | $(obj)/driver/base/probes.h

targets += $(probe-results)
clean-files += driver/base/probes.h
