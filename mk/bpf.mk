# Each collector/bpf/NAME.bpf.c becomes the bytes of an object file, for a C file to include as
# "bpf/NAME.bytes". Without clang, or with BPF_CLANG= , there are no bytes, and the program says so
# where it would have used them. The objects hold nothing of the processor that builds them.

BPF_CLANG ?= $(shell command -v clang)
BPF_CLANG := $(BPF_CLANG)
BPF_SOURCES := $(sort $(wildcard collector/bpf/*.bpf.c))
BPF_BUILD := $(BUILD)/generated/bpf
BPF_LANGUAGE := -target bpf -mcpu=v3 -std=gnu11 -ffreestanding -I. \
	-idirafter /usr/include/$(shell uname -m)-linux-gnu
# -g gives the types by which libbpf fits a program to the running kernel.
BPF_COMPILE = $(BPF_CLANG) $(BPF_LANGUAGE) -Wall -Wextra -Wshadow -Wno-unused-parameter -O2 -g \
	-fno-stack-protector -fdebug-compilation-dir=.

LIBRARY_OBJECTS := $(filter-out %.bpf.o,$(LIBRARY_OBJECTS))
LIBRARIES := -lbpf $(LIBRARIES)
GENERATED += $(BPF_SOURCES:collector/bpf/%.bpf.c=$(BPF_BUILD)/%.bytes)

# The bytes are made again when clang comes or goes.
BPF_STAMP := $(BPF_BUILD)/$(if $(BPF_CLANG),with,without)-clang
$(BPF_STAMP):
	@mkdir -p $(@D)
	$(RM) $(@D)/with-clang $(@D)/without-clang
	@touch $@

$(BPF_BUILD)/%.bytes: collector/bpf/%.bpf.c mk/bpf.mk $(BPF_STAMP)
ifeq ($(BPF_CLANG),)
	: >$@
else
	$(call progress,BPF,$<)
	$(BPF_COMPILE) -MD -MP -MT $@ -c -o $(@:.bytes=.o) $<
	od -An -v -tu1 $(@:.bytes=.o) | sed 's/[0-9][0-9]*/&,/g' >$@
endif

$(BUILD)/lint/%.bpf.c.types: %.bpf.c
	$(call progress,TYPES,$<)
	@mkdir -p $(@D)
	$(BPF_COMPILE) -Werror -S -o /dev/null -MD -MP -MF $@.d -MT $@ $<
	@touch $@

$(BUILD)/lint/%.bpf.c.tidy: %.bpf.c .clang-tidy $(BUILD)/lint/%.bpf.c.types
	$(call progress,TIDY,$<)
	clang-tidy --quiet $< -- $(BPF_LANGUAGE) >$@.log 2>&1 || { cat $@.log; exit 1; }
	@touch $@

-include $(wildcard $(BPF_BUILD)/*.d)
