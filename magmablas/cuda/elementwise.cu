// The elementwise functions on a CUDA device. Memory bounds them, so each thread issues all its
// loads, of 16 bytes where the arrays allow it, before it computes anything.
#include <algorithm>

#include "bfly/complex/core.h"
#include "common/elementwise.h"
#include "cuda/launch.cuh"

namespace bfly::cuda {
namespace {

constexpr int block_threads = 256;
constexpr int access_bytes = 16; // the widest load or store

// Neighbouring elements that move in one access.
template <class T, int width> struct alignas(width * alignof(T)) Pack { T element[width]; };

// The elements before an array's first boundary of access_bytes.
template <class T> int64_t unaligned_head(const T *array) {
    return static_cast<int64_t>(-reinterpret_cast<uintptr_t>(array) % access_bytes / sizeof(T));
}

// Launches enough blocks for `items`, and at least one.
template <class Kernel, class... Arguments>
bfly_status launch_over(bfly_context context, int64_t items, int per_thread, unsigned grid_rows,
                        Kernel kernel, const Arguments &...arguments) {
    int64_t blocks = std::max<int64_t>(1, ceil_div<int64_t>(items, block_threads * per_thread));
    if (blocks > max_blocks)
        return bfly_fail(BFLY_ERROR_LIMIT, "count is more than a CUDA grid can cover");
    return launch(context, {dim3(static_cast<unsigned>(blocks), grid_rows), dim3(block_threads)},
                  kernel, arguments...);
}

// A thread's items are this one and others at steps of block_threads.
__device__ int64_t first_item(int per_thread) {
    return int64_t{blockIdx.x} * block_threads * per_thread + threadIdx.x;
}

// ---- Maps from some arrays of one type to others ------------------------------------------------

// A Function has a type Scalar, numbers of inputs and outputs, and an operator() on one of each.
template <class Function> struct Arrays {
    const typename Function::Scalar *in[Function::inputs];
    typename Function::Scalar *out[Function::outputs];
};

// The inputs of one pack, counted from element `start`. An output may be an input, so compilers
// cannot move loads ahead of stores by themselves.
template <class Function, int width> class Loaded {
    using T = typename Function::Scalar;
    using Wide = Pack<T, width>;

  public:
    __device__ void load(const Arrays<Function> &arrays, int64_t start, int64_t pack) {
#pragma unroll
        for (int k = 0; k < Function::inputs; k++)
            in_[k] = reinterpret_cast<const Wide *>(arrays.in[k] + start)[pack];
    }

    __device__ void apply(Function function, const Arrays<Function> &arrays, int64_t start,
                          int64_t pack) const {
        Wide out[Function::outputs];
#pragma unroll
        for (int lane = 0; lane < width; lane++) {
            T x[Function::inputs], y[Function::outputs];
#pragma unroll
            for (int k = 0; k < Function::inputs; k++)
                x[k] = in_[k].element[lane];
            function(x, y);
#pragma unroll
            for (int k = 0; k < Function::outputs; k++)
                out[k].element[lane] = y[k];
        }
#pragma unroll
        for (int k = 0; k < Function::outputs; k++)
            reinterpret_cast<Wide *>(arrays.out[k] + start)[pack] = out[k];
    }

  private:
    Wide in_[Function::inputs];
};

// So that a thread has at least two full accesses in flight.
template <class Function, int width>
constexpr int packs_per_thread = ceil_div<int>(2 * access_bytes,
                                               Function::inputs *width *
                                                   sizeof(typename Function::Scalar));

// Whole packs start at element `head`. The first block also takes the elements on either side.
template <class Function, int width>
__global__ void __launch_bounds__(block_threads)
    map_kernel(Function function, Arrays<Function> arrays, int64_t head, int64_t packs,
               int64_t count) {
    constexpr int per_thread = packs_per_thread<Function, width>;
    int64_t first = first_item(per_thread);
    Loaded<Function, width> loaded[per_thread];
#pragma unroll
    for (int j = 0; j < per_thread; j++)
        if (int64_t pack = first + j * block_threads; pack < packs)
            loaded[j].load(arrays, head, pack);
#pragma unroll
    for (int j = 0; j < per_thread; j++)
        if (int64_t pack = first + j * block_threads; pack < packs)
            loaded[j].apply(function, arrays, head, pack);

    if (width > 1 && first < count - packs * width) {
        int64_t i = first < head ? first : first + packs * width;
        Loaded<Function, 1> edge;
        edge.load(arrays, 0, i);
        edge.apply(function, arrays, 0, i);
    }
}

template <int width, class Function>
bfly_status map_packs(bfly_context context, Function function, Arrays<Function> arrays,
                      int64_t head, int64_t count) {
    int64_t packs = (count - head) / width;
    return launch_over(context, packs, packs_per_thread<Function, width>, 1,
                       map_kernel<Function, width>, function, arrays, head, packs, count);
}

// Takes full accesses if all the arrays reach a boundary at the same element.
template <class Function>
bfly_status map(bfly_context context, int64_t count, Function function, Arrays<Function> arrays) {
    constexpr int width = access_bytes / sizeof(typename Function::Scalar);
    int64_t head = unaligned_head(arrays.in[0]);
    bool in_step = true;
    for (auto *array : arrays.in)
        in_step &= unaligned_head(array) == head;
    for (auto *array : arrays.out)
        in_step &= unaligned_head(array) == head;
    return in_step ? map_packs<width>(context, function, arrays, std::min(head, count), count)
                   : map_packs<1>(context, function, arrays, 0, count);
}

// ---- Complex division ---------------------------------------------------------------------------

__device__ __noinline__ bfly_pair rare_quotient(bfly_pair a, bfly_pair b, bfly_pair c,
                                                double delta) {
    return bfly_scaled_quotient(a, b, c, delta);
}

template <class Real> struct ConjMulDiv {
    using Scalar = complex<Real>;
    static constexpr int inputs = 3, outputs = 1;
    double delta;

    __device__ void operator()(const Scalar *in, Scalar *out) const {
        bfly_pair a{real(in[0]), imag(in[0])}, b{real(in[1]), imag(in[1])},
            c{real(in[2]), imag(in[2])};
        double denominator = bfly_denominator(c, delta);
        bfly_pair result = bfly_is_ordinary(a, b, c, denominator, std::is_same_v<Real, float>)
                               ? bfly_quotient(a, b, c, denominator)
                               : rare_quotient(a, b, c, delta);
        out[0] = complex<double>(result.re, result.im);
    }
};

template <class Real>
bfly_status conj_mul_div_in(bfly_context context, int64_t count, const void *a, const void *b,
                            const void *c, double delta, void *out) {
    using In = const complex<Real> *;
    return map(context, count, ConjMulDiv<Real>{delta},
               {{static_cast<In>(a), static_cast<In>(b), static_cast<In>(c)},
                {static_cast<complex<Real> *>(out)}});
}

bfly_status conj_mul_div(bfly_context context, bfly_type type, int64_t count, const void *a,
                         const void *b, const void *c, double delta, void *out) {
    auto *typed = bfly_is_double(type) ? conj_mul_div_in<double> : conj_mul_div_in<float>;
    return typed(context, count, a, b, c, delta, out);
}

// ---- Trigonometry -------------------------------------------------------------------------------

template <class Real, bool sine, bool cosine> struct SinCos {
    using Scalar = Real;
    static constexpr int inputs = 1, outputs = sine + cosine;

    __device__ void operator()(const Real *x, Real *out) const {
        if constexpr (outputs == 1)
            out[0] = sine ? std::sin(x[0]) : std::cos(x[0]);
        else if constexpr (std::is_same_v<Real, float>)
            sincosf(x[0], &out[0], &out[1]);
        else
            sincos(x[0], &out[0], &out[1]);
    }
};

template <class Real>
bfly_status sin_cos_in(bfly_context context, int64_t count, const void *angles, void *sines,
                       void *cosines) {
    const auto *x = static_cast<const Real *>(angles);
    auto *s = static_cast<Real *>(sines), *c = static_cast<Real *>(cosines);
    if (!c)
        return map(context, count, SinCos<Real, true, false>{}, {{x}, {s}});
    if (!s)
        return map(context, count, SinCos<Real, false, true>{}, {{x}, {c}});
    return map(context, count, SinCos<Real, true, true>{}, {{x}, {s, c}});
}

bfly_status sin_cos(bfly_context context, bfly_type type, int64_t count, const void *x, void *s,
                    void *c) {
    auto *typed = bfly_is_double(type) ? sin_cos_in<double> : sin_cos_in<float>;
    return typed(context, count, x, s, c);
}

// ---- Hashing ------------------------------------------------------------------------------------

constexpr int rows_per_thread = 2;
constexpr int64_t offsets_per_block = 32; // more get blocks of their own, which reread the rows
constexpr int64_t max_grid_rows = 65535;

template <int alignment> struct alignas(alignment) Row { int32_t word[BFLY_COORD_WORDS]; };

template <int alignment>
__global__ void __launch_bounds__(block_threads)
    hash_kernel(int64_t count, const int32_t *coords, int64_t offset_count,
                const int32_t *__restrict__ offsets, int64_t *__restrict__ out, int64_t out_pitch) {
    int64_t first = first_item(rows_per_thread);
    Row<alignment> rows[rows_per_thread] = {};
#pragma unroll
    for (int j = 0; j < rows_per_thread; j++)
        if (int64_t i = first + j * block_threads; i < count)
            rows[j] = reinterpret_cast<const Row<alignment> *>(coords)[i];

#pragma unroll 1
    for (int64_t k = blockIdx.y; k < offset_count; k += gridDim.y) {
        int32_t offset[BFLY_OFFSET_WORDS];
#pragma unroll
        for (int w = 0; w < BFLY_OFFSET_WORDS; w++)
            offset[w] = offsets ? offsets[k * BFLY_OFFSET_WORDS + w] : 0;
#pragma unroll
        for (int j = 0; j < rows_per_thread; j++)
            if (int64_t i = first + j * block_threads; i < count)
                out[k * out_pitch + i] = bfly_hash_row(rows[j].word, offset);
    }
}

bfly_status hash_coords(bfly_context context, int64_t count, const int32_t *coords,
                        int64_t offset_count, const int32_t *offsets, int64_t *out,
                        int64_t out_pitch) {
    auto *kernel =
        unaligned_head(coords) == 0 ? hash_kernel<access_bytes> : hash_kernel<alignof(int32_t)>;
    auto grid_rows =
        static_cast<unsigned>(std::min(ceil_div(offset_count, offsets_per_block), max_grid_rows));
    return launch_over(context, count, rows_per_thread, grid_rows, kernel, count, coords,
                       offset_count, offsets, out, out_pitch);
}

} // namespace
} // namespace bfly::cuda

const bfly_elementwise_ops bfly_cuda_elementwise = {bfly::cuda::conj_mul_div, bfly::cuda::sin_cos,
                                                    bfly::cuda::hash_coords};
