# The tests: cmocka programs in tests/unit, and pytest for all that runs the product.

UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(sort $(wildcard tests/unit/*_test.c)))
SUPPORT_OBJECTS := $(patsubst %.c,$(BUILD)/objects/%.o,$(sort $(wildcard tests/support/*.c)))
TEST_PROGRAMS += $(UNIT_TESTS)
.SECONDARY: $(UNIT_TESTS:$(BUILD)/%=$(BUILD)/objects/%.o)

$(SUPPORT): $(SUPPORT_OBJECTS)
	$(RM) $@
	$(AR) qcs $@ $^

$(BUILD)/tests/unit/%: $(BUILD)/objects/tests/unit/%.o $(SUPPORT) $(SERVER_LIBRARY) $(LIBRARY)
	$(call progress,LINK,$@)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.o,$^) \
		-Wl,--start-group $(filter %.a,$^) -Wl,--end-group -lcmocka $(LIBRARIES) $(LDLIBS)

SANITIZED := $(BUILD)/sanitized
SANITIZED_CFLAGS := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all

.PHONY: check check-all check-slow unit-programs sanitized-programs
unit-programs: $(UNIT_TESTS)

# The programs that tests profile are not rebuilt: their stacks must stay as they are known.
sanitized-programs:
	@$(MAKE) BUILD=$(SANITIZED) PROGRAM=$(SANITIZED)/profile CFLAGS='$(SANITIZED_CFLAGS)' \
		all unit-programs

# Only slow tests run these, so `make check` does not build them. For a PIE, Go compiles its whole
# runtime again.
SLOW_TEST_PROGRAMS = $(STACKS)/go-stripped

RUN_SUITES = $(PYTHON) scripts/check.py $(BUILD) $(PROGRAM) $(SANITIZED)

check: everyday-programs
	@$(RUN_SUITES) everyday

check-slow: test-programs sanitized-programs
	@$(RUN_SUITES) slow sanitized

check-all: test-programs sanitized-programs
	@$(RUN_SUITES) everyday slow sanitized
