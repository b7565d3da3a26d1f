# Programs whose profile is known beforehand, built as users build theirs: optimised, and without
# frame pointers.

RECORDING_FIXTURES := $(patsubst %.c,build/%,$(wildcard fixtures/recording/*.c))
TEST_PROGRAMS += $(RECORDING_FIXTURES) build/fixtures/recording/split-fp

# Probing would touch the pages that one of them must leave alone.
RECORDING_COMPILE = $(CC) -D_GNU_SOURCE -I. -O2 -g -fno-stack-clash-protection -pthread
RECORDING_LINK_deny := -lseccomp
RECORDING_LINK_clock_for_cycles := -shared -fPIC -ldl
RECORDING_LINK_small_rings := -shared -fPIC
RECORDING_LINK_old_kernel := -shared -fPIC -ldl

build/fixtures/recording/%: fixtures/recording/%.c fixtures/recording/work.h
	@mkdir -p $(@D)
	$(RECORDING_COMPILE) -fomit-frame-pointer -o $@ $< $(RECORDING_LINK_$*)

build/fixtures/recording/split-fp: fixtures/recording/split.c fixtures/recording/work.h
	@mkdir -p $(@D)
	$(RECORDING_COMPILE) -fno-omit-frame-pointer -o $@ $<
FUZZ_FLAGS_ring := -max_len=4096
