# The style that the experiment's page embeds, the plan's fuzz target, and a server of known cost.

$(BUILD)/objects/harness/report/page.o: harness/report/page.css
FUZZ_SEEDS_plan := fixtures/plans fixtures/experiment
FUZZ_FLAGS_plan := -max_len=4096

TEST_PROGRAMS += build/fixtures/costly_server
build/fixtures/costly_server: fixtures/experiment/costly_server.c
	@mkdir -p $(@D)
	$(CC) -O2 -g -o $@ $<
