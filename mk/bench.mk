# make bench [BENCH="server fold"] [REPEATS=5] runs tests/bench/NAME_bench.py, one at a time.

BENCH ?= $(patsubst tests/bench/%_bench.py,%,$(sort $(wildcard tests/bench/*_bench.py)))

.PHONY: bench
bench: test-programs
	@failed=; for name in $(BENCH); do \
		PYTHONPATH=tests $(PYTHON) tests/bench/$${name}_bench.py || failed="$$failed $$name"; \
	done; \
	[ -z "$$failed" ] || { echo "These benchmarks did not finish:$$failed" >&2; exit 1; }
