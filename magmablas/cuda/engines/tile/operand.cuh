// A system of a job, as the tile engine reads it: see bfly/device/engines/tile/engine.cuh.
#pragma once

#include "cuda/device/problem.cuh"

namespace bfly::cuda {

template <class G, bool Stored, bool SingleRhs> struct TileOperand : JobOperand<typename G::T> {
    using T = typename G::T;
    using JobOperand<T>::problem;
    using JobOperand<T>::s;

    int factors_route;

    BFLY_DEVICE Matrix<T> matrix() const { return matrix_of<T>(problem.job.a, s); }
    BFLY_DEVICE bool checked() const { return problem.check; }
    BFLY_DEVICE bool storing() const { return problem.factoring; }
    BFLY_DEVICE int route() const { return factors_route; }

    BFLY_DEVICE auto writer() const {
        return [x = matrix_of<T>(problem.job.x, s), conjugate = problem.job.conjugate](
                   int i, int j, T value) { x(i, j) = conj_if(conjugate, value); };
    }

    // No branch stands between the loads.
    template <class Row>
    BFLY_DEVICE void read(T (&b)[G::R], int column, bool given, bool probe, Row row) const {
        const bool identity = !SingleRhs && given && !bfly_view_present(&problem.job.b);
        const T *from = static_cast<const T *>(probe ? problem.probe : problem.trial);
        int64_t step = 1;
        if (given && !identity) {
            from = &matrix_of<T>(problem.job.b, s)(0, column);
            step = problem.job.b.row;
        }
        __builtin_assume(__isGlobal(from));
#pragma unroll
        for (int i = 0; i < G::R; i++)
            b[i] = row(i) < problem.n && !identity ? from[row(i) * step]
                                                   : T(identity && row(i) == column ? 1 : 0);
#pragma unroll
        for (int i = 0; i < G::R; i++)
            b[i] = conj_if(given && problem.job.conjugate, b[i]);
    }

    BFLY_DEVICE void mix(T (&a)[G::R][G::C], int p, int q) const {
        if (route() == BFLY_ROUTE_RBT)
            mix_tile(a, butterfly(false), butterfly(true), p, q);
    }

    template <bool Transposed> BFLY_DEVICE void mix(T (&t)[G::R], bool columns, int p) const {
        if (route() == BFLY_ROUTE_RBT)
            mix_vector<Transposed>(t, butterfly(columns != (Stored && problem.job.transposed)), p);
    }

    BFLY_DEVICE real_t<T> pivot_weight() const {
        return cuda::pivot_weight<T>(route());
    }

  private:
    static_assert(G::R >= 3, "the butterflies need three runs");

    BFLY_DEVICE Butterfly<T> butterfly(bool columns) const {
        return {problem.template butterfly<T>(columns).phases, G::N, G::P};
    }
};

} // namespace bfly::cuda
