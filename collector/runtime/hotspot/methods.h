/* Remembers Java methods by the address of the JVM's Method, for as long as that can be trusted.
 *
 * Another method can take that address once a class is unloaded. Only a collection of the whole
 * heap unloads classes, and it keeps those whose methods run after it has begun. So what was read
 * holds until the next one begins. If that happened since the sample, a method is taken for the
 * sampled one only if it was there before that one collection too, since it takes two to remove a
 * method and bring it back; or if its class loader has been found unchanged after many. */
#pragma once

#include "collector/runtime/hotspot/method_text.h"

/* In place of a bytecode's index. */
#define NO_BYTECODE UINT32_MAX

struct bytecodes {
    uint64_t start; /* 0 for what is no method */
    uint32_t size;
};

struct known_method {
    uint64_t constant_part;
    uint32_t code_size;
    uint32_t name;   /* its frame without a line; 0 if it could not be read */
    uint32_t loader; /* in `loaders` */
    uint64_t batch;  /* in which it was read */
    /* Some reading found this name while no collection had begun since its batch's samples. */
    bool has_lasted;
    uint32_t lasted_at; /* the count of collections at the last such reading */
    bool trusted;
    bool replaced; /* another method has had its address */
};

struct known_loader {
    uint32_t collections; /* when one of its methods was last read */
    uint32_t survivals;   /* readings at which that count had moved on */
    bool unloads;
};

/* Set `vm`, and leave the rest zero. */
struct methods {
    const struct vm *vm;
    uint64_t batch;
    /* Counts of whole collections: as last read, and in the two batches before. The first of those
     * was read after some of this batch's samples, and the second before all of them. */
    uint32_t collections[3];

    struct pair_set addresses;
    ARRAY(struct known_method) known;
    struct pair_set loader_addresses;
    ARRAY(struct known_loader) loaders;
    struct pair_set positions; /* a method and a bytecode */
    ARRAY(uint32_t) frames;
    struct method_text text;
};

/* Leaves it empty. */
void methods_release(struct methods *methods);

/* Counts collections, once in each batch. The first call should come before any sample. */
void methods_follow_batch(struct methods *methods);

struct bytecodes methods_bytecodes(struct methods *methods, uint64_t address);
/* The number of a runtime's frame, or 0 if that is no method, or may not be the sampled one. */
uint32_t methods_frame(struct methods *methods, uint64_t address, uint32_t bytecode, bool inlined);
/* Roughly, in bytes. */
size_t methods_size(const struct methods *methods);
