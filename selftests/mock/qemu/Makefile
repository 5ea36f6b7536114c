# SPDX-License-Identifier: GPL-2.0-only
# board.so, which QEMU preloads. Run in an empty folder, with TOP and QEMU (its headers) set.
CORE := $(wildcard $(TOP)/isa/*.c $(TOP)/selftests/mock/*.c)
GLUE := $(wildcard $(TOP)/selftests/mock/qemu/*.c)
objects = $(patsubst $(TOP)/%.c,%.o,$1)

CFLAGS := -std=gnu11 -g -fPIC -fvisibility=hidden -Wall -Wextra -Werror -D_GNU_SOURCE -I$(TOP)
QEMU_CFLAGS := -O2 -fno-strict-aliasing -fwrapv -Wno-unused-parameter -Wno-sign-compare \
	$(addprefix -isystem $(QEMU)/,build src src/include \
		src/host/include/$(shell uname -m) src/host/include/generic) \
	$(patsubst -I%,-isystem %,$(shell pkg-config --cflags glib-2.0))

$(call objects,$(CORE)): CFLAGS += -O3 -march=native
$(call objects,$(GLUE)): CFLAGS += $(QEMU_CFLAGS)

board.so: $(call objects,$(CORE) $(GLUE))
	$(CC) -shared -o $@ $^ -lz

$(call objects,$(CORE) $(GLUE)): %.o: $(TOP)/%.c $(firstword $(MAKEFILE_LIST))
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) -MMD -MP -c -o $@ $<

.PHONY: glue-flags
glue-flags:
	@echo $(CFLAGS) $(QEMU_CFLAGS)

-include $(patsubst %.o,%.d,$(call objects,$(CORE) $(GLUE)))
