// Scales a tile's rows, then its columns, then a right-hand side, by powers of two. A zero,
// infinite or extreme row or column gets the scale NaN, which fails every test and so hands the
// system down to the final routes.
#pragma once

#include "bfly/device/engines/tile/team.cuh"

namespace bfly::device::detail {

// The larger of `peak` and the key of |z|. A sum of two parts costs less than two comparisons.
template <class T> BFLY_DEVICE unsigned raise_peak(unsigned peak, T z) {
    if constexpr (!is_complex_v<T>)
        return raise_key(peak, z);
    else if constexpr (sizeof(real_t<T>) == sizeof(float))
        return max(peak, __float_as_uint(abs1(z)));
    else
        return max(peak, static_cast<unsigned>(__double2hiint(abs1(z))));
}

template <class G>
BFLY_DEVICE void scale_rows(const Team<G> &team, typename G::T (&a)[G::R][G::C]) {
    unsigned peak[G::R] = {};
    for_each_entry(team, [&](int i, int j, int, int) { peak[i] = raise_peak(peak[i], a[i][j]); });
#pragma unroll
    for (int i = 0; i < G::R; i++)
        peak[i] = team.template across<G::P, G::lanes>(peak[i], Max{});
    if constexpr (G::size > warp_size) {
        auto *partial = reinterpret_cast<unsigned *>(team.store.bound);
#pragma unroll
        for (int i = 0; i < G::R; i++)
            if (team.thread % warp_size < G::P)
                partial[team.thread / warp_size * G::N + team.row(i)] = peak[i];
        team.sync();
#pragma unroll
        for (int i = 0; i < G::R; i++)
#pragma unroll
            for (int warp = 0; warp < G::size / warp_size; warp++)
                peak[i] = max(peak[i], partial[warp * G::N + team.row(i)]);
    }
#pragma unroll
    for (int i = 0; i < G::R; i++) {
        const auto scale = scale_for<typename G::Real>(peak[i]);
        if (team.q == 0)
            team.store.row_scale[team.row(i)] = scale;
#pragma unroll
        for (int j = 0; j < G::C; j++)
            a[i][j] = a[i][j] * scale;
    }
}

// Returns the largest sum of magnitudes along a row of the thread's scaled tile.
template <class G>
BFLY_DEVICE typename G::Real scale_columns(const Team<G> &team, typename G::T (&a)[G::R][G::C]) {
    typename G::Real sum[G::R] = {};
#pragma unroll
    for (int j = 0; j < G::C; j++) {
        unsigned peak = 0;
#pragma unroll
        for (int i = 0; i < G::R; i++)
            peak = raise_peak(peak, a[i][j]);
        const auto scale = scale_for<typename G::Real>(team.group_max(peak));
        if (team.p == 0)
            team.store.col_scale[team.col(j)] = scale;
#pragma unroll
        for (int i = 0; i < G::R; i++) {
            sum[i] += abs1(a[i][j]) * scale;
            a[i][j] = a[i][j] * scale;
        }
    }
    unsigned largest = 0;
#pragma unroll
    for (int i = 0; i < G::R; i++)
        largest = max(largest, key(sum[i]));
    return from_key<typename G::Real>(largest);
}

// ||C||, where entry i of a group's vector belongs to column unknown(i) of the n.
template <class G, class Index>
BFLY_DEVICE typename G::Real largest_scale(const Team<G> &team, int n, Index unknown) {
    return team.norm([&](int i) { return unknown(i) < n ? team.store.col_scale[unknown(i)] : 0; });
}

// The norms of such a vector.
template <class G, class Index>
BFLY_DEVICE Norms<typename G::Real> norms_of(const Team<G> &team, const typename G::T (&v)[G::R],
                                             typename G::Real of_scales, Index unknown) {
    return {team.norm([&](int i) { return abs1(v[i]); }),
            team.norm([&](int i) { return abs1(v[i]) * team.store.col_scale[unknown(i)]; }),
            of_scales};
}

// The norms of a group's b under R^-1, where entry i belongs to row equation(i) of the n.
template <class G, class Index>
BFLY_DEVICE Norms<typename G::Real> rhs_norms(const Team<G> &team, const typename G::T (&b)[G::R],
                                              int n, Index equation) {
    const auto size = [&](int i) {
        return equation(i) < n ? rough_reciprocal(team.store.row_scale[equation(i)]) : 0;
    };
    return {team.norm([&](int i) { return abs1(b[i]); }),
            team.norm([&](int i) { return abs1(b[i]) * size(i); }), team.norm(size)};
}

// The scale of a group's right-hand side. The plan's own vectors, which are not `given`, belong to
// the scaled system as they are.
template <class G> class RhsScale {
    using Real = typename G::Real;
    using Vector = typename G::T[G::R];

    int exponent_;
    bool zero_;

  public:
    RhsScale() = default;

    // Scales b, whose entry i belongs to row equation(i).
    template <class Index>
    BFLY_DEVICE RhsScale(const Team<G> &team, Vector &b, bool given, Index equation) {
        unsigned largest = 0;
#pragma unroll
        for (int i = 0; i < G::R; i++) {
            largest |= is_zero(b[i]) ? 0 : 1; // in case scaling takes all of b to zero
            b[i] = b[i] * (given ? team.store.row_scale[equation(i)] : 1);
            largest = max(largest, key(b[i]));
        }
        largest = team.group_max(largest);
        zero_ = largest == 0;
        exponent_ = given && !zero_ ? key_exponent<Real>(largest) : 0;
        const Real scale = safe_power_of_two<Real>(-exponent_);
#pragma unroll
        for (int i = 0; i < G::R; i++)
            b[i] = b[i] * scale;
    }

    // Given ||C y||.
    BFLY_DEVICE int range(Real norm) const {
        return range_outcome<Real>(key(undone(norm)), zero_);
    }

    // An entry of x from that of C y.
    template <class T> BFLY_DEVICE T undone(T entry) const {
        return entry * power_of_two<Real>(exponent_);
    }
};

} // namespace bfly::device::detail
