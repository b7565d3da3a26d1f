#include "collector/symbolize/kernel/running_kernel.h"

#include <stdio.h>
#include <string.h>

struct build_id running_kernel_build_id(void)
{
    uint8_t notes[4096];
    FILE *file = fopen("/sys/kernel/notes", "re");
    size_t size = file ? fread(notes, 1, sizeof notes, file) : 0;
    if (file) {
        fclose(file);
    }
    Elf64_Nhdr note;
    for (size_t at = 0; at + sizeof note <= size;) {
        memcpy(&note, notes + at, sizeof note);
        size_t name = at + sizeof note;
        size_t value = name + ((size_t)note.n_namesz + 3) / 4 * 4;
        at = value + ((size_t)note.n_descsz + 3) / 4 * 4;
        if (at <= size && note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof ELF_NOTE_GNU &&
            memcmp(notes + name, ELF_NOTE_GNU, sizeof ELF_NOTE_GNU) == 0) {
            return build_id_from((struct bytes){notes + value, note.n_descsz});
        }
    }
    return (struct build_id){0};
}
