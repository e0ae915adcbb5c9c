// The library's fast engines, as first routes inside a kernel. Each has
//
//   route                  its number in bfly.h
//   store_bytes, skew      its shared memory, and the offset from one group's to the next, modulo
//                          the 128 bytes of the banks, that keeps the groups of a warp apart
//   a constructor          from the group, that memory and A, which it factors
//   solve<SingleRhs>()     which takes as many columns as pass
#pragma once

#include "bfly/device/checked.cuh"
#include "bfly/device/engines/cholesky/engine.cuh"
#include "bfly/device/engines/lane/engine.cuh"
#include "bfly/device/engines/tile/engine.cuh"

namespace bfly::device::detail {

constexpr size_t bank_bytes = 128;

template <class Factors, bool Definite> class LaneRoute {
    Factors factors_;
    float condition_ = 0; // once a solve has found the factors sound. The probe is then spared

  public:
    static constexpr int route = Definite ? BFLY_ROUTE_CHOLESKY : BFLY_ROUTE_PARTIAL_PIVOTING;
    static constexpr size_t store_bytes = 0, skew = 0;

    template <class Operand>
    BFLY_DEVICE LaneRoute(const typename Factors::Group &group, void *, const Operand &operand)
        : factors_(group) {
        factors_.factor(operand);
    }

    template <bool SingleRhs, class Problem, class Operand>
    BFLY_DEVICE void solve(const Problem &problem, const Operand &operand, Progress &progress) {
        constexpr bool in_memory = Factors::Group::size > 1;
        LaneEngine<Factors, Operand, SingleRhs, in_memory> engine(factors_, operand, true, false,
                                                                  condition_ == 0);
        bool usable = true;
        if constexpr (Definite)
            usable = factors_.is_definite();
        progress.condition = condition_;
        solve_checked(problem, engine, progress, usable);
        if (progress.column > 0 && progress.outcome == BFLY_SOLVED)
            condition_ = progress.condition;
    }
};

template <class T, int N, int P, int Q> struct LoneGrid : Grid<T, N, P, Q, 255, 1> {
    static constexpr bool in_step = false;
};

template <class G> class TileRoute {
    const Team<G> team_;

  public:
    static constexpr int route = BFLY_ROUTE_PARTIAL_PIVOTING;
    static constexpr size_t store_bytes = sizeof(Store<G>), skew = store_stride<G>() % bank_bytes;

    template <class Group, class Operand>
    BFLY_DEVICE TileRoute(const Group &, void *memory, const Operand &operand)
        : team_{*static_cast<Store<G> *>(memory)} {
        TileEngine<G, TileFactors::pivoted, Operand>::factor(operand, team_);
    }

    template <bool SingleRhs, class Problem, class Operand>
    BFLY_DEVICE void solve(const Problem &problem, const Operand &operand, Progress &progress) {
        TileEngine<G, TileFactors::pivoted, Operand, SingleRhs> engine(operand, team_);
        solve_checked(problem, engine, progress);
    }
};

template <class Shape> class CholeskyRoute {
    const Cholesky<Shape> factors_;

  public:
    static constexpr int route = BFLY_ROUTE_CHOLESKY;
    static constexpr size_t store_bytes = sizeof(CholeskyStore<Shape>),
                            skew = Shape::Q * sizeof(typename Shape::T) % bank_bytes;

    template <class Operand>
    BFLY_DEVICE CholeskyRoute(const typename Shape::Group &group, void *memory,
                              const Operand &operand)
        : factors_(group, *static_cast<CholeskyStore<Shape> *>(memory), operand.order()) {
        factors_.load([&](int i, int j) ->
                      typename Shape::T { return operand.matrix().given(i, j); });
        factors_.factor();
    }

    template <bool SingleRhs, class Problem, class Operand>
    BFLY_DEVICE void solve(const Problem &problem, const Operand &operand, Progress &progress) {
        CholeskyEngine<Shape, Operand, SingleRhs> engine(factors_, operand);
        solve_checked(problem, engine, progress, engine.is_definite());
    }
};

// For a group too small to hold the matrix in its registers: the final routes take all.
struct NoRoute {
    static constexpr int route = BFLY_ROUTE_PARTIAL_PIVOTING;
    static constexpr size_t store_bytes = 0, skew = 0;

    template <class... Arguments> BFLY_DEVICE NoRoute(const Arguments &...) {}
    template <bool, class... Arguments> BFLY_DEVICE void solve(const Arguments &...) {}
};

} // namespace bfly::device::detail
