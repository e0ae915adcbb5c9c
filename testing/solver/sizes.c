/* The orders at which tests run. The GPU's boundaries come from its schedule. */
#include "sizes.h"

#include <string.h>

#include "cuda/schedule.h"
#include "testing.h"

enum {
    SMALL = 13,   /* up to here every order is taken */
    BEYOND = 200, /* the tests of large systems choose their own orders */
    QUICK_LARGEST = 195,
    FIRST_SPILL = 112 /* the largest z whose fragments all fit an H100's shared memory */
};

static const int samples[] = {1, 2, 3, 8, 13, 22, 32, 37, 64, 89, 131, 195, 0};
static const int quick_samples[] = {3, 13, 37, 70, 131, 0};

/* Whether n is the largest order of some kernel, in any type. The CPU's are among these. */
static bool ends_kernel(int n) {
    bool ends = false;
    for (int i = 0; i < BFLY_STAGES; i++)
        ends |= n == bfly_stages[i].most || n == bfly_stages[i].least - 1;
    for (int i = 0; i < BFLY_LANE_SHAPES; i++)
        ends |= n == bfly_lane_shapes[i].order;
    for (int i = 0; i < BFLY_TILE_SHAPES; i++)
        ends |= n == bfly_tile_shapes[i].order;
    for (int i = 0; i < BFLY_CHOLESKY_SHAPES; i++)
        ends |= n == bfly_cholesky_shapes[i].order;
    for (int i = 0; i < BFLY_WARP_SHAPES; i++)
        ends |= n == bfly_warp_shapes[i].order;
    for (int i = 0; i < BFLY_INVERSE_SHAPES; i++)
        ends |= n == bfly_inverse_shapes[i].order;
    for (int type = 0; type < TEST_TYPES; type++)
        ends |= n == 8 * bfly_shared_fragment_warps[type];
    return ends;
}

/* Quick runs take each kernel once: by turns where it has no padding, and where it has the most. */
static bool is_quick_size(int n) {
    int kernels_below = 0, kernels_above = 0;
    for (int order = 1; order < BEYOND; order++)
        *(order < n ? &kernels_below : &kernels_above) += ends_kernel(order);
    if (kernels_above == 0) /* one order serves for all the rest */
        return n == QUICK_LARGEST;
    return n == 1 || ends_kernel(kernels_below % 2 ? n : n - 1);
}

static bool is_size(int n) {
    if (test.quick)
        return is_quick_size(n);
    return n <= SMALL || ends_kernel(n) || ends_kernel(n - 1) || n == FIRST_SPILL ||
           n == FIRST_SPILL + 1;
}

int next_size(int n) {
    while (++n < BEYOND)
        if (is_size(n) && test_wants(n))
            return n;
    return 0;
}

int next_sample_size(int n) {
    const int *sizes = test.quick ? quick_samples : samples;
    while (*sizes && (*sizes <= n || !test_wants(*sizes)))
        sizes++;
    return *sizes;
}

bool has_rough_inverse(char type, int n) {
    bool has = false;
    for (const bfly_stage *stage = bfly_stages; stage < bfly_stages + BFLY_STAGES; stage++)
        has |= stage->engine == BFLY_ENGINE_INVERSE && strchr(stage->types, type) &&
               stage->least <= n && n <= stage->most;
    return has;
}

int64_t batch_count(int n) {
    if (test.quick)
        return n <= 8 ? 35 : n <= 32 ? 9 : 3;
    return n <= 8 ? 293 : n <= 32 ? 71 : n <= 64 ? 19 : 5;
}
