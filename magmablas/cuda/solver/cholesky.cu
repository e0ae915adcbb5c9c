// Raw Cholesky on the GPU.
#include "backend.h"
#include "common/error.h"

static bfly_status potrf(bfly_context context, bfly_type type, int n, bfly_view a, int *info,
                         int64_t count) {
    (void)context, (void)type, (void)n, (void)a, (void)count, (void)info;
    return bfly_fail(BFLY_ERROR_ARGUMENT, "this device has no Cholesky factorization yet");
}

static bfly_status potrs(bfly_context context, bfly_type type, bool conjugate, int n, int nrhs,
                         bfly_view l, bfly_view b, int64_t count) {
    (void)conjugate, (void)nrhs, (void)b;
    return potrf(context, type, n, l, NULL, count);
}

const bfly_cholesky_ops bfly_cuda_cholesky = {potrf, potrs};
