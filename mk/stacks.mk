# The programs of fixtures/stacks: one source, built in each way that changes how it is unwound.
# One whose compiler or linker is missing is left out, and its tests are skipped.

STACKS := build/fixtures/stacks
STACKS_SOURCES := $(addprefix fixtures/stacks/,main.c frames.c system.c machine.c)
STACKS_FLAGS := -std=gnu11 -D_GNU_SOURCE -I. -O2 -g -fomit-frame-pointer -pthread
STACKS_NO_TABLES := -fno-asynchronous-unwind-tables -fno-unwind-tables
stacks_if_found = $(if $(shell command -v $(1)),$(2))

STACKS_LINKERS := bfd $(call stacks_if_found,ld.gold,gold) $(call stacks_if_found,ld.lld,lld)
STACKS_LINKED := $(foreach linker,$(STACKS_LINKERS),$(linker)-pie $(linker)-fixed $(linker)-static)
STACKS_MIDDLES := debug-frame frame-pointers no-rules
STACKS_LINK_pie := -pie
STACKS_LINK_fixed := -no-pie
STACKS_LINK_static := -static
STACKS_MIDDLE_debug-frame := $(STACKS_NO_TABLES)
STACKS_MIDDLE_frame-pointers := $(STACKS_NO_TABLES) -g0 -fno-omit-frame-pointer
STACKS_MIDDLE_no-rules := $(STACKS_NO_TABLES) -g0
STACKS_OBJECTS := $(addprefix $(STACKS)/,main.o frames.o machine.o)

TEST_PROGRAMS += $(addprefix $(STACKS)/,$(STACKS_LINKED) $(STACKS_MIDDLES) bfd-static-pie narrow \
	all-pointers $(call stacks_if_found,musl-gcc,musl) $(call stacks_if_found,go,go go-stripped) \
	$(call stacks_if_found,javac,Hot.class))
.SECONDARY: $(STACKS_OBJECTS) $(addprefix $(STACKS)/,system.o system-static.o middle.o)

$(STACKS)/%.o: fixtures/stacks/%.c fixtures/stacks/kinds.h
	@mkdir -p $(@D)
	gcc $(STACKS_FLAGS) -fPIE -c -o $@ $<

$(STACKS)/system-static.o: fixtures/stacks/system.c fixtures/stacks/kinds.h
	@mkdir -p $(@D)
	gcc $(STACKS_FLAGS) -fPIE -DSTATIC -c -o $@ $<

$(addprefix $(STACKS)/,$(filter-out %-static,$(STACKS_LINKED))): $(STACKS)/system.o
$(addprefix $(STACKS)/,$(filter %-static,$(STACKS_LINKED))): $(STACKS)/system-static.o
$(addprefix $(STACKS)/,$(STACKS_LINKED)): $(STACKS)/%: $(STACKS_OBJECTS) $(STACKS)/middle.o
	gcc -pthread -fuse-ld=$(firstword $(subst -, ,$*)) $(STACKS_LINK_$(lastword $(subst -, ,$*))) \
		-o $@ $^

$(STACKS)/bfd-static-pie: $(STACKS_OBJECTS) $(STACKS)/system-static.o $(STACKS)/middle.o
	gcc -pthread -static-pie -o $@ $^

$(addprefix $(STACKS)/,$(STACKS_MIDDLES)): $(STACKS)/%: fixtures/stacks/middle.c \
		$(STACKS_OBJECTS) $(STACKS)/system.o
	gcc $(STACKS_FLAGS) $(STACKS_MIDDLE_$*) -o $@ $^

$(STACKS)/all-pointers: $(STACKS_SOURCES) fixtures/stacks/middle.c fixtures/stacks/kinds.h
	@mkdir -p $(@D)
	gcc $(STACKS_FLAGS) -fno-omit-frame-pointer -o $@ $(filter %.c,$^)

$(STACKS)/musl: $(STACKS_SOURCES) fixtures/stacks/middle.c fixtures/stacks/kinds.h
	@mkdir -p $(@D)
	musl-gcc $(STACKS_FLAGS) -fno-omit-frame-pointer -o $@ $(filter %.c,$^)

$(STACKS)/narrow: fixtures/stacks/narrow.c
	@mkdir -p $(@D)
	gcc -m32 -O2 -g -static -nostdlib -fno-pie -o $@ $<

STACKS_GO := GOCACHE=$(abspath $(STACKS))/go-cache GOPATH=$(abspath $(STACKS))/go-path \
	CGO_ENABLED=0 go build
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

STACKS_SEEDS := $(BUILD)/fuzz/stack-seeds
FUZZ_SEEDS_unwind := $(STACKS_SEEDS)/unwind
FUZZ_SEEDS_perf_data := $(STACKS_SEEDS)/perf_data
fuzz-run-unwind fuzz-run-perf_data: $(STACKS_SEEDS)
$(STACKS_SEEDS): tests/fuzz/stack_seeds.sh
	$(RM) -r $@
	$< $@
