/* The elementwise functions: checks their arguments, and stages their host arrays. */
#include "common/elementwise.h"
#include "common/error.h"
#include "common/fp_mode.h"
#include "queue.h"
#include "staging.h"

enum {
    INPUT = BFLY_IN | BFLY_STAGEABLE,
    OUTPUT = BFLY_OUT | BFLY_STAGEABLE,
};

/* The scalar arguments of a call, for the work on each chunk. */
typedef struct {
    bfly_type type;
    double delta;
    int64_t offset_count;
} scalars;

static const bfly_elementwise_ops *ops(const bfly_queue *queue) {
    return bfly_queue_backend(queue)->elementwise;
}

static bfly_status run(bfly_queue *queue, bfly_operand *operands, int operand_count, int64_t count,
                       bfly_chunk_work *work, scalars given) {
    BFLY_TRY(bfly_check_count("count", count));
    if (count == 0)
        return BFLY_SUCCESS;
    BFLY_TRY(bfly_check_operands(queue, operands, operand_count));
    return bfly_stage(queue, operands, operand_count, count, work, &given);
}

static bfly_operand vector(const char *name, int use, const void *data, bfly_type type,
                           int64_t count) {
    return bfly_array(name, use | BFLY_IN_PLACE, data, bfly_scalar(type), 1, count);
}

/* ---- Complex division ----------------------------------------------------------------------- */

static bfly_status divide_chunk(bfly_queue *queue, const bfly_view *views, int64_t count,
                                void *argument) {
    const scalars *given = argument;
    return ops(queue)->conj_mul_div(bfly_queue_context(queue), given->type, count, views[0].data,
                                    views[1].data, views[2].data, given->delta, views[3].data);
}

/* Even to widen delta is arithmetic, which must wait for the mode: hence the volatile pointer. */
static bfly_status conj_mul_div(bfly_queue *queue, bfly_type type, int64_t count, const void *a,
                                const void *b, const void *c, const volatile void *real,
                                void *out) {
    BFLY_DEFAULT_FP_MODE;
    const double delta =
        bfly_is_double(type) ? *(const volatile double *)real : *(const volatile float *)real;
    if (!(delta >= 0))
        return bfly_fail(BFLY_ERROR_ARGUMENT, "delta is %g, but must be 0 or positive", delta);
    bfly_operand operands[] = {
        vector("a", INPUT, a, type, count),
        vector("b", INPUT, b, type, count),
        vector("c", INPUT, c, type, count),
        vector("out", OUTPUT, out, type, count),
    };
    return run(queue, operands, BFLY_LENGTH(operands), count, divide_chunk,
               (scalars){.type = type, .delta = delta});
}

bfly_status bfly_cconj_mul_div(bfly_queue *queue, int64_t count, const bfly_cfloat *a,
                               const bfly_cfloat *b, const bfly_cfloat *c, float delta,
                               bfly_cfloat *out) {
    return conj_mul_div(queue, BFLY_C, count, a, b, c, &delta, out);
}

bfly_status bfly_zconj_mul_div(bfly_queue *queue, int64_t count, const bfly_cdouble *a,
                               const bfly_cdouble *b, const bfly_cdouble *c, double delta,
                               bfly_cdouble *out) {
    return conj_mul_div(queue, BFLY_Z, count, a, b, c, &delta, out);
}

/* ---- Trigonometry --------------------------------------------------------------------------- */

enum { SINE = 1, COSINE = 2 };

static bfly_status sin_cos_chunk(bfly_queue *queue, const bfly_view *views, int64_t count,
                                 void *argument) {
    const scalars *given = argument;
    return ops(queue)->sin_cos(bfly_queue_context(queue), given->type, count, views[0].data,
                               views[1].data, views[2].data);
}

static bfly_status sin_cos(bfly_queue *queue, bfly_type type, int wanted, int64_t count,
                           const void *x, void *s, void *c) {
    BFLY_DEFAULT_FP_MODE;
    bfly_operand operands[] = {
        vector("x", INPUT, x, type, count),
        vector("s", OUTPUT | (wanted & SINE ? 0 : BFLY_OPTIONAL), s, type, count),
        vector("c", OUTPUT | (wanted & COSINE ? 0 : BFLY_OPTIONAL), c, type, count),
    };
    return run(queue, operands, BFLY_LENGTH(operands), count, sin_cos_chunk,
               (scalars){.type = type});
}

bfly_status bfly_ssin(bfly_queue *queue, int64_t count, const float *x, float *s) {
    return sin_cos(queue, BFLY_S, SINE, count, x, s, NULL);
}

bfly_status bfly_dsin(bfly_queue *queue, int64_t count, const double *x, double *s) {
    return sin_cos(queue, BFLY_D, SINE, count, x, s, NULL);
}

bfly_status bfly_scos(bfly_queue *queue, int64_t count, const float *x, float *c) {
    return sin_cos(queue, BFLY_S, COSINE, count, x, NULL, c);
}

bfly_status bfly_dcos(bfly_queue *queue, int64_t count, const double *x, double *c) {
    return sin_cos(queue, BFLY_D, COSINE, count, x, NULL, c);
}

bfly_status bfly_ssincos(bfly_queue *queue, int64_t count, const float *x, float *s, float *c) {
    return sin_cos(queue, BFLY_S, SINE | COSINE, count, x, s, c);
}

bfly_status bfly_dsincos(bfly_queue *queue, int64_t count, const double *x, double *s, double *c) {
    return sin_cos(queue, BFLY_D, SINE | COSINE, count, x, s, c);
}

/* ---- Hashing -------------------------------------------------------------------------------- */

static bfly_status hash_chunk(bfly_queue *queue, const bfly_view *views, int64_t count,
                              void *argument) {
    const scalars *given = argument;
    return ops(queue)->hash_coords(bfly_queue_context(queue), count, views[0].data,
                                   given->offset_count, views[1].data, views[2].data, views[2].col);
}

static bfly_element row_of(int words) {
    bfly_element row = BFLY_ELEMENT(int32_t);
    row.size *= (size_t)words;
    return row;
}

static bfly_status hash(bfly_queue *queue, int64_t count, const int32_t *coords, int offsets_use,
                        int64_t offset_count, const int32_t *offsets, int64_t *out) {
    BFLY_DEFAULT_FP_MODE;
    BFLY_TRY(bfly_check_count("offset_count", offset_count));
    if (offset_count == 0)
        return bfly_check_count("count", count);
    bfly_operand operands[] = {
        bfly_array("coords", INPUT, coords, row_of(BFLY_COORD_WORDS), 1, count),
        bfly_array("offsets", offsets_use, offsets, row_of(BFLY_OFFSET_WORDS), offset_count, 1),
        bfly_matrices("out", OUTPUT, bfly_strided(out, count, 1), BFLY_ELEMENT(int64_t), 1,
                      offset_count, count),
    };
    return run(queue, operands, BFLY_LENGTH(operands), count, hash_chunk,
               (scalars){.offset_count = offset_count});
}

bfly_status bfly_hash_coords(bfly_queue *queue, int64_t count, const int32_t *coords,
                             int64_t *out) {
    return hash(queue, count, coords, INPUT | BFLY_OPTIONAL, 1, NULL, out);
}

bfly_status bfly_hash_coords_offsets(bfly_queue *queue, int64_t count, const int32_t *coords,
                                     int64_t offset_count, const int32_t *offsets, int64_t *out) {
    return hash(queue, count, coords, INPUT, offset_count, offsets, out);
}
