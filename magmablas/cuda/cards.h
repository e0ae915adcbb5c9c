/* What the choice of kernels depends on, and its values for one card of each kind. This is C, since
 * the tests and the emulator read it too. */
#ifndef BFLY_CUDA_CARDS_H
#define BFLY_CUDA_CARDS_H

#include <stddef.h>
#include <string.h>

typedef struct {
    const char *name;
    int architecture; /* of the code that it loads, such as 90 */
    int shared_bytes; /* the most for one thread block */
    int fp64_ratio;   /* the FP32 rate over the FP64 rate */
} bfly_card;

static const bfly_card bfly_cards[] = {{"h100", 90, 227 << 10, 2},
                                       {"a100", 80, 163 << 10, 2},
                                       {"rtx4090", 89, 99 << 10, 64},
                                       {"t4", 75, 64 << 10, 32}};
enum { BFLY_CARD_COUNT = sizeof bfly_cards / sizeof *bfly_cards };

/* NULL if there is none. */
static inline const bfly_card *bfly_card_named(const char *name) {
    for (int i = 0; i < BFLY_CARD_COUNT; i++)
        if (strcmp(bfly_cards[i].name, name) == 0)
            return &bfly_cards[i];
    return NULL;
}

#endif
