/* Times the array functions: on a GPU beside a copy that moves as many bytes, and on the CPU
 * beside the loop that a user would write. */
#include <complex.h>
#include <math.h>
#include <stdlib.h>

#include "trial.h"

enum { POOL_SCALARS = 1 << 16, MAX_ARRAYS = 4, COORDS = 4, NEIGHBOURS = 27 };
static const double MAX_ARGUMENT = 100;

typedef struct {
    bfly_queue *queue;
    bool single;
    int64_t count;
    void *arrays[MAX_ARRAYS]; /* inputs, then outputs */
    const int32_t *offsets;
} array_call;

/* ---- bfly ----------------------------------------------------------------------------------- */

static void run_sin(const void *argument) {
    const array_call *c = argument;
    void *const *a = c->arrays;
    require(c->single ? bfly_ssin(c->queue, c->count, a[0], a[1])
                      : bfly_dsin(c->queue, c->count, a[0], a[1]));
}

static void run_cos(const void *argument) {
    const array_call *c = argument;
    void *const *a = c->arrays;
    require(c->single ? bfly_scos(c->queue, c->count, a[0], a[1])
                      : bfly_dcos(c->queue, c->count, a[0], a[1]));
}

static void run_sincos(const void *argument) {
    const array_call *c = argument;
    void *const *a = c->arrays;
    require(c->single ? bfly_ssincos(c->queue, c->count, a[0], a[1], a[2])
                      : bfly_dsincos(c->queue, c->count, a[0], a[1], a[2]));
}

static void run_conj_mul_div(const void *argument) {
    const array_call *c = argument;
    void *const *a = c->arrays;
    require(c->single ? bfly_cconj_mul_div(c->queue, c->count, a[0], a[1], a[2], 0, a[3])
                      : bfly_zconj_mul_div(c->queue, c->count, a[0], a[1], a[2], 0, a[3]));
}

static void run_hash(const void *argument) {
    const array_call *c = argument;
    require(bfly_hash_coords(c->queue, c->count, c->arrays[0], c->arrays[1]));
}

static void run_hash_offsets(const void *argument) {
    const array_call *c = argument;
    require(bfly_hash_coords_offsets(c->queue, c->count, c->arrays[0], NEIGHBOURS, c->offsets,
                                     c->arrays[1]));
}

/* ---- Plain loops ---------------------------------------------------------------------------- */

static void loop_trig(const array_call *c, float (*of_float)(float), double (*of_double)(double)) {
    void *const *a = c->arrays;
#pragma omp parallel for
    for (int64_t i = 0; i < c->count; i++)
        if (c->single)
            ((float *)a[1])[i] = of_float(((float *)a[0])[i]);
        else
            ((double *)a[1])[i] = of_double(((double *)a[0])[i]);
}

static void loop_sin(const void *argument) {
    loop_trig(argument, sinf, sin);
}

static void loop_cos(const void *argument) {
    loop_trig(argument, cosf, cos);
}

/* The compiler makes each pair one call of sincos. */
static void loop_sincos(const void *argument) {
    const array_call *c = argument;
    void *const *a = c->arrays;
#pragma omp parallel for
    for (int64_t i = 0; i < c->count; i++)
        if (c->single) {
            const float x = ((float *)a[0])[i];
            ((float *)a[1])[i] = sinf(x);
            ((float *)a[2])[i] = cosf(x);
        } else {
            const double x = ((double *)a[0])[i];
            ((double *)a[1])[i] = sin(x);
            ((double *)a[2])[i] = cos(x);
        }
}

static void loop_conj_mul_div(const void *argument) {
    const array_call *c = argument;
    void *const *a = c->arrays;
#pragma omp parallel for
    for (int64_t i = 0; i < c->count; i++)
        if (c->single)
            ((bfly_cfloat *)a[3])[i] = conjf(((bfly_cfloat *)a[0])[i]) * ((bfly_cfloat *)a[1])[i] /
                                       ((bfly_cfloat *)a[2])[i];
        else
            ((bfly_cdouble *)a[3])[i] = conj(((bfly_cdouble *)a[0])[i]) *
                                        ((bfly_cdouble *)a[1])[i] / ((bfly_cdouble *)a[2])[i];
}

static void loop_hash_with(const array_call *c, const int32_t offset[3], int64_t *out) {
    const uint32_t shift[COORDS] = {0, (uint32_t)offset[0], (uint32_t)offset[1],
                                    (uint32_t)offset[2]};
    const uint32_t *coords = c->arrays[0];
    const int64_t count = c->count;
#pragma omp parallel for
    for (int64_t i = 0; i < count; i++) {
        uint64_t h = UINT64_C(14695981039346656037);
        for (int k = 0; k < COORDS; k++)
            h = (h ^ (coords[COORDS * i + k] + shift[k])) * UINT64_C(1099511628211);
        out[i] = (int64_t)((h >> 60) ^ (h & (UINT64_MAX >> 4)));
    }
}

static void loop_hash(const void *argument) {
    const array_call *c = argument;
    loop_hash_with(c, (int32_t[3]){0}, c->arrays[1]);
}

static void loop_hash_offsets(const void *argument) {
    const array_call *c = argument;
    for (int64_t k = 0; k < NEIGHBOURS; k++)
        loop_hash_with(c, c->offsets + 3 * k, (int64_t *)c->arrays[1] + k * c->count);
}

/* ---- Measuring ------------------------------------------------------------------------------ */

typedef struct {
    const char *name;
    action *run, *loop;
    enum { OF_REALS, OF_COMPLEX, OF_COORDS } domain;
    int widths[MAX_ARRAYS]; /* of an element of each array, in scalars; 0 past the last array */
    int count_divisor;
} utility;

/* Hashes are timed along with type s, whose bit patterns serve as coordinates. */
static const utility UTILITIES[] = {
    {"sin", run_sin, loop_sin, OF_REALS, {1, 1}, 1},
    {"cos", run_cos, loop_cos, OF_REALS, {1, 1}, 1},
    {"sincos", run_sincos, loop_sincos, OF_REALS, {1, 1, 1}, 1},
    {"conj_mul_div", run_conj_mul_div, loop_conj_mul_div, OF_COMPLEX, {1, 1, 1, 1}, 1},
    {"hash", run_hash, loop_hash, OF_COORDS, {COORDS, 2}, 1},
    {"hash_offsets", run_hash_offsets, loop_hash_offsets, OF_COORDS, {COORDS, 2 * NEIGHBOURS}, 16}};

static bool applies(const utility *u, bfly_type type) {
    return u->domain == OF_COORDS ? type == BFLY_S
                                  : (u->domain == OF_COMPLEX) == test_is_complex(type);
}

static const int32_t *reserve_offsets(bench *b) {
    int32_t offsets[NEIGHBOURS][3];
    for (int k = 0; k < NEIGHBOURS; k++) {
        offsets[k][0] = k % 3 - 1;
        offsets[k][1] = k / 3 % 3 - 1;
        offsets[k][2] = k / 9 - 1;
    }
    return reserve_filled(b, SLOT_PIVOTS, sizeof offsets, offsets, sizeof offsets);
}

static void *uniform_pool(bfly_type type, uint64_t seed) {
    void *pool = test_malloc(POOL_SCALARS * test_size(type));
    test_random random = test_stream(seed, 0);
    for (int i = 0; i < POOL_SCALARS << test_is_complex(type); i++)
        test_set(test_real_type(type), pool, i, MAX_ARGUMENT * (2 * test_uniform(&random) - 1));
    return pool;
}

static row measure_utility(bench *b, const trial *t, const utility *u) {
    static const slot SLOTS[MAX_ARRAYS] = {SLOT_A, SLOT_B, SLOT_X, SLOT_SPARE};
    array_call call = {.queue = b->queue,
                       .single = !test_is_double(t->type),
                       .count = (t->count - 1) / u->count_divisor + 1,
                       .offsets = reserve_offsets(b)};
    size_t bytes = 0;
    for (int i = 0; i < MAX_ARRAYS && u->widths[i]; i++) {
        const size_t array_bytes = test_size(t->type) * (size_t)(u->widths[i] * call.count);
        void *pool = uniform_pool(t->type, (uint64_t)i);
        call.arrays[i] =
            reserve_filled(b, SLOTS[i], array_bytes, pool, POOL_SCALARS * test_size(t->type));
        free(pool);
        bytes += array_bytes;
    }
    const double count = (double)call.count;
    row r = blank_row(t->suite, u->name, test_letter(t->type), call.count, threads_in_use(b));
    if (u->domain == OF_COORDS)
        r.type = '-';
    r.bytes = (double)bytes / count;
    r.ns = median_ns(b, b->options->repeats, NULL, u->run, &call) / count;
    if (b->on_cpu) {
        r.peer = "plain loop";
        r.peer_ns = median_ns(b, b->options->peer_repeats, NULL, u->loop, &call) / count;
    } else {
        const size_t half = bytes / 2;
        r.peer = "copy";
        r.peer_ns = copy_ns(b, reserve(b, SLOT_A, half), reserve(b, SLOT_B, half), half) / count;
    }
    return r;
}

void report_utilities(bench *b, const trial *t) {
    for (size_t i = 0; i < sizeof UTILITIES / sizeof *UTILITIES; i++)
        if (applies(&UTILITIES[i], t->type)) {
            const row r = measure_utility(b, t, &UTILITIES[i]);
            print_row(&b->report, &r);
        }
}
