// Moves Cholesky factors between a team and the format in which they are stored, as the LU of
// D A D. With G = D L and g its diagonal, that is G g^-1 and g G^H. The order is the team's padded
// one.
#pragma once

#include "bfly/device/engines/cholesky/engine.cuh"
#include "cuda/device/factors.cuh"
#include "cuda/engines/cholesky/team.cuh"

namespace bfly::cuda {

// Writes nothing unless `wanted`.
template <class Shape, class T>
BFLY_DEVICE void save_cholesky(const Cholesky<Shape> &factors, Factors<T> to, FactorStatus status,
                               bool wanted) {
    using Real = real_t<T>;
    auto &store = factors.store;
    Real *const scale = store.weights[0], *const root = store.weights[1];
    const int order = wanted ? factors.padded : 0;
    factors.group.sync();
    for (int i = factors.group.rank; i < order; i += Shape::P) {
        const int exponent = diagonal_exponent(store, i);
        to.rows.exponent[i] = to.cols.exponent[i] = exponent;
        to.rows.origin[i] = to.cols.origin[i] = i;
        scale[i] = power_of_two<Real>(exponent);
        root[i] = factors.diagonal(i) * scale[i];
        store.l(i, i) = factors.diagonal(i);
    }
    factors.group.sync();
#pragma unroll 1
    for (int i = factors.group.rank; i < order; i += Shape::P)
#pragma unroll 4
        for (int j = 0; j < order; j++) {
            const int below = max(i, j), above = min(i, j);
            const T g = store.l(below, above) * scale[below];
            to.lu(i, j) = i > j ? g * quick_reciprocal(root[above]) : bfly::conj(g) * root[above];
        }
    if (wanted && factors.group.rank == 0)
        *to.status = status;
}

// Finishes the thread's other copies too.
template <class Shape, class T>
BFLY_DEVICE void restore_cholesky(const Cholesky<Shape> &factors, Factors<T> from) {
    using Real = real_t<T>;
    auto &store = factors.store;
    Real *const unscale = store.weights[0], *const inverse_root = store.weights[1];
    start_copy_of_l(factors, from.lu.transposed());
    for (int i = factors.group.rank; i < factors.n; i += Shape::P) {
        unscale[i] = power_of_two<Real>(-from.rows.exponent[i]);
        inverse_root[i] = quick_reciprocal_root(bfly::real(from.lu(i, i)));
    }
    finish_copies();
    factors.group.sync();
    factors.template for_each_in_triangle<true>([&](int i, int j) {
        store.l(i, j) = bfly::conj(store.l(i, j)) * inverse_root[j] * unscale[i];
    });
    factors.group.sync();
}

} // namespace bfly::cuda
