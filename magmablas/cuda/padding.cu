// Copies systems of several orders into a batch of one order, and their answers back.
//
// A becomes diag(d I, A), and B gets rows of zeros. The residual test goes row by row, so the
// padding hides nothing from it, and the last pivot, which the probe watches, is still A's. d is
// the size of A's first column, between about 1 / ||inverse of A|| and ||A||, so the condition
// stays.
#include <algorithm>
#include <cfloat>

#include "cuda/device/view.cuh"

namespace bfly::cuda {
namespace {

constexpr int threads = 256, entries_per_thread = 16;

// The k-th system of a job, and its padded copy.
template <class T> struct Copy {
    int64_t k, s;
    int n;

    BFLY_DEVICE Copy(const int *orders, const bfly_job &job)
        : k(blockIdx.x), s(job.index[k]), n(orders[k]) {}

    BFLY_DEVICE Matrix<T> given(const bfly_view &view) const {
        const Matrix<T> m = matrix_of<T>(view, s);
        return {m.data, m.row ? m.row : n, m.col ? m.col : n};
    }
};

// Calls visit(i, j) for this thread's share of a matrix, in the order of the view's memory.
template <class Visit>
BFLY_DEVICE void for_each_entry(const bfly_view &view, int rows, int cols, Visit visit) {
    const bool by_columns = view.row == 1;
    const int length = by_columns ? rows : cols, step = gridDim.y * threads;
#pragma unroll 4
    for (int at = blockIdx.y * threads + threadIdx.x; at < rows * cols; at += step) {
        const int line = at / length, along = at % length;
        visit(by_columns ? along : line, by_columns ? line : along);
    }
}

// d and 1 / d are normal numbers, whatever A holds. Each warp finds it.
template <class T> BFLY_DEVICE real_t<T> diagonal_for(Matrix<T> a, int n, bool hermitian) {
    using Real = real_t<T>;
    constexpr Real least = sizeof(Real) == sizeof(float) ? FLT_MIN : DBL_MIN;
    Real d = least;
    for (int i = threadIdx.x % warp_size; i < n; i += warp_size)
        d = ::fmax(d, hermitian && i == 0 ? abs1(bfly::real(a(0, 0))) : abs1(a(i, 0)));
    d = across_lanes<1, warp_size>(d, [](Real x, Real y) { return ::fmax(x, y); });
    return ::fmin(d, 1 / least);
}

template <class T>
__global__ void pad_kernel(int order, bool hermitian, const int *orders, bfly_job job,
                           bfly_job padded) {
    const Copy<T> copy(orders, job);
    const int n = copy.n, p = order - n;
    const Matrix<T> a = copy.given(job.a), to_a = matrix_of<T>(padded.a, copy.k);
    const T d = diagonal_for(a, n, hermitian), zero = 0;
    for_each_entry(padded.a, order, order, [&](int i, int j) {
        if (i >= j || !hermitian)
            to_a(i, j) = i >= p && j >= p ? a(i - p, j - p) : i == j ? d : zero;
    });
    if (!bfly_view_present(&job.b))
        return;
    const Matrix<T> b = copy.given(job.b), to_b = matrix_of<T>(padded.b, copy.k);
    for_each_entry(padded.b, order, job.nrhs,
                   [&](int i, int j) { to_b(i, j) = i >= p ? b(i - p, j) : zero; });
}

template <class T>
__global__ void unpad_kernel(int order, const int *orders, bfly_job job, bfly_job padded) {
    const Copy<T> copy(orders, job);
    const bool inverse = !bfly_view_present(&job.b);
    const int p = order - copy.n;
    const Matrix<T> x = copy.given(job.x);
    const Matrix<T> from = corner(matrix_of<T>(padded.x, copy.k), p, inverse ? p : 0);
    for_each_entry(padded.x, copy.n, inverse ? copy.n : job.nrhs,
                   [&](int i, int j) { x(i, j) = from(i, j); });
    if (blockIdx.y > 0 || threadIdx.x > 0)
        return;
    job.info[copy.s] = padded.info[copy.k];
    if (job.details)
        job.details[copy.s] = padded.details[copy.k];
    if (job.errors)
        job.errors[copy.s] = padded.errors[copy.k];
}

Launch shape_for(int64_t count, int rows, int cols) {
    return {dim3(count, ceil_div(rows * cols, threads * entries_per_thread)), dim3(threads)};
}

bfly_status pad(bfly_context context, const bfly_spec *spec, const int *orders, const bfly_job *job,
                const bfly_job *padded) {
    constexpr decltype(&pad_kernel<float>) kernels[] = {pad_kernel<float>, pad_kernel<double>,
                                                        pad_kernel<complex<float>>,
                                                        pad_kernel<complex<double>>};
    return launch(context, shape_for(job->count, spec->n, std::max(spec->n, job->nrhs)),
                  kernels[spec->type], spec->n, spec->hermitian, orders, *job, *padded);
}

bfly_status unpad(bfly_context context, const bfly_spec *spec, const int *orders,
                  const bfly_job *job, const bfly_job *padded) {
    constexpr decltype(&unpad_kernel<float>) kernels[] = {unpad_kernel<float>, unpad_kernel<double>,
                                                          unpad_kernel<complex<float>>,
                                                          unpad_kernel<complex<double>>};
    return launch(context, shape_for(job->count, spec->n, job->nrhs), kernels[spec->type], spec->n,
                  orders, *job, *padded);
}

} // namespace
} // namespace bfly::cuda

const bfly_padding_ops bfly_cuda_padding = {bfly::cuda::pad, bfly::cuda::unpad};
