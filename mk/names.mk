# Naming addresses. The tests build fixtures/names themselves, each in the way that it is about.

LIBRARIES += -ldeflate

TEST_PROGRAMS += $(BUILD)/tests/name_addresses
$(BUILD)/tests/name_addresses: $(BUILD)/objects/tests/programs/name_addresses.o \
		$(BUILD)/objects/tests/support/out_of_memory.o $(LIBRARY)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBRARIES) $(LDLIBS)
