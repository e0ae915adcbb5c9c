/* Shares the elementwise functions out among threads, in pieces for this processor's kernels. */
#include "common/elementwise.h"
#include "common/types.h"
#include "cpu/threads.h"
#include "kernels.h"

enum {
    PIECE = 2048,           /* elements: a multiple of every vector and cache line */
    WORTH_THREADS = 1 << 15 /* fewer elements are done before a team has started */
};

/* A function of `count` elements, each taken `rounds` times. A piece meets all its rounds while it
 * is in the cache. */
typedef struct {
    int64_t count, rounds;
    void (*apply)(const void *task, int64_t first, int64_t end, int64_t round);
    const void *task;
} loop;

/* A thread has the same part in every call, which may thus still be in its cache. */
static void take_part(void *argument, int thread, int threads) {
    const loop *l = argument;
    const int64_t steps = ((l->count - 1) / PIECE + 1) * l->rounds;
    const int64_t share = (steps - 1) / threads + 1, start = share * thread;
    int64_t first = start / l->rounds * PIECE, round = start % l->rounds;
    for (int64_t step = 0; step < share && first < l->count; step++) {
        l->apply(l->task, first, l->count - first < PIECE ? l->count : first + PIECE, round);
        if (++round == l->rounds) {
            round = 0;
            first += PIECE;
        }
    }
}

static bfly_status run(loop l) {
    bfly_threads_run(bfly_threads_for(l.count * l.rounds, WORTH_THREADS), take_part, &l);
    return BFLY_SUCCESS;
}

/* ---- Complex division ----------------------------------------------------------------------- */

typedef struct {
    bfly_divide_kernel *kernel;
    const void *a, *b, *c;
    double delta;
    void *out;
} divide_task;

static void divide_piece(const void *task, int64_t first, int64_t end, int64_t round) {
    const divide_task *t = task;
    (void)round;
    t->kernel(first, end, t->a, t->b, t->c, t->delta, t->out);
}

static bfly_status conj_mul_div(bfly_context context, bfly_type type, int64_t count, const void *a,
                                const void *b, const void *c, double delta, void *out) {
    static bfly_divide_kernel *const in_float[] = {BFLY_EACH_ISA(bfly_divide_s)};
    static bfly_divide_kernel *const in_double[] = {BFLY_EACH_ISA(bfly_divide_d)};
    bfly_divide_kernel *kernel = (bfly_is_double(type) ? in_double : in_float)[bfly_cpu_isa()];
    (void)context;
    return run((loop){count, 1, divide_piece, &(divide_task){kernel, a, b, c, delta, out}});
}

/* ---- Trigonometry --------------------------------------------------------------------------- */

typedef struct {
    bfly_trig_kernel *kernel;
    const void *x;
    void *s, *c;
} trig_task;

static void trig_piece(const void *task, int64_t first, int64_t end, int64_t round) {
    const trig_task *t = task;
    (void)round;
    t->kernel(first, end, t->x, t->s, t->c);
}

static bfly_status sin_cos(bfly_context context, bfly_type type, int64_t count, const void *x,
                           void *s, void *c) {
    static bfly_trig_kernel *const in_float[] = {BFLY_EACH_ISA(bfly_trig_s)};
    static bfly_trig_kernel *const in_double[] = {BFLY_EACH_ISA(bfly_trig_d)};
    bfly_trig_kernel *kernel = (bfly_is_double(type) ? in_double : in_float)[bfly_cpu_isa()];
    (void)context;
    return run((loop){count, 1, trig_piece, &(trig_task){kernel, x, s, c}});
}

/* ---- Hashing -------------------------------------------------------------------------------- */

typedef struct {
    bfly_hash_kernel *kernel;
    const int32_t *coords, *offsets;
    int64_t *out;
    int64_t out_pitch;
} hash_task;

static void hash_piece(const void *task, int64_t first, int64_t end, int64_t offset) {
    const hash_task *t = task;
    t->kernel(end - first, t->coords + first * BFLY_COORD_WORDS,
              t->offsets + offset * BFLY_OFFSET_WORDS, t->out + offset * t->out_pitch + first);
}

static bfly_status hash_coords(bfly_context context, int64_t count, const int32_t *coords,
                               int64_t offset_count, const int32_t *offsets, int64_t *out,
                               int64_t out_pitch) {
    static bfly_hash_kernel *const kernels[] = {BFLY_EACH_ISA(bfly_hash_int)};
    static const int32_t no_offset[BFLY_OFFSET_WORDS] = {0};
    bfly_hash_kernel *kernel = kernels[bfly_cpu_isa()];
    const int32_t *table = offsets ? offsets : no_offset;
    (void)context;
    hash_task task = {.kernel = kernel, .coords = coords, .offsets = table, .out_pitch = out_pitch};
    task.out = out;
    return run((loop){count, offset_count, hash_piece, &task});
}

const bfly_elementwise_ops bfly_cpu_elementwise = {conj_mul_div, sin_cos, hash_coords};
