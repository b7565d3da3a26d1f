#include "collector/perf/function_entries.h"

#include "collector/elf/debug_file.h"
#include "collector/perf/near_names.h"
#include "model/base/span.h"
#include "model/name.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* How the names go on of whole copies of a function, and of parts that no call begins in. */
static const char *const COPIES[] = {".constprop.", ".isra.",   ".lto_priv.",
                                     ".llvm.",      ".__uniq.", NULL};
static const char *const PARTS[] = {".cold", ".part.", NULL};

struct search {
    struct image *image;
    const char *function;
    struct function_entries *entries;
    struct near_names near;
    struct text name;
    bool is_indirect;
    bool is_imported;
};

static size_t length_before(const char *symbol, size_t length, const char *const *suffixes)
{
    for (; *suffixes; suffixes++) {
        const char *found = memmem(symbol, length, *suffixes, strlen(*suffixes));
        length = found ? (size_t)(found - symbol) : length;
    }
    return length;
}

static bool is_wanted(struct search *search, const char *symbol)
{
    size_t length = name_without_version(symbol, strlen(symbol));
    if (span_is((struct span){symbol, length}, search->function)) {
        return true;
    }
    if (length_before(symbol, length, PARTS) < length) {
        return false;
    }
    name_from_symbol(&search->name, symbol, length_before(symbol, length, COPIES));
    if (search->entries->offsets.count == 0) {
        near_names_consider(&search->near, text_string(&search->name));
    }
    return strcmp(text_string(&search->name), search->function) == 0;
}

static void add_entry(struct search *search, uint64_t address)
{
    struct function_entries *entries = search->entries;
    struct bytes code = image_bytes_at(search->image, address);
    if (code.size == 0) {
        return;
    }
    uint64_t offset = (uint64_t)(code.start - search->image->start);
    for (size_t i = 0; i < entries->offsets.count; i++) {
        if (entries->offsets.items[i] == offset) {
            return;
        }
    }
    ARRAY_PUSH(entries->offsets, offset);
}

static void search_table(struct search *search, Elf *elf, Elf_Scn *table, size_t names)
{
    Elf_Data *data = elf_getdata(table, NULL);
    GElf_Sym symbol;
    for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
        int type = GELF_ST_TYPE(symbol.st_info);
        const char *name = elf_strptr(elf, names, symbol.st_name);
        if ((type != STT_FUNC && type != STT_GNU_IFUNC) || !name || !is_wanted(search, name)) {
            continue;
        }
        if (symbol.st_shndx == SHN_UNDEF) {
            search->is_imported = true;
        } else {
            search->is_indirect |= type == STT_GNU_IFUNC;
            add_entry(search, symbol.st_value);
        }
    }
}

static void search_tables(struct search *search, Elf *elf)
{
    for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) &&
            (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM)) {
            search_table(search, elf, section, header.sh_link);
        }
    }
}

static void search_debug_file(struct search *search, const char *path)
{
    char *whole_path = realpath(path, NULL);
    int root = open("/", O_PATH | O_DIRECTORY | O_CLOEXEC);
    struct debug_search places = {{-1, root}, whole_path ? whole_path : path, NULL};
    struct image debug = {0};
    struct text debug_path = {0};
    if (debug_file_find(&places, search->image, &debug, &debug_path)) {
        search_tables(search, image_elf(&debug));
    }
    text_release(&debug_path);
    image_release(&debug);
    if (root >= 0) {
        close(root);
    }
    free(whole_path);
}

static bool judge(const struct search *search, const char *path, struct error *err)
{
    if (search->is_indirect) {
        error_set(err, "%s only chooses, once, among versions for different processors",
                  search->function);
        return error_remedy(
            err, "Probe the version that runs. A profile of the program shows its name.");
    }
    if (search->entries->offsets.count > 0) {
        return true;
    }
    if (search->is_imported) {
        error_set(err, "%s calls %s, but it is in a library", path, search->function);
        return error_remedy(err, "Give that library's path. To list them: ldd %s", path);
    }
    error_set(err, "%s has no function \"%s\"", path, search->function);
    return near_names_suggest(&search->near,
                              "A function that is always inlined has no entry to probe, and a "
                              "stripped file needs its debug file.",
                              err);
}

bool function_entries_find(struct function_entries *entries, int file, const char *path,
                           const char *function, struct error *err)
{
    struct image image = {0};
    if (!image_map(&image, fcntl(file, F_DUPFD_CLOEXEC, 0))) {
        error_set(err, "%s is not an ELF file", path);
        return error_remedy(err, "Give a compiled program or a shared library.");
    }
    struct search search = {&image, function, entries, .near.typed = function};
    search_tables(&search, image_elf(&image));
    search_debug_file(&search, path);
    bool found = judge(&search, path, err);
    text_release(&search.name);
    image_release(&image);
    return found;
}
