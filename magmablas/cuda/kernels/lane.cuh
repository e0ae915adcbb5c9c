// Takes systems through the lane engine.
#pragma once

#include "bfly/device/checked.cuh"
#include "cuda/engines/lane/store.cuh"
#include "cuda/kernels/alone.cuh"

namespace bfly::cuda {

// The engine, with its operand's copies around each column.
template <class Shape, class Engine = LaneEngine<typename Shape::Factors, LaneOperand<Shape>,
                                                 Shape::single_rhs, true>>
class CopyingEngine : public Engine {
    LaneOperand<Shape> &operand_;

  public:
    BFLY_DEVICE CopyingEngine(const typename Shape::Factors &factors, LaneOperand<Shape> &operand,
                              bool checked, bool storing)
        : Engine(factors, operand, checked, storing), operand_(operand) {}

    BFLY_DEVICE void load(Round round) {
        if (!round.probing)
            operand_.begin_column();
        Engine::load(round);
    }

    BFLY_DEVICE float measure(Round round, Weights weights) {
        operand_.forget();
        return Engine::measure(round, weights);
    }

    BFLY_DEVICE float measure_wide(Round round, Weights weights) {
        operand_.forget();
        return Engine::measure_wide(round, weights);
    }

    BFLY_DEVICE void store(Round round, bool wanted) {
        __syncwarp();
        Engine::store(round, wanted);
        operand_.end_column(round.first_column + wanted);
    }
};

template <class Shape>
__global__ void __launch_bounds__(Shape::threads, Shape::resident_blocks)
    lane_solver(const __grid_constant__ Problem problem) {
    constexpr bool may_store = !Shape::single_rhs && !Shape::hermitian;
    constexpr int route = Shape::hermitian ? BFLY_ROUTE_CHOLESKY : BFLY_ROUTE_PARTIAL_PIVOTING;
    allow_next_launch();
    const int64_t own =
        static_cast<int64_t>(blockIdx.x) * (blockDim.x / Shape::P) + threadIdx.x / Shape::P;
    const int64_t k = min(own, problem.job.count - 1), s = bfly_job_system(&problem.job, k);
    const bool storing = may_store && problem.factoring;
    const bool taken = k == own && !(storing && problem.only_pending && problem.job.info[s] >= 0);
    if (storing && !__any_sync(whole_warp, taken))
        return;

    const typename Shape::Group group(threadIdx.x);
    LaneOperand<Shape> operand(problem, s);
    operand.fetch();
    typename Shape::Factors factors(group);
    factors.factor(operand);
    bool usable = taken;
    if constexpr (Shape::hermitian)
        usable &= factors.is_definite();

    CopyingEngine<Shape> engine(factors, operand, Shape::single_rhs || problem.check, storing);
    Progress progress;
    solve_checked(problem, engine, progress, usable);
    operand.finish(progress.column);
    if constexpr (may_store)
        if (storing)
            operand.save(factors, k, progress.status(route), progress.column > 0);
    if (taken && group.rank == 0)
        report_or_finish<typename Shape::T, Shape::N, Shape::single_rhs>(problem, s, progress,
                                                                         route);
}

} // namespace bfly::cuda
