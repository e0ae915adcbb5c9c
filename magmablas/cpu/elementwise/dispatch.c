/* Shares the elementwise functions out among threads, in pieces for this processor's kernels. */
#include "common/elementwise.h"
#include "common/types.h"
#include "kernels.h"

enum {
    PIECE = 2048,           /* elements: a multiple of every vector and cache line */
    WORTH_THREADS = 1 << 15 /* fewer elements are done before a team has started */
};

static int64_t piece_end(int64_t first, int64_t count) {
    return count - first < PIECE ? count : first + PIECE;
}

static bfly_status conj_mul_div(bfly_context context, bfly_type type, int64_t count, const void *a,
                                const void *b, const void *c, double delta, void *out) {
    static bfly_divide_kernel *const in_float[] = {BFLY_EACH_ISA(bfly_divide_s)};
    static bfly_divide_kernel *const in_double[] = {BFLY_EACH_ISA(bfly_divide_d)};
    bfly_divide_kernel *kernel = (bfly_is_double(type) ? in_double : in_float)[bfly_cpu_isa()];
    (void)context;
#pragma omp parallel for schedule(static) if (count >= WORTH_THREADS)
    for (int64_t first = 0; first < count; first += PIECE)
        kernel(first, piece_end(first, count), a, b, c, delta, out);
    return BFLY_SUCCESS;
}

static bfly_status sin_cos(bfly_context context, bfly_type type, int64_t count, const void *x,
                           void *s, void *c) {
    static bfly_trig_kernel *const in_float[] = {BFLY_EACH_ISA(bfly_trig_s)};
    static bfly_trig_kernel *const in_double[] = {BFLY_EACH_ISA(bfly_trig_d)};
    bfly_trig_kernel *kernel = (bfly_is_double(type) ? in_double : in_float)[bfly_cpu_isa()];
    (void)context;
#pragma omp parallel for schedule(static) if (count >= WORTH_THREADS)
    for (int64_t first = 0; first < count; first += PIECE)
        kernel(first, piece_end(first, count), x, s, c);
    return BFLY_SUCCESS;
}

/* A piece of rows stays in the cache while it meets every offset. */
static bfly_status hash_coords(bfly_context context, int64_t count, const int32_t *coords,
                               int64_t offset_count, const int32_t *offsets, int64_t *out,
                               int64_t out_pitch) {
    static bfly_hash_kernel *const kernels[] = {BFLY_EACH_ISA(bfly_hash_int)};
    static const int32_t no_offset[BFLY_OFFSET_WORDS] = {0};
    bfly_hash_kernel *kernel = kernels[bfly_cpu_isa()];
    const int32_t *table = offsets ? offsets : no_offset;
    (void)context;
#pragma omp parallel for collapse(2) schedule(static) if (count * offset_count >= WORTH_THREADS)
    for (int64_t first = 0; first < count; first += PIECE)
        for (int64_t k = 0; k < offset_count; k++)
            kernel(piece_end(first, count) - first, coords + first * BFLY_COORD_WORDS,
                   table + k * BFLY_OFFSET_WORDS, out + k * out_pitch + first);
    return BFLY_SUCCESS;
}

const bfly_elementwise_ops bfly_cpu_elementwise = {conj_mul_div, sin_cos, hash_coords};
