# make fuzz [FUZZ="http plan"] [FUZZ_SECONDS=60] runs tests/fuzz/NAME_fuzz.c under libFuzzer, ASan
# and UBSan. Its seeds are the files in fixtures/fuzz/NAME/ and in the directories that another
# file of mk/ adds to FUZZ_SEEDS_NAME; FUZZ_FLAGS_NAME holds further flags for libFuzzer. What a
# run learns, and any input that fails, stays in build/fuzz/NAME/.

FUZZ ?= $(patsubst tests/fuzz/%_fuzz.c,%,$(sort $(wildcard tests/fuzz/*_fuzz.c)))
FUZZ_SECONDS ?= 60
FUZZ_BUILD := $(BUILD)/fuzz
FUZZ_CFLAGS := -O1 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all

# For the inner make, in which BUILD is the outer one's FUZZ_BUILD.
$(BUILD)/%_fuzz: $(BUILD)/objects/tests/fuzz/%_fuzz.o $(SUPPORT) $(SERVER_LIBRARY) $(LIBRARY)
	$(call progress,LINK,$@)
	$(CC) $(CFLAGS) -fsanitize=fuzzer $(LDFLAGS) -o $@ $(filter %.o,$^) \
		-Wl,--start-group $(filter %.a,$^) -Wl,--end-group $(LIBRARIES) $(LDLIBS)
.PRECIOUS: $(BUILD)/objects/tests/fuzz/%_fuzz.o

.PHONY: fuzz fuzz-programs
fuzz: $(FUZZ:%=fuzz-run-%)

fuzz-programs:
	@$(MAKE) BUILD=$(FUZZ_BUILD) CC=clang CFLAGS='$(FUZZ_CFLAGS)' \
		$(FUZZ:%=$(FUZZ_BUILD)/%_fuzz)

fuzz-run-%: fuzz-programs
	@mkdir -p $(FUZZ_BUILD)/$*/corpus
	@echo "Fuzzing $* for $(FUZZ_SECONDS) s"
	@$(FUZZ_BUILD)/$*_fuzz -max_total_time=$(FUZZ_SECONDS) -timeout=25 \
		-artifact_prefix=$(FUZZ_BUILD)/$*/ $(FUZZ_FLAGS_$*) $(FUZZ_BUILD)/$*/corpus \
		$(wildcard fixtures/fuzz/$*) $(FUZZ_SEEDS_$*) >$(FUZZ_BUILD)/$*/log 2>&1 \
		|| { tail -n 60 $(FUZZ_BUILD)/$*/log; exit 1; }
	@echo "$*: $$(tail -n 1 $(FUZZ_BUILD)/$*/log), and no fault"
