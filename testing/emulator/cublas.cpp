// The library that an emulated build loads as cuBLAS.
#include <cublas_v2.h>

#include <complex>

struct cublasContext {};

namespace {

// C = alpha A B + beta C, for each of `count` triples.
template <class T>
cublasStatus_t gemm(int m, int n, int k, T alpha, const T *a, int64_t lda, int64_t stride_a,
                    const T *b, int64_t ldb, int64_t stride_b, T beta, T *c, int64_t ldc,
                    int64_t stride_c, int count) {
    if (m < 0 || n < 0 || k < 0 || count < 0 || lda < m || ldb < k || ldc < m)
        return CUBLAS_STATUS_INVALID_VALUE;
    for (int s = 0; s < count; s++, a += stride_a, b += stride_b, c += stride_c) {
        for (int j = 0; j < n; j++) {
            for (int i = 0; i < m; i++) {
                T sum = 0, &entry = c[i + j * ldc];
                for (int p = 0; p < k; p++)
                    sum += a[i + p * lda] * b[p + j * ldb];
                entry = alpha * sum + (beta == T(0) ? beta : beta * entry);
            }
        }
    }
    return CUBLAS_STATUS_SUCCESS;
}

} // namespace

#define DEFINE_GEMM(letter, T)                                                                     \
    extern "C" cublasStatus_t cublas##letter##gemmStridedBatched(                                  \
        cublasHandle_t, cublasOperation_t, cublasOperation_t, int m, int n, int k, const T *alpha, \
        const T *a, int lda, long long stride_a, const T *b, int ldb, long long stride_b,          \
        const T *beta, T *c, int ldc, long long stride_c, int count) {                             \
        return gemm(m, n, k, *alpha, a, lda, stride_a, b, ldb, stride_b, *beta, c, ldc, stride_c,  \
                    count);                                                                        \
    }

DEFINE_GEMM(S, float)
DEFINE_GEMM(D, double)
DEFINE_GEMM(C, std::complex<float>)
DEFINE_GEMM(Z, std::complex<double>)

cublasStatus_t cublasCreate_v2(cublasHandle_t *handle) {
    static cublasContext context;
    *handle = &context;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream_v2(cublasHandle_t, cudaStream_t) {
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetWorkspace_v2(cublasHandle_t, void *workspace, size_t) {
    const bool aligned = reinterpret_cast<uintptr_t>(workspace) % 256 == 0;
    return aligned ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_INVALID_VALUE;
}

cublasStatus_t cublasSetMathMode(cublasHandle_t, cublasMath_t) {
    return CUBLAS_STATUS_SUCCESS;
}

const char *cublasGetStatusString(cublasStatus_t status) {
    return status == CUBLAS_STATUS_SUCCESS ? "success" : "invalid value";
}
