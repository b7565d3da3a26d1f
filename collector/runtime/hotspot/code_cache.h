/* Finds the piece of generated code, which the JVM calls a blob, that holds an address. */
#pragma once

#include "collector/runtime/hotspot/vm.h"

enum {
    CODE_HEAP_LIMIT = 8
};

enum blob_kind {
    BLOB_COMPILED,       /* a Java method, from either compiler */
    BLOB_NATIVE_WRAPPER, /* calls a native method, or stands for one of the JVM's */
    BLOB_INTERPRETER,
    BLOB_ADAPTER,  /* between compiled and interpreted frames */
    BLOB_DISPATCH, /* jumps to a method, and leaves the stack alone */
    BLOB_TRAP,     /* compiled code calls it where it has left a path out */
    BLOB_THAW,     /* brings the frames of a virtual thread back from the heap */
    BLOB_STUB,
};

/* An instruction for which the compiler recorded what was inlined. */
struct debug_point {
    uint32_t offset; /* from the blob's code */
    uint32_t scope;  /* where that record is, among the blob's scopes */
};

struct blob {
    uint64_t address;
    uint64_t identity; /* differs for another blob at the same address */
    uint64_t checked_batch;
    uint64_t replaced_batch; /* in it, samples may be of this blob or of the one before */
    bool live;

    enum blob_kind kind;
    uint32_t label; /* its name as a runtime's frame, unless it is a method or the interpreter */
    uint64_t code, code_end;
    uint64_t frame_complete; /* the address; UINT64_MAX if the JVM does not say */
    uint32_t frame_size;     /* in bytes; 0 if the JVM does not say */

    /* Of a method. */
    uint64_t method;
    uint64_t scopes, metadata;
    uint64_t deopt_handlers[2];       /* take the place of the return address in a doomed frame */
    uint32_t original_pc;             /* where in the frame that address is then kept */
    ARRAY(struct debug_point) points; /* ascending */
};

struct code_heap {
    uint64_t start, end;
    uint64_t segment_map;
    unsigned segment_shift;
};

/* Set `vm`, and leave the rest zero. */
struct code_cache {
    const struct vm *vm;
    struct code_heap heaps[CODE_HEAP_LIMIT];
    size_t heap_count;
    struct pair_set addresses;
    ARRAY(struct blob *) blobs;
    size_t size; /* of those, in bytes */
};

/* False until the JVM has made its code cache. */
bool code_cache_open(struct code_cache *cache);
/* Frees every blob. The cache can be used again. */
void code_cache_forget(struct code_cache *cache);

bool code_cache_holds(const struct code_cache *cache, uint64_t address);
/* NULL where there is no code. The blob is not freed, but a later one at its address takes its
 * place. */
struct blob *code_cache_find(struct code_cache *cache, uint64_t address);
/* Whether the blob is still the one of that identity. Reads it once in each batch. */
bool code_cache_confirms(const struct code_cache *cache, struct blob *blob, uint64_t identity);
