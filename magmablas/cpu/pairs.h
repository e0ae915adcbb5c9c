/* A depth-2 butterfly of order n, as a list of steps that each combine two positions. */
#ifndef BFLY_CPU_PAIRS_H
#define BFLY_CPU_PAIRS_H

enum { BFLY_OUTER_LEVEL, BFLY_INNER_LEVEL };

/* A position without a partner, in a part of odd length, has i == j. */
typedef struct {
    int i, j, level;
} bfly_positions;

/* The most steps that a butterfly of order n has. */
static inline int bfly_most_pairs(int n) {
    return n + 2;
}

/* Lists the steps of the transposed butterfly, and returns their number. Each position meets its
 * partner in its own half, then its partner in the other half. The two follow each other closely,
 * so that applying the list to the columns of a matrix is one pass over it. */
static inline int bfly_list_pairs(int n, bfly_positions *pairs) {
    const int half = (n + 1) / 2, upper = (half + 1) / 2, lower = (n - half + 1) / 2;
    int count = 0;
    for (int i = 0; i <= upper; i++) {
        if (i < upper)
            pairs[count++] =
                (bfly_positions){i, i + upper < half ? i + upper : i, BFLY_INNER_LEVEL};
        int k = half + i;
        if (i < lower)
            pairs[count++] = (bfly_positions){k, k + lower < n ? k + lower : k, BFLY_INNER_LEVEL};
        if (i < upper)
            pairs[count++] = (bfly_positions){i, k < n ? k : i, BFLY_OUTER_LEVEL};
        /* One round late: if n = 1 mod 4, this position's partner has only now been through. */
        k = upper + i - 1;
        if (i > 0 && k < half)
            pairs[count++] = (bfly_positions){k, k + half < n ? k + half : k, BFLY_OUTER_LEVEL};
    }
    return count;
}

#endif
