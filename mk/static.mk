# make static builds build/static/profile, which needs no library and carries both servers.

STATIC := $(BUILD)/static

# The usual build loads capstone when it is first needed.
STATIC_LIBRARIES := $(addprefix -u ,cs_open cs_option cs_disasm cs_free cs_close) -lcapstone

.PHONY: static
static: $(STATIC)/profile
	@echo "Built $<: copy that one file."

$(STATIC)/carried_servers.o: harness/plan/carried_servers.S $(STATIC_SERVERS)
	$(CC) -DSERVER='"$(STATIC)/server"' -DUNOPTIMISED_SERVER='"$(STATIC)/server-unoptimised"' \
		-c -o $@ $<

# libdw.a, unlike the shared library, does not bring bzip2 along. Our library comes again at
# the end for collector/elf/static_search.c.
$(STATIC)/profile: $(PROGRAM) $(STATIC)/carried_servers.o
	$(call progress,LINK,$@)
	$(CC) $(CFLAGS) $(LDFLAGS) -static -o $@ $(CLI_OBJECTS) $(STATIC)/carried_servers.o $(LIBRARY) \
		-Wl,--wrap=dlopen,--wrap=dlerror \
		-Wl,--start-group $(LIBRARIES) $(STATIC_LIBRARIES) -lbz2 $(LDLIBS) -Wl,--end-group $(LIBRARY)
