#include "collector/runtime/v8/builtin_names.h"

#include "collector/elf/section.h"

#include <stdlib.h>

enum {
    MOST_TRIES = 8,
    FEWEST_BUILTINS = 1000,
    ISOLATE_WORDS = 1 << 13, /* the table of addresses ends within this many of the root */
    NAME_ENTRY = 24, /* bytes in an entry of the table of names, which starts with the name */
    LONGEST_NAME = 256,
    LARGEST_SECTION = 1 << 24,
};

static const char FIRST_NAME[] = "DeoptimizationEntry_Eager";

struct words {
    uint64_t *items;
    size_t count;
};

/* Stops at the first part that cannot be read. */
static struct words read_words(struct target_memory *memory, uint64_t address, size_t count)
{
    enum {
        PART = 512
    };
    struct words words = {memory_new(count + 1, sizeof(uint64_t)), 0};
    while (words.count < count) {
        size_t part = count - words.count < PART ? count - words.count : PART;
        if (!target_read_now(memory, address + words.count * sizeof(uint64_t),
                             words.items + words.count, part * sizeof(uint64_t))) {
            break;
        }
        words.count += part;
    }
    return words;
}

static void read_addresses(struct v8_builtin_names *names, struct v8_builtins *builtins,
                           const struct runtime_target *target, const struct address_space *space,
                           uint64_t root)
{
    struct words isolate = read_words(target->memory, root, ISOLATE_WORDS);
    for (size_t i = 0; i < isolate.count; i++) {
        const struct mapping *mapping = address_space_find(space, isolate.items[i]);
        uint64_t own =
            mapping ? v8_builtins_address(builtins, target, mapping, isolate.items[i]) : 0;
        if (own != 0) {
            ARRAY_PUSH(names->sorted, (struct v8_builtin){.address = own});
        } else if (names->sorted.count >= FEWEST_BUILTINS) {
            free(isolate.items);
            return;
        } else {
            names->sorted.count = 0;
        }
    }
    names->sorted.count = 0;
    free(isolate.items);
}

/* The file's constant strings, and where they are in the process. */
struct constants {
    struct bytes bytes;
    uint64_t address;
};

static const char *string_at(struct constants constants, uint64_t address)
{
    struct bytes rest = bytes_from(constants.bytes, address - constants.address);
    size_t limit = rest.size < LONGEST_NAME ? rest.size : LONGEST_NAME;
    return limit > 0 && memchr(rest.start, '\0', limit) ? (const char *)rest.start : NULL;
}

static bool take_names(struct v8_builtin_names *names, struct constants constants,
                       struct bytes table)
{
    for (size_t i = 0; i < names->sorted.count; i++) {
        const char *name = string_at(constants, bytes_u64(table, i * NAME_ENTRY));
        if (!name || (i == 0 && strcmp(name, FIRST_NAME) != 0)) {
            return false;
        }
        names->sorted.items[i].name = names->names.length;
        text_add_format(&names->names, "Builtins_%s", name);
        text_add_char(&names->names, '\0');
    }
    return true;
}

static bool search_names(struct v8_builtin_names *names, struct constants constants,
                         struct bytes section)
{
    for (size_t at = 0; at < section.size; at += sizeof(uint64_t)) {
        if (take_names(names, constants, bytes_from(section, at))) {
            return true;
        }
    }
    return false;
}

/* The table is among the constants, unless the file can be loaded at any address. */
static bool read_names(struct v8_builtin_names *names, const struct runtime_target *target)
{
    Elf *elf = module_elf(target->module);
    Elf_Scn *strings = section_find(elf, ".rodata");
    Elf_Scn *tables = section_find(elf, ".data.rel.ro");
    GElf_Shdr strings_header;
    GElf_Shdr header;
    if (!gelf_getshdr(strings, &strings_header) || !gelf_getshdr(tables, &header) ||
        header.sh_size > LARGEST_SECTION) {
        return false;
    }
    struct constants constants = {section_stored_bytes(strings),
                                  strings_header.sh_addr + target->bias};
    struct words words = read_words(target->memory, header.sh_addr + target->bias,
                                    header.sh_size / sizeof(uint64_t));
    struct bytes relocated = {(const uint8_t *)words.items, words.count * sizeof(uint64_t)};
    bool found = search_names(names, constants, relocated) ||
                 search_names(names, constants, constants.bytes);
    free(words.items);
    return found;
}

static int compare_builtins(const void *first, const void *second)
{
    uint64_t left = ((const struct v8_builtin *)first)->address;
    uint64_t right = ((const struct v8_builtin *)second)->address;
    return (left > right) - (left < right);
}

void v8_builtin_names_read(struct v8_builtin_names *names, struct v8_builtins *builtins,
                           const struct runtime_target *target, const struct address_space *space,
                           uint64_t root)
{
    if (root == 0 || names->sorted.count > 0 || names->tries == MOST_TRIES) {
        return;
    }
    if (section_find(module_elf(target->module), ".symtab")) {
        names->tries = MOST_TRIES;
        return;
    }
    names->tries++;
    read_addresses(names, builtins, target, space, root);
    if (names->sorted.count > 0 && read_names(names, target)) {
        qsort(names->sorted.items, names->sorted.count, sizeof(struct v8_builtin),
              compare_builtins);
    } else {
        names->sorted.count = 0;
    }
}

const char *v8_builtin_name(const struct v8_builtin_names *names, uint64_t address)
{
    size_t low = 0;
    for (size_t high = names->sorted.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (names->sorted.items[middle].address <= address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low > 0 ? names->names.bytes + names->sorted.items[low - 1].name : NULL;
}

void v8_builtin_names_release(struct v8_builtin_names *names)
{
    free(names->sorted.items);
    text_release(&names->names);
}
