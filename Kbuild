# SPDX-License-Identifier: GPL-2.0-only
obj-m += accelq.o

accelq-y := $(addprefix driver/, binding.o buffer.o client.o device.o export.o fence.o gate.o \
	ioctl.o job.o memory.o module.o policy.o program.o queue.o reason.o results.o \
	sched.o stats.o uring.o user.o watchdog.o workspace.o)
accelq-y += $(addprefix driver/dpu/, banks.o code.o dpu.o irq.o node.o verify.o vitis.o \
	vivado.o)
accelq-y += $(addprefix isa/, clock.o codec.o footprint.o format.o order.o target.o walk.o window.o)

ccflags-y := -I$(src)

obj-$(ACCELQ_SELFTESTS) += selftests/modules/
