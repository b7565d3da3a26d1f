# make            builds ./profile and build/server
# make demo       profiles the server under load
# make check      runs the everyday tests
# make check-all  runs every test, plainly and under ASan and UBSan
# make check-slow runs only what check-all adds to check
# make bench      measures speed and memory beside peers
# make lint       checks format, style, types and the direction of includes
# make fuzz       runs the fuzz targets
# make install    honours PREFIX and DESTDIR, as does uninstall
# make deb        builds a Debian package
# make static     builds one file to copy to a server
#
# V=1 shows the commands, and -j1 runs them one at a time.
# Each job beyond the plain build has its own file in mk/. docs/install.md tells the rest.

VERSION := 0.1.0

BUILD ?= build
PROGRAM ?= profile
CFLAGS ?= -O2 -g
PYTHON ?= $(firstword $(wildcard /usr/bin/python3) python3)
PACKAGES = CC='$(CC)' CPPFLAGS='$(CPPFLAGS)' PYTHON='$(PYTHON)' scripts/packages.sh

# A recipe says what it does with $(call progress,VERB,FILE), which -s and V=1 both turn off.
ifneq ($(V),1)
.SILENT:
ifeq ($(findstring s,$(firstword -$(MAKEFLAGS))),)
progress = @printf '  %-8s %s\n' '$(1)' "$(2)"
endif
endif

MAKEFLAGS += --no-print-directory

# A -j on the command line wins over this one. An inner make shares the jobs of the outer.
ifeq ($(MAKELEVEL)$(filter -j%,$(shell echo "$$MAKEFLAGS")),0)
MAKEFLAGS += -j$(shell nproc)
endif

# These goals first install the packages that they lack. Then each goal gets a make of its own,
# which sees the new tools and cannot race the others, or clean, under -j.
JOBS := $(filter demo check check-all check-slow bench lint fuzz deb static,$(MAKECMDGOALS))
ifneq ($(if $(PACKAGES_READY),,$(JOBS)$(filter clean,$(MAKECMDGOALS))),)

.PHONY: $(MAKECMDGOALS) goals-in-turn
$(sort $(MAKECMDGOALS)): goals-in-turn
	@:
goals-in-turn:
	@$(if $(JOBS),$(PACKAGES) install build $(JOBS:check-%=check))
	@set -e; for goal in $(MAKECMDGOALS); do $(MAKE) PACKAGES_READY=yes $$goal; done

else

WARNINGS := -Wall -Wextra -Wconversion -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes
LANGUAGE := -std=gnu11 -D_GNU_SOURCE -I. -isystem $(BUILD)/generated \
	-DFLAMERIG_VERSION='"$(VERSION)"'
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) $(CFLAGS)

LIBRARY_SOURCES := $(sort $(shell find model collector analyzer harness -name '*.c' 2>/dev/null))
CLI_SOURCES := $(sort $(wildcard cli/*.c))
LIBRARY := $(BUILD)/libflamerig.a
SERVER_LIBRARY := $(BUILD)/libserver.a
SUPPORT := $(BUILD)/libsupport.a
LIBRARY_OBJECTS := $(LIBRARY_SOURCES:%.c=$(BUILD)/objects/%.o)
CLI_OBJECTS := $(CLI_SOURCES:%.c=$(BUILD)/objects/%.o)
LIBRARIES := -lpfm -lunwind-generic -lunwind -ldw -lelf -liberty -lprotobuf-c -lexpat -ljansson \
	-lhttp_parser -lpcre2-8 -lseccomp -lunistring -ldeflate -lzstd -llzma -lz -lm -pthread

# The files of mk/ add to these.
GENERATED :=
TEST_PROGRAMS :=

.PHONY: all clean
.DELETE_ON_ERROR:
all: $(PROGRAM)

include $(sort $(wildcard mk/*.mk))

$(PROGRAM): $(CLI_OBJECTS) $(LIBRARY)
	$(call progress,LINK,$@)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBRARIES) $(LDLIBS)

$(LIBRARY): $(LIBRARY_OBJECTS)
	$(RM) $@
	$(AR) qcs $@ $^

$(BUILD)/objects/%.o: %.c Makefile | $(GENERATED)
	$(call progress,CC,$<)
	@mkdir -p $(@D)
	$(COMPILE) -MD -MP -c -o $@ $<

# Here and not in mk/, where GENERATED and TEST_PROGRAMS are still growing.
.PHONY: generated test-programs everyday-programs
generated: $(GENERATED)
test-programs: all $(TEST_PROGRAMS)
everyday-programs: all $(filter-out $(SLOW_TEST_PROGRAMS),$(TEST_PROGRAMS))
$(GENERATED) $(LIBRARY_OBJECTS) $(CLI_OBJECTS): | $(BUILD)/packages-found

# A missing package is named before the compiler can stumble over it.
$(BUILD)/packages-found: scripts/packages.txt
	@$(PACKAGES) name build
	@mkdir -p $(@D)
	@touch $@

clean:
	$(RM) -r $(BUILD) $(PROGRAM)

-include $(shell find $(BUILD)/objects -name '*.d' 2>/dev/null)

endif
