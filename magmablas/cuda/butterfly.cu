// The caller's butterflies on a CUDA device, each in one launch. The kernels here take any order:
// a block works in place, level by level, on a few columns, which stay in cache meanwhile.
#include "cuda/butterfly_tiled.cuh"

namespace bfly::cuda::butterfly {
namespace {

// One step of W, or of W^T, on a pair of the vector whose entries are `stride` apart from x on.
template <bool transposed, class T>
__device__ void step(T *x, int64_t stride, Pair pair, const T *weights) {
    T &a = x[pair.first * stride];
    T wa = weights[pair.first];
    if (pair.second == absent) {
        a = mul(wa, a);
        return;
    }
    T &b = x[pair.second * stride];
    T wb = weights[pair.second];
    T p = transposed ? a : mul(wa, a), q = transposed ? b : mul(wb, b);
    a = transposed ? mul(wa, p + q) : p + q;
    b = transposed ? mul(wb, p - q) : p - q;
}

// The block multiplies column(0), ..., column(columns - 1) by W or W^T, skipping null ones.
template <bool transposed, class T, class Column>
__device__ void transform_columns(const Pairing &pairing, const T *w, int columns, Column column) {
    const int n = pairing.n;
    for (int pass = 0; pass < 2; pass++) {
        const Level level = transposed == (pass == 0) ? inner : outer;
        for (int k = threadIdx.x; k < columns * n; k += blockDim.x) {
            Pair pair = pairing.pair(level, k % n);
            if (T *x = pair.first == k % n ? column(k / n) : nullptr)
                step<transposed>(x, 1, pair, w + level * n);
        }
        __syncthreads();
    }
}

// Block k takes `span` of the batch's `columns` columns, from k span on.
template <bool transposed, class T>
__global__ void one_sided_kernel(Pairing pairing, int nrhs, const T *w, bfly_view b, int span,
                                 int64_t columns) {
    const int64_t first = int64_t{blockIdx.x} * span, first_system = first / nrhs;
    const unsigned first_column = static_cast<unsigned>(first - first_system * nrhs);
    const int mine = columns - first < span ? static_cast<int>(columns - first) : span;
    transform_columns<transposed>(pairing, w, mine, [&](int k) {
        unsigned j = first_column + k;
        return static_cast<T *>(bfly_view_matrix(&b, first_system + j / nrhs, sizeof(T))) +
               j % nrhs * b.col;
    });
}

// A block takes `span` groups of columns of one matrix: one, or all of a chain.
template <class T>
__global__ void two_sided_large(Pairing pairing, int span, bfly_view a, const T *u, const T *v) {
    const int n = pairing.n, parts = pairing.groups() / span;
    T *matrix = static_cast<T *>(bfly_view_matrix(&a, blockIdx.x / parts, sizeof(T)));
    for (int k = 0; k < span; k++) {
        const Group g = pairing.group(blockIdx.x % parts * span + k);
        transform_columns<true>(pairing, u, Group::size, [&](int j) {
            return g.in[j] == absent ? nullptr : matrix + g.in[j] * a.col;
        });
        for (int row = threadIdx.x; row < n; row += blockDim.x) {
            auto step_at = [&](Level level, int j) {
                if (j != absent)
                    step<true>(matrix + row, a.col, pairing.pair(level, j), v + level * n);
            };
            step_at(inner, g.in[0] == absent ? g.in[1] : g.in[0]);
            step_at(inner, g.in[2]);
            step_at(outer, g.out[0]);
            step_at(outer, g.out[1]);
        }
    }
}

// Calls body(scalar, real) with a zero of the type and one of its precision.
template <class Body> bfly_status with_type(bfly_type type, Body body) {
    switch (type) {
    case BFLY_S:
        return body(0.0F, 0.0F);
    case BFLY_D:
        return body(0.0, 0.0);
    case BFLY_C:
        return body(complex<float>(0), 0.0F);
    default:
        return body(complex<double>(0), 0.0);
    }
}

bfly_status two_sided(bfly_context context, bfly_type type, int n, bfly_view a, const void *u,
                      const void *v, int64_t count) {
    const Pairing pairing(n);
    return with_type(type, [&](auto scalar, auto real) {
        using T = decltype(scalar);
        const T *left = static_cast<const T *>(u), *right = static_cast<const T *>(v);
        if (fits_tiled(n, a))
            return launch_tiled<T, decltype(real)>(context, pairing, a, left, right, count);
        constexpr unsigned threads = 512;
        const int span = pairing.chained() ? pairing.groups() : 1;
        Launch shape{static_cast<unsigned>(count * (pairing.groups() / span)), threads};
        return launch(context, shape, two_sided_large<T>, pairing, span, a, left, right);
    });
}

bfly_status one_sided(bfly_context context, bfly_type type, bool transposed, int n, int nrhs,
                      const void *w, bfly_view b, int64_t count) {
    constexpr unsigned threads = 256;
    constexpr int entries_per_block = 1024;
    const int span = std::max(1, entries_per_block / n);
    const int64_t columns = count * nrhs;
    const Launch shape{static_cast<unsigned>(ceil_div<int64_t>(columns, span)), threads};
    return with_type(type, [&](auto scalar, auto) {
        using T = decltype(scalar);
        auto kernel = transposed ? one_sided_kernel<true, T> : one_sided_kernel<false, T>;
        return launch(context, shape, kernel, Pairing(n), nrhs, static_cast<const T *>(w), b, span,
                      columns);
    });
}

} // namespace
} // namespace bfly::cuda::butterfly

const bfly_butterfly_ops bfly_cuda_butterfly = {bfly::cuda::butterfly::two_sided,
                                                bfly::cuda::butterfly::one_sided};
