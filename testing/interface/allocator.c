/* Replaces glibc's allocation functions in this program. Requests from other libraries pass, since
 * OpenMP's runtime ends the process when one fails. */
#include "allocator.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>

#include <bfly.h>

#ifndef __has_feature
#define __has_feature(feature) 0
#endif
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__) ||                               \
    __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define SANITIZED 1
#else
#define SANITIZED 0
#endif

enum { MOST_BLOCKS = 256 };

const bool allocator_installed = !SANITIZED;

static void *_Atomic blocks[MOST_BLOCKS];
static void *_Atomic library; /* where libbfly is loaded, while it is watched */
static atomic_int requests, refused_request;

static void *library_of(const void *address) {
    Dl_info found;
    return dladdr(address, &found) ? found.dli_fbase : NULL;
}

void allocator_watch(int refused) {
    requests = 0;
    refused_request = refused;
    library = library_of(bfly_version());
}

int allocator_stop(void) {
    library = NULL;
    return requests;
}

int allocator_live(void) {
    int live = 0;
    for (int i = 0; i < MOST_BLOCKS; i++)
        live += blocks[i] != NULL;
    return live;
}

#if !SANITIZED
#pragma GCC visibility push(default)

void *__libc_malloc(size_t bytes);
void *__libc_calloc(size_t count, size_t size);
void *__libc_memalign(size_t alignment, size_t bytes);
void __libc_free(void *block);

static void replace_block(void *old, void *new) {
    for (int i = 0; i < MOST_BLOCKS; i++) {
        void *expected = old;
        if (blocks[i] == old && atomic_compare_exchange_strong(&blocks[i], &expected, new))
            return;
    }
}

static void *hand_over(void *block, const void *caller) {
    if (!library || library_of(caller) != library)
        return block;
    if (requests++ == refused_request) {
        __libc_free(block);
        return NULL;
    }
    replace_block(NULL, block);
    return block;
}

void *malloc(size_t bytes) {
    return hand_over(__libc_malloc(bytes), __builtin_return_address(0));
}

void *calloc(size_t count, size_t size) {
    return hand_over(__libc_calloc(count, size), __builtin_return_address(0));
}

void *aligned_alloc(size_t alignment, size_t bytes) {
    return hand_over(__libc_memalign(alignment, bytes), __builtin_return_address(0));
}

int posix_memalign(void **memory, size_t alignment, size_t bytes) {
    void *block = hand_over(__libc_memalign(alignment, bytes), __builtin_return_address(0));
    if (!block)
        return ENOMEM;
    *memory = block;
    return 0;
}

void free(void *block) {
    if (block)
        replace_block(block, NULL);
    __libc_free(block);
}

#pragma GCC visibility pop
#endif
