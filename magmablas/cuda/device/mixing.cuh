// The solver's depth-2 butterflies.
//
// A vector of `runs` runs of `unit` entries is split at ceil(runs / 2) runs on the first level, and
// each half in the same way on the second. So entries pair only with entries a multiple of `unit`
// away, and a thread that holds every unit-th entry transforms them by itself. With M the mixing
// matrix of a side, the solver factors M_U A M_V^T.
#pragma once

#include <climits>

#include "bfly/device/scalar.cuh"
#include "cuda/launch.cuh"

namespace bfly::cuda {

constexpr int butterfly_levels = 2;

// The earlier run that run i pairs with on a level, or -1.
__host__ __device__ constexpr int earlier_partner(int i, int level, int runs) {
    const int half = (runs + 1) / 2;
    const int start = level == 0 || i < half ? 0 : half;
    const int length = level == 0 ? runs : i < half ? half : runs - half;
    const int split = (length + 1) / 2;
    return i - start >= split ? i - split : -1;
}

// The phases of one side: by level, then by the position of a pair's later entry.
template <class T> struct Butterfly {
    const complex<real_t<T>> *phases;
    int order, unit;
    int last_mixed = INT_MAX; // entries of the last run past this one are left alone

    BFLY_DEVICE complex<real_t<T>> phase(int level, int position) const {
        return phases[level * order + position];
    }
};

// One pair's step of M, as bfly/device/random.h defines it, or of M^T.
template <bool Transposed, class T> BFLY_DEVICE void mix_pair(T &a, T &b, complex<real_t<T>> phi) {
    const T first = a;
    if constexpr (!is_complex_v<T>) {
        const T c = phi.real(), s = Transposed ? -phi.imag() : phi.imag();
        a = ::fma(s, b, c * first);
        b = ::fma(-s, first, c * b);
    } else if constexpr (Transposed) {
        a = first + b;
        b = mul(phi, first - b);
    } else {
        constexpr real_t<T> two = 2;
        a = bfly::fma(phi, b, first);
        b = T(::fma(two, first.real(), -a.real()), ::fma(two, first.imag(), -a.imag()));
    }
}

// Calls step(i, j, phase) for each pair of runs, in the order of M or of M^T, for the entries at
// `offset` within their runs. It unrolls fully, so that i and j can index registers.
template <int Runs, bool Transposed, class T, class Step>
BFLY_DEVICE void for_each_pair(const Butterfly<T> &butterfly, int offset, Step step) {
#pragma unroll
    for (int pass = 0; pass < butterfly_levels; pass++) {
        const int level = Transposed ? butterfly_levels - 1 - pass : pass;
#pragma unroll
        for (int j = 0; j < Runs; j++)
            if (const int i = earlier_partner(j, level, Runs);
                i >= 0 && (j + 1 < Runs || offset + butterfly.unit * j <= butterfly.last_mixed))
                step(i, j, butterfly.phase(level, offset + butterfly.unit * j));
    }
}

// v = M v, or M^T v, for a thread's entries offset + unit i.
template <bool Transposed, class T, int R>
BFLY_DEVICE void mix_vector(T (&v)[R], const Butterfly<T> &butterfly, int offset) {
    for_each_pair<R, Transposed>(
        butterfly, offset, [&](int i, int j, auto phi) { mix_pair<Transposed>(v[i], v[j], phi); });
}

// a = M_U a M_V^T for a thread's entries (p + unit i, q + unit j + gap c), where c < C / R. Unless
// given, the gap spreads them evenly.
template <class T, int R, int C>
BFLY_DEVICE void mix_tile(T (&a)[R][C], const Butterfly<T> &u, const Butterfly<T> &v, int p, int q,
                          int gap = 0) {
    constexpr int per_run = C / R;
    for_each_pair<R, false>(u, p, [&](int i, int j, auto phi) {
#pragma unroll
        for (int c = 0; c < C; c++)
            mix_pair<false>(a[i][c], a[j][c], phi);
    });
#pragma unroll
    for (int c = 0; c < per_run; c++)
        for_each_pair<R, false>(
            v, q + c * (gap ? gap : v.unit / per_run), [&](int i, int j, auto phi) {
#pragma unroll
                for (int r = 0; r < R; r++)
                    mix_pair<false>(a[r][i * per_run + c], a[r][j * per_run + c], phi);
            });
}

// Brings a pivot to the scale of A: the four complex steps on each entry are not normalized.
template <class T> BFLY_DEVICE real_t<T> pivot_weight(int route) {
    return is_complex_v<T> && route == BFLY_ROUTE_RBT ? 0.25 : 1;
}

} // namespace bfly::cuda
