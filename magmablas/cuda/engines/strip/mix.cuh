// The butterflies on a system that is held in strips.
//
// A thread has whole rows, so it mixes columns by itself, and rows too if P is the butterflies'
// unit. A team of twice that size holds four runs, in two rows a thread: the first level pairs
// those two, and the second pairs each with the same row of the thread a unit away.
#pragma once

#include "cuda/engines/strip/team.cuh"

namespace bfly::cuda {

template <class G> struct StripButterfly {
    using T = typename G::T;
    static constexpr int unit = G::unit, runs = G::N / unit;
    static_assert(G::P == unit || (G::P == 2 * unit && G::R == 2 && is_complex_v<T>));

    const Team<G> &team;
    const Butterfly<T> butterfly;

    // mix_pair() for tile row i on the second level, of which each thread does its own half.
    template <bool Transposed> BFLY_DEVICE void mix_across(T &v, int i) const {
        const bool later = team.p >= unit;
        const T phi = later ? butterfly.phase(1, team.row(i)) : T(1);
        const typename G::Real sign = later ? -1 : 1;
        if (!Transposed)
            v = mul(phi, v);
        const T other = shuffle_xor(v, unit);
        v = T(::fma(sign, v.real(), other.real()), ::fma(sign, v.imag(), other.imag()));
        if (Transposed)
            v = mul(phi, v);
    }

    // v = M v, or M^T v.
    template <bool Transposed> BFLY_DEVICE void mix(T (&v)[G::R]) const {
        if constexpr (G::P == unit) {
            mix_vector<Transposed>(v, butterfly, team.p);
        } else {
            if (!Transposed)
                mix_pair<false>(v[0], v[1], butterfly.phase(0, team.row(1)));
            mix_across<Transposed>(v[0], 0);
            mix_across<Transposed>(v[1], 1);
            if (Transposed)
                mix_pair<true>(v[0], v[1], butterfly.phase(0, team.row(1)));
        }
    }

    // a = M a.
    BFLY_DEVICE void mix_rows(T (&a)[G::R][G::N]) const {
#pragma unroll
        for (int j = 0; j < G::N; j++) {
            T column[G::R];
#pragma unroll
            for (int i = 0; i < G::R; i++)
                column[i] = a[i][j];
            mix<false>(column);
#pragma unroll
            for (int i = 0; i < G::R; i++)
                a[i][j] = column[i];
        }
    }

    // a = a M^T.
    BFLY_DEVICE void mix_columns(T (&a)[G::R][G::N]) const {
#pragma unroll
        for (int offset = 0; offset < unit; offset++)
            for_each_pair<runs, false>(butterfly, offset, [&](int earlier, int later, auto phi) {
#pragma unroll
                for (int i = 0; i < G::R; i++)
                    mix_pair<false>(a[i][offset + unit * earlier], a[i][offset + unit * later],
                                    phi);
            });
    }
};

} // namespace bfly::cuda
