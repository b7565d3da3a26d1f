# Naming addresses. The tests build fixtures/names themselves, each with the flags that it tests.

# With the unit tests, so that there is one under the sanitizers too.
unit-programs: $(BUILD)/tests/name_addresses
TEST_PROGRAMS += $(BUILD)/tests/name_addresses
$(BUILD)/tests/name_addresses: $(BUILD)/objects/tests/programs/name_addresses.o \
		$(BUILD)/objects/tests/support/out_of_memory.o $(LIBRARY)
	@mkdir -p $(@D)
	$(call progress,LINK,$@)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBRARIES) $(LDLIBS)

# Small ELF files to start fuzzing from, with their code where the targets ask for names.
NAME_SEEDS := $(BUILD)/fuzz/name-seeds
NAME_SEED_LINK := -nostdlib -Wl,-n,-Ttext=0x1000,-e0,--no-warn-rwx-segments
FUZZ_SEEDS_go_names := $(NAME_SEEDS)/go
FUZZ_SEEDS_elf_names := $(NAME_SEEDS)/elf
FUZZ_SEEDS_line_table := $(NAME_SEEDS)/lines
fuzz-run-line_table: $(addprefix $(NAME_SEEDS)/lines/,dwarf-4 dwarf-5)
fuzz-run-go_names: $(NAME_SEEDS)/go/table
fuzz-run-elf_names: $(addprefix $(NAME_SEEDS)/elf/,dwarf-4 dwarf-5 compressed cpp mini)

$(NAME_SEEDS)/go/table: fixtures/names/go_table.s
	@mkdir -p $(@D)
	$(CC) -static $(NAME_SEED_LINK) -o $@ $<

$(NAME_SEEDS)/elf/dwarf-%: fixtures/names/work.c fixtures/names/unsized.s
	@mkdir -p $(@D)
	$(CC) -O2 -gdwarf-$* -fPIC -shared $(NAME_SEED_LINK) -o $@ $^

$(NAME_SEEDS)/lines/%: $(NAME_SEEDS)/elf/%
	@mkdir -p $(@D)
	objcopy --dump-section .debug_line=$@ $< /dev/null

$(NAME_SEEDS)/elf/cpp: fixtures/names/shapes.cpp
	@mkdir -p $(@D)
	$(CXX) -O2 -g -femit-struct-debug-baseonly -fPIC -shared $(NAME_SEED_LINK),--section-start=.plt=0xfa0 -o $@ $<

$(NAME_SEEDS)/elf/compressed: $(NAME_SEEDS)/elf/dwarf-5
	objcopy --compress-debug-sections $< $@

$(NAME_SEEDS)/elf/mini: $(NAME_SEEDS)/elf/dwarf-5
	xz <$< >$(NAME_SEEDS)/mini.xz
	objcopy --strip-all --add-section .gnu_debugdata=$(NAME_SEEDS)/mini.xz $< $@
