// Moves factors between a team and the format in which they are stored.
#pragma once

#include "bfly/device/engines/tile/lu.cuh"
#include "cuda/device/factors.cuh"

namespace bfly::cuda {

// entry(i, j) is that of L or U in the thread's tile, and origin(i) the row of A that became row i.
template <class G, class Entry, class Origin>
BFLY_DEVICE void save_factors(const Team<G> &team, Factors<typename G::T> factors,
                              FactorStatus status, Entry entry, Origin origin) {
    using Real = typename G::Real;
    for_each_entry(team, [&](int i, int j, int row, int col) {
        factors.lu.data[row + col * G::N] = entry(i, j);
    });
    for_each_index(team, [&](int i) {
        factors.rows.exponent[i] = key_exponent<Real>(key(team.store.row_scale[i]));
        factors.cols.exponent[i] = key_exponent<Real>(key(team.store.col_scale[i]));
        factors.rows.origin[i] = origin(i);
        factors.cols.origin[i] = i;
    });
    if (team.thread == 0)
        *factors.status = status;
}

template <class G>
BFLY_DEVICE void restore_factors(const Team<G> &team, Factors<typename G::T> factors,
                                 bool transposed) {
    using Real = typename G::Real;
    Store<G> &store = team.store;
    if (transposed)
        factors.transpose();
    for_each_index(team, [&](int i) {
        store.row_scale[i] = safe_power_of_two<Real>(factors.rows.exponent[i]);
        store.col_scale[i] = safe_power_of_two<Real>(factors.cols.exponent[i]);
        store.row_origin[i] = factors.rows.origin[i];
        store.col_origin[i] = factors.cols.origin[i];
    });
    load_factors(team, factors.lu, G::N, transposed);
}

} // namespace bfly::cuda
