# Format, style and types. A file that has passed is checked again only when it, or what it
# includes, changes.

C_FILES := $(sort $(shell find model collector analyzer harness cli server tests fixtures \
	-name '*.[ch]' 2>/dev/null))
C_SOURCES := $(filter %.c,$(C_FILES))
TYPED_SOURCES := $(filter-out tests/% fixtures/%,$(C_SOURCES))

SHELL_FILES := .ci/run $(sort $(shell find scripts tests fixtures -name '*.sh' -o -name '*.bash'))

.PHONY: lint lint-format lint-layers lint-shell lint-python lint-types lint-tidy
lint: lint-format lint-layers lint-shell lint-python lint-types lint-tidy

lint-layers:
	$(PYTHON) scripts/layers.py

lint-shell:
	shellcheck $(SHELL_FILES)

lint-format:
	clang-format --dry-run --Werror $(C_FILES)

lint-types: $(TYPED_SOURCES:%=$(BUILD)/lint/%.types)
$(BUILD)/lint/%.types: % | generated
	$(call progress,TYPES,$<)
	@mkdir -p $(@D)
	$(COMPILE) -Werror -S -o /dev/null -MD -MP -MF $@.d -MT $@ $<
	@touch $@

lint-tidy: $(C_SOURCES:%=$(BUILD)/lint/%.tidy)
$(BUILD)/lint/%.tidy: % .clang-tidy | generated
	$(call progress,TIDY,$<)
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) -M -MP -MF $@.d -MT $@ $<
	clang-tidy --quiet $< -- $(LANGUAGE) >$@.log 2>&1 || { cat $@.log; exit 1; }
	@touch $@

lint-python:
	$(PYTHON) -m flake8
	$(PYTHON) -m mypy --strict --cache-dir=$(BUILD)/lint/mypy $(wildcard scripts/*.py)

-include $(shell find $(BUILD)/lint -name '*.d' 2>/dev/null)
