#include "collector/symbols.h"

#include "collector/names/module_state.h"
#include "collector/names/symbol_table.h"
#include "model/name.h"

#include <stdlib.h>
#include <string.h>

void symbols_name(struct module *module, struct naming *namings, size_t count,
                  struct profile *profile, struct frame_list *list)
{
    struct symbol *symbols = memory_new(count, sizeof *symbols);
    symbol_table_search(module_elf(module), module_elf(module), namings, count, symbols);
    symbol_table_search(module_debug_elf(module), module_elf(module), namings, count, symbols);
    struct text name = {0};
    struct frame frame = {.module = profile_intern_string(profile, module->path)};
    for (size_t i = 0; i < count; i++) {
        namings[i].unknown = module->kind == MODULE_ANONYMOUS;
        if (symbols[i].name) {
            name_from_symbol(&name, symbols[i].name, strlen(symbols[i].name));
        } else {
            name_from_path(&name, module->path, strlen(module->path));
        }
        frame.name =
            profile_intern_string(profile, namings[i].unknown ? NAME_UNKNOWN : text_string(&name));
        namings[i].first_frame = list->frames.count;
        namings[i].frame_count = 1;
        ARRAY_PUSH(list->frames, profile_frame(profile, frame));
    }
    text_release(&name);
    free(symbols);
}
