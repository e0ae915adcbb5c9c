// What an engine is. It holds the factors of a scaled matrix in its own way, does the arithmetic,
// and decides nothing.
//
// It solves for `slots` vectors at a time, in a round. Each of its threads speaks for one slot, and
// holds that slot's scalars. It offers the following, and all its threads make each call:
//
//   slots, slot()               the slots of a round, and the thread's own
//   single_rhs                  whether it serves only a checked solve with one column of B
//   fresh()                     whether its factors are yet to be judged
//   attempt()                   what the Rule must know of the route
//   any(c), largest(key)        over the threads of the system
//   any_in_step(c)              over all threads that branch together, of one system or several
//   load(round)                 b = the slot's scaled column, or the probe; t = b; y = 0
//   improve(round, step, open)  t = A^-1 t; if open, y += t
//   measure(round, weights)     t = b - A y; returns the error of the residual test
//   measure_factors()           once the probe is solved, and any columns beside it are measured
//   largest_pivot()             in its place, where there is no probe
//   answer_norms(round)         of y
//   range(round, norms)         BFLY_SOLVED if x is in range, or else the outcome
//   store(round, wanted)        writes x, which is C y with b's scale undone
//
// A system that needs one of these abilities is handed down by an engine that lacks it. An engine
// that factors real single precision must have the last.
//
//   has_wide_steps  measure_wide(round, weights)  as measure(), in twice the precision
//                   correct(round)                t = A^-1 t; returns its norms
//                   add(round, open)              if open, y += t
//   has_rowwise     solve_rowwise(round)          the norms of e in the Rule's rowwise estimate
//   has_adjoint     inverse_row_norm()            the 1-norm of A^-1's row where z is largest
//
// One for which has_rough_inverse<Engine> is set keeps one system in step, serves checked solves
// only, and gives InverseMeasures from measure_factors() at any time. It also offers
//
//   find_residual(round)        t = b - A y, for the probe too; returns a Residual
//
// An engine that also serves <bfly/device.cuh> runs on a group (group.cuh), is given its shared
// memory, and reaches its system only through an operand, for i and j below order():
//
//   order()              n. The engine pads the system to its own order with an identity block
//   a(i, j)              of A. A Hermitian operand reads one triangle, and mirrors it
//   b(i, column)         of B, unscaled
//   probe(i), trial(i)   the vectors of random.h, which belong to the scaled system as they are
//   set_x(i, column, x)  X may be B
#pragma once

#include "bfly/device/reciprocal.cuh"
#include "bfly/device/rule.h"

namespace bfly::device::detail {

// Columns of B, from first_column on, in consecutive slots. The probe, if there, has slot 0.
struct Round {
    int first_column, width;
    bool probing;

    BFLY_DEVICE bool solves(int slot) const { return slot >= probing && slot < probing + width; }
    BFLY_DEVICE int column(int slot) const { return first_column + slot - probing; }
};

// The probe shares the round that would not be full anyway.
__host__ __device__ inline int round_width(int slots, int columns_left, bool probing) {
    return probing ? columns_left % slots : min(columns_left, slots);
}

// Of the scaled matrix, and the same in all threads of the system.
struct FactorMeasures {
    float norm, smallest_pivot, largest_pivot;
    float probe_solution;     // ||z||
    float probe_residual = 0; // ||p - A z||, from an engine that inverts blocks without pivoting
};

template <class Engine> constexpr bool has_rough_inverse = false;

struct Residual {
    float norm, norm_of_y;
};

struct InverseMeasures {
    float norm, inverse_norm;
    Residual probe; // zeros until it has been measured
};

// Of a slot's vector v. C may be taken in any unit.
template <class Real> struct Norms {
    Real plain, scaled; // ||v|| and ||C v||
    Real of_scales;     // ||C||

    BFLY_DEVICE float skew() const { return error_ratio(plain * of_scales, scaled); }

    // Whether the x of this y is in range, where b was scaled by 2^-exponent and C has the unit 1.
    // The trial vector's answer is never unscaled.
    template <class Stored = Real>
    BFLY_DEVICE int range(bool trial, int exponent, bool zero_column) const {
        const Real largest = trial ? plain : scaled * power_of_two<Real>(exponent);
        return range_outcome<Stored>(key(static_cast<Stored>(largest)), zero_column);
    }
};

// The weights of a slot's residual test, once the norms of its y are known.
template <class Real> struct KnownWeights {
    bfly_attempt attempt;
    Real slack, of_y, of_x;

    // c_j w_j, from |c_j y_j| and c_j.
    BFLY_DEVICE Real operator()(Real entry, Real scale) const {
        return bfly_weight(attempt, slack, entry, of_y * scale, of_x);
    }
};

struct Weights {
    bool need_norms;     // the same in all threads that are in step. Without them w = |y|
    bool need_rhs_norms; // likewise the same
    bool loose;          // whether this slot's have slack
    const bfly_rule *rule;
    bfly_attempt attempt;
    int step;
    float condition;

    // rhs_norms() gives those of b under R^-1.
    template <class Real, class RhsNorms>
    BFLY_DEVICE KnownWeights<Real> given(Norms<Real> y, RhsNorms rhs_norms) const {
        const float of_b = rarely(need_rhs_norms) ? rhs_norms().skew() : 1;
        const float skew = y.skew() * (attempt.pivoted ? 1 : of_b);
        const float slack = loose ? bfly_slack(rule, attempt, step, condition, skew) : 0;
        return {attempt, slack, y.plain, y.scaled};
    }
};

// An entry of L^-1 p on its way to U^-1, if it is one of the probe's that the Rule raises.
template <class T> BFLY_DEVICE T raised_if(bool wanted, T z) {
    if constexpr (is_complex_v<T>) {
        return z;
    } else {
        const T least = wanted ? BFLY_LEAST_PROBE_ENTRY : 0;
        return ::fabs(z) < least ? ::copysign(least, z) : z;
    }
}

} // namespace bfly::device::detail
