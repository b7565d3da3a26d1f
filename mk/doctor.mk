# The programs of fixtures/clock, and the fuzzer's saved host.

FUZZ_SEEDS_saved_host := fixtures/hosts/xen

TEST_PROGRAMS += build/fixtures/read_clock build/fixtures/without_vdso.so

build/fixtures/read_clock: fixtures/clock/read_clock.c
	@mkdir -p $(@D)
	$(CC) -O2 -g -o $@ $<

build/fixtures/without_vdso.so: fixtures/clock/without_vdso.c
	@mkdir -p $(@D)
	$(CC) -O2 -shared -fPIC -o $@ $<
