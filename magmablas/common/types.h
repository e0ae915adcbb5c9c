/* Facts about the four scalar types and about views. */
#ifndef BFLY_COMMON_TYPES_H
#define BFLY_COMMON_TYPES_H

#include "backend.h"
#include "common/portable.h"

BFLY_INLINE bool bfly_is_complex(bfly_type type) {
    return type == BFLY_C || type == BFLY_Z;
}

BFLY_INLINE bool bfly_is_double(bfly_type type) {
    return type == BFLY_D || type == BFLY_Z;
}

/* The unit roundoff. */
BFLY_INLINE float bfly_eps(bfly_type type) {
    return bfly_is_double(type) ? 0x1p-53F : 0x1p-24F;
}

BFLY_INLINE size_t bfly_real_size(bfly_type type) {
    return bfly_is_double(type) ? sizeof(double) : sizeof(float);
}

BFLY_INLINE size_t bfly_scalar_size(bfly_type type) {
    return bfly_real_size(type) * (bfly_is_complex(type) ? 2 : 1);
}

/* The least multiple of BFLY_ALIGNMENT that holds `bytes`. */
BFLY_INLINE size_t bfly_aligned(size_t bytes) {
    return (bytes + BFLY_ALIGNMENT - 1) / BFLY_ALIGNMENT * BFLY_ALIGNMENT;
}

BFLY_INLINE bool bfly_view_present(const bfly_view *view) {
    return view->data || view->pointers;
}

/* Where matrix s of a view starts. */
BFLY_INLINE void *bfly_view_matrix(const bfly_view *view, int64_t s, size_t element_size) {
    return view->pointers ? view->pointers[s]
                          : (char *)view->data + s * view->stride * (int64_t)element_size;
}

/* The number of a job's k-th system. */
BFLY_INLINE int64_t bfly_job_system(const bfly_job *job, int64_t k) {
    return job->index ? job->index[k] : k;
}

#endif
