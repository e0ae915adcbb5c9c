/* Elementwise functions on arrays: complex division, trigonometry and coordinate hashing.
 *
 * On a CUDA queue each array may be device or host memory. With device memory alone a call is
 * ordered on the queue, and neither allocates nor waits; given any host memory, it returns when
 * done. An output may be the very array that is an input of its type; any other overlap with an
 * output is an error. */
#ifndef BFLY_UTILITIES_H
#define BFLY_UTILITIES_H

#include "../bfly.h"

#ifdef __cplusplus
extern "C" {
#endif

/* out = conj(a) b conj(c) / (|c|^2 + delta), for delta >= 0. With delta = 0 that is conj(a) b / c.
 * Nothing overflows or underflows on the way: a normal result is within 8 units of roundoff in
 * modulus. c = 0 gives 0 if delta is positive. */
BFLY_API bfly_status bfly_cconj_mul_div(bfly_queue *queue, int64_t count, const bfly_cfloat *a,
                                        const bfly_cfloat *b, const bfly_cfloat *c, float delta,
                                        bfly_cfloat *out);
BFLY_API bfly_status bfly_zconj_mul_div(bfly_queue *queue, int64_t count, const bfly_cdouble *a,
                                        const bfly_cdouble *b, const bfly_cdouble *c, double delta,
                                        bfly_cdouble *out);

/* s = sin x and c = cos x, within 2 ulps for every finite x, and NaN for Inf and NaN. */
BFLY_API bfly_status bfly_ssin(bfly_queue *queue, int64_t count, const float *x, float *s);
BFLY_API bfly_status bfly_dsin(bfly_queue *queue, int64_t count, const double *x, double *s);
BFLY_API bfly_status bfly_scos(bfly_queue *queue, int64_t count, const float *x, float *c);
BFLY_API bfly_status bfly_dcos(bfly_queue *queue, int64_t count, const double *x, double *c);
BFLY_API bfly_status bfly_ssincos(bfly_queue *queue, int64_t count, const float *x, float *s,
                                  float *c);
BFLY_API bfly_status bfly_dsincos(bfly_queue *queue, int64_t count, const double *x, double *s,
                                  double *c);

/* Hashes `count` rows (batch, x, y, z) to 60 bits. From h = 14695981039346656037, each of the four
 * values in turn gives h = (h xor the value as uint32) 1099511628211 modulo 2^64, and the result is
 * (h >> 60) xor (h & (2^60 - 1)). */
BFLY_API bfly_status bfly_hash_coords(bfly_queue *queue, int64_t count, const int32_t *coords,
                                      int64_t *out);

/* out[k count + i] is the hash of row i with offset k, a row of three, added to its (x, y, z) with
 * wrap-around. */
BFLY_API bfly_status bfly_hash_coords_offsets(bfly_queue *queue, int64_t count,
                                              const int32_t *coords, int64_t offset_count,
                                              const int32_t *offsets, int64_t *out);

#ifdef __cplusplus
}
#endif

#endif
