# make static builds build/static/profile, which needs no library and carries both servers.

STATIC_BUILD := $(BUILD)/static

.PHONY: static
static:
	@$(MAKE) BUILD=$(STATIC_BUILD) PROGRAM=$(STATIC_BUILD)/profile IS_STATIC=yes \
		LDFLAGS='$(LDFLAGS) -static' all
	@echo "Built $(STATIC_BUILD)/profile: copy that one file."

ifdef IS_STATIC
# libdw reads modules that are compressed with bzip2, and its archive does not bring that along.
LIBRARIES += -lbz2
CLI_OBJECTS += $(BUILD)/objects/harness/carried_servers.o

$(BUILD)/objects/harness/carried_servers.o: harness/carried_servers.S $(SERVERS)
	@mkdir -p $(@D)
	$(CC) -DSERVER='"$(BUILD)/server"' -DUNOPTIMISED_SERVER='"$(BUILD)/server-unoptimised"' \
		-c -o $@ $<
endif
