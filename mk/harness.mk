# The experiment applies a container's system-call filter to the server.
LIBRARIES += -lseccomp

$(BUILD)/objects/harness/write/page.o: harness/write/page.css
FUZZ_SEEDS_plan := fixtures/plans fixtures/experiment
FUZZ_FLAGS_plan := -max_len=4096
