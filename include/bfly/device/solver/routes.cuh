// Takes a caller's system along its first route, and what that leaves along the final ones.
#pragma once

#include "bfly/device/solver/final_routes.cuh"
#include "bfly/device/solver/layout.cuh"
#include "bfly/device/solver/operand.cuh"

namespace bfly::device::detail {

// A barrier. Without all its threads a group would compute rubbish, and could accept it.
template <int Size> BFLY_DEVICE Lanes<Size> gathered(Lanes<Size> group) {
    if (Size > 1 && (__ballot_sync(group.mask(), true) & group.members) != group.members)
        __trap();
    group.sync();
    return group;
}
template <int Size> BFLY_DEVICE ThreadBlock<Size> gathered(ThreadBlock<Size> group) {
    if (__syncthreads_count(true) != Size || group.rank >= Size)
        __trap();
    return group;
}

template <class Layout, class A> class Routes {
    using T = typename Layout::T;
    using Group = typename Layout::Group;
    using FirstRoute = typename Layout::FirstRoute;
    using Full = Entries<T, Layout::definite, A>;
    static constexpr int N = Layout::N;

    const Full entries_;
    void *const workspace_;
    const double tolerance_;
    const Group group_ = gathered(Group{});
    FirstRoute first_{group_, workspace_, MatrixOperand<T, N, Full>{entries_}};
    FinalRoutes final_; // once it has factors, those of the first route are lost

    // One thread works on a copy, so that the caller's A can stay in registers.
    template <class Problem, class Operand>
    BFLY_DEVICE int take_final_routes(const Problem &problem, const Operand &operand,
                                      Progress &progress) {
        if constexpr (Group::size == 1) {
            PlainStore<T, N> store;
            T a[N * N];
#pragma unroll
            for (int e = 0; e < N * N; e++)
                a[e] = entries_(e % N, e / N);
            const Matrix<T, int> copy = {a, 1, N};
            return FinalRoutes().solve(problem, PlainLu<T, N, Group>(group_, store),
                                       operand.with_matrix(copy), progress);
        } else if constexpr (Layout::on_stack) {
            int route = 0;
            group_.sync();
            if (group_.rank == 0) {
                PlainStore<T, N> store;
                route = FinalRoutes().solve(problem, PlainLu<T, N, Lanes<1>>(Lanes<1>(), store),
                                            operand, progress);
            }
            progress.outcome = group_.from(progress.outcome, 0);
            progress.error = group_.from(progress.error, 0);
            progress.estimate = group_.from(progress.estimate, 0);
            progress.refinements = group_.from(progress.refinements, 0);
            return group_.from(route, 0);
        } else {
            group_.sync();
            auto &store = *static_cast<PlainStore<T, N> *>(workspace_);
            return final_.solve(problem, PlainLu<T, N, Group>(group_, store), operand, progress);
        }
    }

    template <bool SingleRhs, class B, class X, class Report>
    BFLY_DEVICE int solve(const B &b, X &x, int columns, Report *report) {
        const CallProblem<T, N> problem(tolerance_, columns, report != nullptr);
        const CallOperand<T, N, Full, B, X> operand = {{entries_}, b, x};
        Progress progress;
        int route = FirstRoute::route;
        group_.sync();
        if (columns > 0 && !final_.has_factors())
            first_.template solve<SingleRhs>(problem, operand, progress);
        if (rarely(progress.column < columns))
            route = take_final_routes(problem, operand, progress);
        if (const bool measured = bfly_has_answer(progress.outcome); report)
            *report = {measured ? progress.estimate : NAN, measured ? progress.error : NAN, route,
                       progress.refinements};
        group_.sync();
        return progress.outcome;
    }

  public:
    BFLY_DEVICE Routes(const A &a, void *workspace, double tolerance)
        : entries_{a}, workspace_(workspace), tolerance_(tolerance) {
        group_.sync();
    }
    Routes(const Routes &) = delete; // its parts refer to each other

    template <class B, class X, class Report>
    BFLY_DEVICE int solve_vector(const B &b, X &x, Report *report) {
        const OneColumn<X> answer = {x};
        return solve<true>(OneColumn<const B>{b}, answer, 1, report);
    }

    template <class B, class X, class Report>
    BFLY_DEVICE int solve_columns(const B &b, X &x, int columns, Report *report) {
        return solve<false>(b, x, columns, report);
    }
};

} // namespace bfly::device::detail
