/* The sizes of the four scalar types, and facts about views. */
#ifndef BFLY_COMMON_TYPES_H
#define BFLY_COMMON_TYPES_H

#include "backend.h"
#include "bfly/device/precision.h"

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
