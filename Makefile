# make            builds ./profile and build/server
# make demo       profiles the server under load
# make check      runs the tests
# make bench      measures speed and memory beside peers
# make lint       checks format, style, types and the direction of includes
# make install    honours PREFIX and DESTDIR
#
# Each job beyond the plain build has its own file in mk/.

VERSION := 0.1.0

BUILD ?= build
PROGRAM ?= profile
CFLAGS ?= -O2 -g
PYTHON ?= $(firstword $(wildcard /usr/bin/python3) python3)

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
	-linih -lzstd -llzma -lz -lm -pthread

# The files of mk/ add to these.
GENERATED :=
TEST_PROGRAMS :=

.PHONY: all clean
.DELETE_ON_ERROR:
all: $(PROGRAM)

include $(sort $(wildcard mk/*.mk))

$(PROGRAM): $(CLI_OBJECTS) $(LIBRARY)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBRARIES) $(LDLIBS)

$(LIBRARY): $(LIBRARY_OBJECTS)
	$(RM) $@
	$(AR) qcs $@ $^

$(BUILD)/objects/%.o: %.c | $(GENERATED)
	@mkdir -p $(@D)
	$(COMPILE) -MD -MP -c -o $@ $<

# Here and not in mk/, where TEST_PROGRAMS is still growing.
.PHONY: test-programs
test-programs: all $(TEST_PROGRAMS)

clean:
	$(RM) -r $(BUILD) $(PROGRAM)

-include $(shell find $(BUILD)/objects -name '*.d' 2>/dev/null)
