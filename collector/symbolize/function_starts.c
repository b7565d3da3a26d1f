#include "collector/symbolize/function_starts.h"

#include "collector/elf/section.h"

#include <elfutils/libdw.h>
#include <stdlib.h>
#include <string.h>

static int compare_addresses(const void *first, const void *second)
{
    uint64_t left = *(const uint64_t *)first;
    uint64_t right = *(const uint64_t *)second;
    return (left > right) - (left < right);
}

/* Compilers write a function's address as 32 bits, relative to where those bits are stored. */
static void read_starts(struct function_starts *starts, Elf *elf)
{
    Elf_Scn *section = section_find(elf, ".eh_frame");
    Elf_Data *data = section ? elf_rawdata(section, NULL) : NULL;
    const unsigned char *identity = (const unsigned char *)elf_getident(elf, NULL);
    GElf_Shdr header;
    if (!data || !data->d_buf || !identity || !gelf_getshdr(section, &header)) {
        return;
    }
    Dwarf_CFI_Entry entry;
    for (Dwarf_Off next = 0; dwarf_next_cfi(identity, data, true, next, &next, &entry) == 0;) {
        int32_t distance = 0;
        if (!dwarf_cfi_cie_p(&entry) && entry.fde.end - entry.fde.start >= (long)sizeof distance) {
            memcpy(&distance, entry.fde.start, sizeof distance);
            long offset = entry.fde.start - (const uint8_t *)data->d_buf + distance;
            ARRAY_PUSH(starts->addresses, header.sh_addr + (uint64_t)offset);
        }
    }
    if (starts->addresses.count) {
        qsort(starts->addresses.items, starts->addresses.count, sizeof(uint64_t),
              compare_addresses);
    }
}

uint64_t function_starts_before(struct function_starts *starts, Elf *elf, uint64_t address)
{
    if (!starts->read) {
        starts->read = true;
        read_starts(starts, elf);
    }
    size_t low = 0;
    size_t high = starts->addresses.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (starts->addresses.items[middle] <= address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low ? starts->addresses.items[low - 1] : 0;
}

void function_starts_release(struct function_starts *starts)
{
    free(starts->addresses.items);
    *starts = (struct function_starts){0};
}
