#include "collector/elf/debug_file.h"

#include "collector/elf/section.h"
#include "collector/host/in_root.h"
#include "model/base/memory.h"

#include <elfutils/libdwelf.h>
#include <libdeflate.h>
#include <string.h>

#define DEBUG_DIRECTORY "/usr/lib/debug"

/* The checksum of a larger file would take so long that it looked like a hang. */
#define CHECKSUM_SIZE_LIMIT ((size_t)8 << 30)

/* What stands before and after the module's directory in the path of a linked debug file. */
static const struct {
    const char *before;
    const char *after;
} LINK_DIRECTORIES[] = {
    {"", ""},
    {"", "/.debug"},
    {DEBUG_DIRECTORY, ""},
};

/* How the right file is known: by its id, or where there is none by its checksum. */
struct identity {
    struct build_id id;
    uint32_t checksum;
};

static bool has_identity(struct image *image, const struct identity *identity)
{
    if (identity->id.size) {
        struct build_id id = image_build_id(image);
        return build_id_equal(&id, &identity->id);
    }
    return image->size <= CHECKSUM_SIZE_LIMIT &&
           libdeflate_crc32(0, image->start, image->size) == identity->checksum;
}

static bool holds_names(Elf *elf)
{
    return section_find(elf, ".debug_info") || section_find(elf, ".debug_str") ||
           section_find(elf, ".symtab");
}

static bool try_path(const struct debug_search *search, const struct text *path,
                     const struct identity *identity, struct image *image)
{
    for (size_t i = 0; i < COUNT_OF(search->roots); i++) {
        int handle = in_root_resolve(search->roots[i], text_string(path));
        if (image_map(image, reopen_if_regular(handle)) && holds_names(image_elf(image)) &&
            has_identity(image, identity)) {
            return true;
        }
        image_release(image);
        /* A debug link often has the name of the module itself. */
        if (handle >= 0 && search->mismatch && strcmp(text_string(path), search->path) != 0) {
            text_truncate(search->mismatch, 0);
            text_add_string(search->mismatch, text_string(path));
        }
    }
    return false;
}

static bool try_build_id(const struct debug_search *search, const struct identity *identity,
                         struct image *image, struct text *path)
{
    if (identity->id.size < 2) {
        return false;
    }
    struct build_id_text text = build_id_text(&identity->id);
    text_truncate(path, 0);
    text_add_format(path, DEBUG_DIRECTORY "/.build-id/%.2s/%s.debug", text.digits, text.digits + 2);
    return try_path(search, path, identity, image);
}

static int directory_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash - path) : 0;
}

bool debug_file_find(const struct debug_search *search, struct image *module, struct image *debug,
                     struct text *path)
{
    struct identity identity = {.id = image_build_id(module)};
    if (try_build_id(search, &identity, debug, path)) {
        return true;
    }
    Elf *elf = image_elf(module);
    const char *link = elf ? dwelf_elf_gnu_debuglink(elf, &identity.checksum) : NULL;
    for (size_t i = 0; link && i < COUNT_OF(LINK_DIRECTORIES); i++) {
        text_truncate(path, 0);
        text_add_format(path, "%s%.*s%s/%s", LINK_DIRECTORIES[i].before,
                        directory_length(search->path), search->path, LINK_DIRECTORIES[i].after,
                        link);
        if (try_path(search, path, &identity, debug)) {
            return true;
        }
    }
    return false;
}

/* The section holds a path, a NUL and the id. */
static const char *read_shared_link(Elf *debug, struct build_id *id)
{
    struct bytes link = section_stored_bytes(section_find(debug, ".gnu_debugaltlink"));
    const uint8_t *end = link.start ? memchr(link.start, 0, link.size) : NULL;
    if (end) {
        *id = build_id_from((struct bytes){end + 1, link.size - (size_t)(end + 1 - link.start)});
    }
    return id->size ? (const char *)link.start : NULL;
}

struct build_id debug_file_shared_id(Elf *debug)
{
    struct build_id id = {0};
    read_shared_link(debug, &id);
    return id;
}

bool debug_file_find_shared(const struct debug_search *search, Elf *debug, struct image *shared)
{
    struct identity identity = {0};
    const char *link = read_shared_link(debug, &identity.id);
    if (!link) {
        return false;
    }
    struct text path = {0};
    text_add_format(&path, "%.*s/%s", link[0] == '/' ? 0 : directory_length(search->path),
                    search->path, link);
    bool found = try_path(search, &path, &identity, shared) ||
                 try_build_id(search, &identity, shared, &path);
    text_release(&path);
    return found;
}
