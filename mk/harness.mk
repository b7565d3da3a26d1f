# The style that the experiment's page embeds, and the plan's fuzz target.

$(BUILD)/objects/harness/write/page.o: harness/report/page.css
FUZZ_SEEDS_plan := fixtures/plans fixtures/experiment
FUZZ_FLAGS_plan := -max_len=4096
