# Programs whose profile is known beforehand, built as users build theirs: optimised, and without
# frame pointers.

RECORDING_FIXTURES := $(patsubst %.c,build/%,$(wildcard fixtures/recording/*.c))
TEST_PROGRAMS += $(RECORDING_FIXTURES) build/fixtures/recording/split-fp

# Probing would touch the pages that one of them must leave alone.
RECORDING_COMPILE = $(CC) -D_GNU_SOURCE -I. -O2 -g -fno-stack-clash-protection -pthread

build/fixtures/recording/%: fixtures/recording/%.c fixtures/recording/work.h
	@mkdir -p $(@D)
	$(RECORDING_COMPILE) -fomit-frame-pointer -o $@ $< $(if $(filter deny,$*),-lseccomp)

build/fixtures/recording/split-fp: fixtures/recording/split.c fixtures/recording/work.h
	@mkdir -p $(@D)
	$(RECORDING_COMPILE) -fno-omit-frame-pointer -o $@ $<
