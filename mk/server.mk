# The subject of the demo and the ladder, built as users' servers are: optimised, with debugging
# information and no frame pointers, whatever CFLAGS or the distribution's compiler would choose.

SERVER_SOURCES := $(sort $(wildcard server/*.c))
SERVER_FILES := $(SERVER_SOURCES) $(wildcard server/*.h)
SERVERS := $(BUILD)/server $(BUILD)/server-unoptimised
STATIC_SERVERS := $(SERVERS:$(BUILD)/%=$(BUILD)/static/%)

all: $(SERVERS)

$(BUILD)/server $(BUILD)/static/server: OPTIMISATION := -O2
$(BUILD)/server-unoptimised $(BUILD)/static/server-unoptimised: OPTIMISATION := -O0 -U_FORTIFY_SOURCE
$(STATIC_SERVERS): LINKAGE := -static
$(SERVERS) $(STATIC_SERVERS): $(SERVER_FILES) Makefile | $(BUILD)/packages-found
	$(call progress,LINK,$@)
	@mkdir -p $(@D)
	$(COMPILE) $(OPTIMISATION) -g -fomit-frame-pointer $(LDFLAGS) $(LINKAGE) -o $@ \
		$(SERVER_SOURCES) -pthread

# The program carries the source, to compile it for a plan's `build = native`.
GENERATED += $(BUILD)/generated/server-source.tar.bytes
$(BUILD)/generated/server-source.tar.bytes: $(SERVER_FILES)
	@mkdir -p $(@D)
	tar --mtime=@0 --owner=0 --group=0 --numeric-owner --mode=644 -cf $(@:.bytes=) $^
	od -An -v -tu1 $(@:.bytes=) | sed 's/[0-9][0-9]*/&,/g' >$@

# For the unit tests and the fuzz target.
$(SERVER_LIBRARY): $(patsubst %.c,$(BUILD)/objects/%.o,$(filter-out %/main.c,$(SERVER_SOURCES)))
	$(RM) $@
	$(AR) qcs $@ $^
FUZZ_FLAGS_http := -max_len=20000
