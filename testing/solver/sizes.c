/* The tables of orders. Each ends with 0. */
#include "sizes.h"

#include "testing.h"

static const int edges[] = {1,  2,  3,  4,  5,   6,   7,   8,   9,   10,  11,  12,  13, 16, 17,
                            20, 21, 24, 25, 32,  33,  40,  41,  48,  49,  50,  56,  57, 64, 65,
                            80, 81, 96, 97, 112, 113, 128, 129, 160, 161, 192, 193, 0};
static const int quick_edges[] = {1,  3,  6,  7,  10, 11,  16,  19,  21,  32, 33,
                                  48, 50, 64, 65, 89, 127, 131, 163, 195, 0};
static const int samples[] = {1, 2, 3, 8, 13, 22, 32, 37, 64, 89, 131, 195, 0};
static const int quick_samples[] = {3, 13, 37, 70, 131, 0};

static int next_in(const int *sizes, int n) {
    while (*sizes && (*sizes <= n || !test_wants(*sizes)))
        sizes++;
    return *sizes;
}

int next_size(int n) {
    return next_in(test.quick ? quick_edges : edges, n);
}

int next_sample_size(int n) {
    return next_in(test.quick ? quick_samples : samples, n);
}

int64_t batch_count(int n) {
    if (test.quick)
        return n <= 8 ? 35 : n <= 32 ? 9 : 3;
    return n <= 8 ? 293 : n <= 32 ? 71 : n <= 64 ? 19 : 5;
}
