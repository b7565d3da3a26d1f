# The readers' fuzz targets start from the inputs of their tests.

READER_FUZZERS := perf_script folded listing svg pprof json input time_log
FUZZ_SEEDS_perf_script := fixtures/formats/perf-script
FUZZ_SEEDS_folded := fixtures/formats/folded
FUZZ_SEEDS_listing := fixtures/formats/listing
FUZZ_SEEDS_json := fixtures/formats/json
FUZZ_SEEDS_svg := fixtures/formats/svg
FUZZ_SEEDS_input := fixtures/formats fixtures/fuzz/pprof fixtures/fuzz/svg
FUZZ_SEEDS_time_log := fixtures/fuzz/pprof
$(foreach name,$(READER_FUZZERS),$(eval FUZZ_FLAGS_$(name) := -max_len=4096))
