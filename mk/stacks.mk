# The programs of fixtures/stacks: one source, built in each way that changes how it is unwound.
# One whose compiler or linker is missing is left out, and its tests are skipped.

STACKS := $(if $(CROSS),$(BUILD),build)/fixtures/stacks
STACKS_CC := $(if $(CROSS),$(CC),gcc)
STACKS_SOURCES := $(addprefix fixtures/stacks/,main.c frames.c system.c machine.c)
STACKS_FLAGS := -std=gnu11 -D_GNU_SOURCE -I. -O2 -g -fomit-frame-pointer -pthread $(STACKS_ALSO)
STACKS_HEADERS := $(wildcard fixtures/stacks/*.h)
STACKS_NO_TABLES := -fno-asynchronous-unwind-tables -fno-unwind-tables
stacks_if_found = $(if $(shell command -v $(1)),$(2))

STACKS_LINKERS := bfd $(call stacks_if_found,ld.gold,gold) $(call stacks_if_found,ld.lld,lld)
STACKS_LINKED := $(foreach linker,$(STACKS_LINKERS),$(linker)-pie $(linker)-fixed $(linker)-static)
STACKS_MIDDLES := debug-frame frame-pointers no-rules
STACKS_LINKER_gold := -fuse-ld=gold
STACKS_LINKER_lld = -fuse-ld=lld -B$(dir $(realpath $(shell command -v ld.lld)))
STACKS_LINK_pie := -pie
STACKS_LINK_fixed := -no-pie
STACKS_LINK_static := -static
STACKS_MIDDLE_debug-frame := $(STACKS_NO_TABLES)
STACKS_MIDDLE_frame-pointers := $(STACKS_NO_TABLES) -g0 -fno-omit-frame-pointer
STACKS_MIDDLE_no-rules := $(STACKS_NO_TABLES) -g0
STACKS_OBJECTS := $(addprefix $(STACKS)/,main.o frames.o machine.o)

STACKS_PROGRAMS := $(addprefix $(STACKS)/,$(STACKS_LINKED) $(STACKS_MIDDLES) bfd-static-pie \
	all-pointers $(call stacks_if_found,go,go go-stripped))
TEST_PROGRAMS += $(STACKS_PROGRAMS) $(addprefix $(STACKS)/,$(call stacks_if_found,musl-gcc,musl) \
	$(call stacks_if_found,javac,Hot.class) $(if $(filter x86_64,$(shell uname -m)),narrow))
.SECONDARY: $(STACKS_OBJECTS) $(addprefix $(STACKS)/,system.o system-static.o middle.o)

$(STACKS)/%.o: fixtures/stacks/%.c $(STACKS_HEADERS)
	@mkdir -p $(@D)
	$(STACKS_CC) $(STACKS_FLAGS) -fPIE -c -o $@ $<

$(STACKS)/system-static.o: fixtures/stacks/system.c $(STACKS_HEADERS)
	@mkdir -p $(@D)
	$(STACKS_CC) $(STACKS_FLAGS) -fPIE -DSTATIC -c -o $@ $<

$(addprefix $(STACKS)/,$(filter-out %-static,$(STACKS_LINKED))): $(STACKS)/system.o
$(addprefix $(STACKS)/,$(filter %-static,$(STACKS_LINKED))): $(STACKS)/system-static.o
$(addprefix $(STACKS)/,$(STACKS_LINKED)): $(STACKS)/%: $(STACKS_OBJECTS) $(STACKS)/middle.o
	$(STACKS_CC) -pthread $(STACKS_LINKER_$(firstword $(subst -, ,$*))) \
		$(STACKS_LINK_$(lastword $(subst -, ,$*))) -o $@ $^

$(STACKS)/bfd-static-pie: $(STACKS_OBJECTS) $(STACKS)/system-static.o $(STACKS)/middle.o
	$(STACKS_CC) -pthread -static-pie -o $@ $^

$(addprefix $(STACKS)/,$(STACKS_MIDDLES)): $(STACKS)/%: fixtures/stacks/middle.c \
		$(STACKS_OBJECTS) $(STACKS)/system.o
	$(STACKS_CC) $(STACKS_FLAGS) $(STACKS_MIDDLE_$*) -o $@ $^

$(STACKS)/all-pointers: $(STACKS_SOURCES) fixtures/stacks/middle.c $(STACKS_HEADERS)
	@mkdir -p $(@D)
	$(STACKS_CC) $(STACKS_FLAGS) -fno-omit-frame-pointer -o $@ $(filter %.c,$^)

# A cross build takes musl from its sysroot, with the settings that musl-gcc would give.
STACKS_MUSL := $(if $(CROSS),$(CC) -specs $(STACKS)/musl.specs,musl-gcc)
$(STACKS)/musl: $(if $(CROSS),$(STACKS)/musl.specs)
$(STACKS)/musl.specs:
	@mkdir -p $(@D)
	root=$$($(CC) -print-sysroot) && \
		sed "s|/usr/|$$root/usr/|g" $$root/usr/lib/*-musl/musl-gcc.specs >$@

$(STACKS)/musl: $(STACKS_SOURCES) fixtures/stacks/middle.c $(STACKS_HEADERS)
	@mkdir -p $(@D)
	$(STACKS_MUSL) $(STACKS_FLAGS) -fno-omit-frame-pointer -o $@ $(filter %.c,$^)

# Before version 15, clang leaves epilogues out of its tables for Arm.
$(STACKS)/clang: $(STACKS_SOURCES) fixtures/stacks/middle.c $(STACKS_HEADERS)
	@mkdir -p $(@D)
	clang --target=$$($(STACKS_CC) -dumpmachine) $(filter --sysroot=%,$(STACKS_CC)) \
		$(STACKS_FLAGS) -fno-omit-frame-pointer -fno-optimize-sibling-calls \
		-no-integrated-as -o $@ $(filter %.c,$^)

$(STACKS)/narrow: fixtures/stacks/narrow.c
	@mkdir -p $(@D)
	$(STACKS_CC) -m32 -O2 -g -static -nostdlib -fno-pie -o $@ $<

STACKS_GO := GOCACHE="$(abspath $(STACKS))/go-cache" GOPATH="$(abspath $(STACKS))/go-path" \
	GOARCH=$(CROSS) CGO_ENABLED=0 go build
$(STACKS)/go: fixtures/stacks/goroutines.go
	$(STACKS_GO) -o $@ $<

$(STACKS)/go-stripped: fixtures/stacks/goroutines.go
	$(STACKS_GO) -buildmode=pie -ldflags='-s -w' -o $@ $<

$(STACKS)/Hot.class: fixtures/stacks/Hot.java
	javac -d $(@D) $<

# In both of these, libunwind repeats every walk, and the two results are compared.
STACKS_CHECKERS := $(BUILD)/tests/profile-twice $(BUILD)/tests/step_stacks
TEST_PROGRAMS += $(STACKS_CHECKERS)
unit-programs: $(STACKS_CHECKERS)
$(BUILD)/tests/profile-twice: $(CLI_OBJECTS)
$(BUILD)/tests/step_stacks: $(BUILD)/objects/tests/programs/step_stacks.o \
		$(BUILD)/objects/tests/support/out_of_memory.o
$(STACKS_CHECKERS): $(BUILD)/objects/tests/programs/both_unwinders.o $(LIBRARY)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -Wl,--wrap=unwinder_walk,--wrap=unwinder_free -o $@ \
		$(filter %.o,$^) $(LIBRARY) $(LIBRARIES) $(LDLIBS)

# For the guests. On Arm, signed/ has the C programs again, with signed return addresses.
.PHONY: stack-programs
stack-programs: $(STACKS_PROGRAMS) $(STACKS)/musl $(STACKS)/clang $(BUILD)/tests/step_stacks
	$(if $(findstring aarch64,$(shell $(CC) -dumpmachine)),$(MAKE) STACKS=$(STACKS)/signed \
		STACKS_ALSO=-mbranch-protection=standard \
		$(patsubst $(STACKS)/%,$(STACKS)/signed/%,$(filter-out $(STACKS)/go $(STACKS)/go-%, \
			$(filter $(STACKS)/%,$^))))

STACKS_SEEDS := $(BUILD)/fuzz/stack-seeds
FUZZ_SEEDS_unwind := $(STACKS_SEEDS)/unwind
FUZZ_SEEDS_perf_data := $(STACKS_SEEDS)/perf_data
fuzz-run-unwind fuzz-run-perf_data: $(STACKS_SEEDS)
$(STACKS_SEEDS): tests/fuzz/stack_seeds.sh
	$(RM) -r $@
	$< $@
