// A Hermitian system of a few fragments, in one warp. A copy of A stays in shared memory, for the
// residuals.
#pragma once

#include "cuda/engines/fragment/triangle.cuh"
#include "cuda/engines/fragment/warp_factors.cuh"

namespace bfly::cuda {

template <class T, class Held, int F, bool SingleRhs>
class HermitianWarpSystem : public WarpFactors<T, Held, F, Upper::mirrored> {
    using Base = WarpFactors<T, Held, F, Upper::mirrored>;
    using Work = work_t<T>;
    static constexpr int N = Base::N;

  public:
    static constexpr bool single_rhs = SingleRhs, holds_rhs = false, hermitian = true;

    struct Store : Base::Store {
        Slot<T> copy[F * (F + 1) / 2]; // of the lower triangle
    };

  private:
    Store &store_;

    BFLY_DEVICE Slot<T> &copy(int i, int j) const { return store_.copy[i * (i + 1) / 2 + j]; }

    template <class Visit> static BFLY_DEVICE void for_each_lower(Visit visit) {
#pragma unroll
        for (int j = 0; j < F; j++)
#pragma unroll
            for (int i = j; i < F; i++)
                visit(i, j);
    }

  public:
    BFLY_DEVICE HermitianWarpSystem(const Problem &problem, Store &store, int64_t s)
        : Base(store), store_(store) {
        const Triangle<T> a = {matrix_of<T>(problem.job.a, s), problem.n};
        Fragment<T> given[F][F];
        for_each_lower([&](int i, int j) { given[i][j] = a.fragment(i, j, i + 1 == F); });
#pragma unroll
        for (int first = 0; first < N; first += warp_size)
            if (const int k = first + Base::thread(); k < N)
                store.row_scale[k] = store.col_scale[k] = a.scale(k);
        __syncwarp();
        for_each_lower([&](int i, int j) {
            copy(i, j).store(given[i][j]);
            const auto scaled = converted<Held>(a.scaled(given[i][j], i, j, store.row_scale));
            if (i == j)
                this->lu_[i][j] = scaled;
            else
                this->upper(j, i).store_adjoint(scaled);
        });
        __syncwarp();
        this->eliminate(problem.n);
    }

    BFLY_DEVICE bool is_definite() const {
        return __all_sync(whole_warp, this->pivots.positive);
    }

    template <class Visit> BFLY_DEVICE void for_each_in_row(Visit visit) const {
#pragma unroll
        for (int j = 0; j < F; j++)
            visit(j, [&](int i) { return i < j ? copy(j, i).adjoint() : copy(i, j).load(); });
    }

    BFLY_DEVICE void apply_inverse(Work (&t)[F]) const {
        this->substitute(t);
    }
};

} // namespace bfly::cuda
