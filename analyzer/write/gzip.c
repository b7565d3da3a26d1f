#include "analyzer/write/gzip.h"

#include "model/base/memory.h"

#include <libdeflate.h>
#include <stdlib.h>

enum {
    /* A larger message gets the fastest compression, since level 6 would take noticeably long. */
    SMALL_MESSAGE = 128 * 1024,
};

void gzip_add(struct text *bytes, const uint8_t *message, size_t length)
{
    struct libdeflate_compressor *compressor =
        libdeflate_alloc_compressor(length < SMALL_MESSAGE ? 6 : 1);
    if (!compressor) {
        out_of_memory();
    }
    size_t room = libdeflate_gzip_compress_bound(compressor, length);
    void *gzipped = memory_resize(NULL, room, 1);
    text_add(bytes, gzipped, libdeflate_gzip_compress(compressor, message, length, gzipped, room));
    free(gzipped);
    libdeflate_free_compressor(compressor);
}
