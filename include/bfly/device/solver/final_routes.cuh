// Partial and then complete pivoting inside a kernel, in the plain engine. These alone declare a
// system singular, inaccurate or not finite.
#pragma once

#include "bfly/device/checked.cuh"
#include "bfly/device/engines/plain/engine.cuh"

namespace bfly::device::detail {

// It remembers the factors that it leaves in the store, for later solves.
class FinalRoutes {
    static constexpr int none = -1;
    int route_ = none;
    int outcome_ = none; // of the matrix, or none if this route cannot tell

    template <class Lu, class Operand>
    BFLY_DEVICE void factor(const Lu &lu, const Operand &operand, int route) {
        const bool completely = route == BFLY_ROUTE_COMPLETE_PIVOTING;
        route_ = route;
        outcome_ = lu.load(operand.matrix());
        if (outcome_ != BFLY_SOLVED || lu.factor(completely))
            return;
        const bool grown = bfly_has_grown(bfly_norm_bound(lu.n), lu.store.measures.largest_pivot);
        outcome_ = grown && !completely ? none : BFLY_SINGULAR;
    }

    template <class Lu, class Operand>
    static BFLY_DEVICE bool is_finite_from(const Lu &lu, const Operand &operand, int first,
                                           int end) {
        bool finite = true;
#pragma unroll 1
        for (int j = first; j < end; j++)
            lu.template for_each<true>([&](int i) { finite &= is_finite(operand.b(i, j)); });
        return !lu.group.any(!finite);
    }

  public:
    BFLY_DEVICE bool has_factors() const {
        return route_ != none;
    }

    // Takes the columns that are left. Returns the route that gave the outcome.
    template <class Problem, class Lu, class Operand>
    BFLY_DEVICE int solve(const Problem &problem, const Lu &lu, const Operand &operand,
                          Progress &progress) {
        const bool finite = is_finite_from(lu, operand, progress.column, problem.columns());
        int route = has_factors() ? route_ : BFLY_ROUTE_PARTIAL_PIVOTING;
#pragma unroll 1
        for (;; route++) {
            if (route != route_)
                factor(lu, operand, route);
            const int outcome = finite ? outcome_ : BFLY_NOT_FINITE;
            progress.outcome = bfly_worse(progress.outcome, outcome);
            if (outcome == BFLY_SOLVED) {
                PlainEngine<Lu, Operand> engine(lu, operand, route == BFLY_ROUTE_COMPLETE_PIVOTING);
                solve_checked(problem, engine, progress);
            }
            if (progress.column == problem.columns() || !bfly_has_answer(progress.outcome))
                break;
            lu.group.sync();
        }
#pragma unroll 1
        for (int j = 0; j < problem.columns() && !bfly_has_answer(progress.outcome); j++)
            lu.template for_each<true>(
                [&](int i) { operand.set_x(i, j, not_a_number<typename Lu::T>()); });
        return route;
    }
};

} // namespace bfly::device::detail
