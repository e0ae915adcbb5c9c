// The lane engine, as device/engine.cuh describes an engine: the smallest orders, with the factors
// of LaneLu or LaneCholesky. It needs no shared memory. Its operand comes padded to order N.
#pragma once

#include "bfly/device/engines/lane/cholesky.cuh"
#include "bfly/device/engines/lane/lu.cuh"
#include "bfly/device/wide_sum.cuh"

namespace bfly::device::detail {

// Like WideSum, in working precision.
template <class T> class PlainSum {
    T sum_ = T(0);

  public:
    BFLY_DEVICE void add(T a, T x) { sum_ = bfly::fma(a, x, sum_); }
    BFLY_DEVICE T taken_from(T b, real_t<T> scale) const { return b - sum_ * scale; }
};

// `InMemory` says that the operand's A may be indexed at run time, which spares code and registers.
template <class Factors, class Operand, bool SingleRhs = false, bool InMemory = false>
class LaneEngine {
    using T = typename Factors::T;
    using Real = real_t<T>;
    static constexpr int N = Factors::N, P = Factors::Group::size, C = N / P;
    using Vector = T[C];

    const Factors &factors_;
    const typename Factors::Group &group_ = factors_.group;
    const Operand &operand_;
    const bool checked_, storing_, fresh_;
    const Real largest_scale_ = factors_.largest_scale();

    Vector t_, y_;
    Norms<Real> of_y_;
    Real rhs_scale_; // 2^-exponent
    int exponent_;
    bool zero_; // whether b is all zeros

    BFLY_DEVICE Norms<Real> norms(const Vector &v) const {
        return {from_key<Real>(factors_.peak([&](int c) { return size_key(v[c]); })),
                from_key<Real>(factors_.peak(
                    [&](int c) { return unsigned_key(abs1(v[c]) * factors_.col_scale[c]); })),
                largest_scale_};
    }

    // Entry c of the scaled b. It is read again for each residual, to spare registers. The trial
    // vector belongs to the scaled system as it is.
    BFLY_DEVICE T rhs(Round round, int c) const {
        const int i = factors_.equation(c);
        return storing_ ? operand_.trial(i)
                        : operand_.b(i, round.first_column) * factors_.row_scale[c] * rhs_scale_;
    }

    BFLY_DEVICE void load_rhs(Round round) {
        bool nonzero = storing_; // in case scaling takes all of b to zero
        unsigned largest = 0;
        rhs_scale_ = 1;
#pragma unroll
        for (int c = 0; c < C; c++) {
            nonzero |= !storing_ && !is_zero(operand_.b(factors_.equation(c), round.first_column));
            t_[c] = rhs(round, c);
            largest = raise_key(largest, t_[c]);
        }
        largest = group_.largest(largest | nonzero);
        zero_ = largest == 0;
        exponent_ = zero_ || storing_ ? 0 : key_exponent<Real>(largest);
        rhs_scale_ = safe_power_of_two<Real>(-exponent_);
#pragma unroll
        for (int c = 0; c < C; c++) {
            t_[c] = t_[c] * rhs_scale_;
            y_[c] = T(0);
        }
    }

    template <class Sum, int Unroll> BFLY_DEVICE float residual(Round round, Weights weights) {
        const KnownWeights<Real> weight = weights.given(of_y_, [&] { return of_y_; });
        Sum sum[C];
        Real bound[C] = {};
#pragma unroll Unroll
        for (unsigned j = 0; j < N; j++) {
            const Real scale = pick(factors_.col_scale, j / P);
            const T own = pick(y_, j / P) * scale, x = group_.from(own, j % P);
            const Real w = group_.from(weight(abs1(own), scale), j % P);
#pragma unroll
            for (int c = 0; c < C; c++) {
                const T a = operand_.a(factors_.equation(c), j);
                sum[c].add(a, x);
                bound[c] = ::fma(abs1(a), w, bound[c]);
            }
        }
        return from_key<float>(factors_.peak([&](int c) {
            const Real scale = factors_.row_scale[c];
            const T b = rhs(round, c);
            t_[c] = sum[c].taken_from(b, scale);
            return key(error_ratio(abs1(t_[c]), bound[c] * scale + abs1(b)));
        }));
    }

  public:
    static constexpr int slots = 1;
    static constexpr bool single_rhs = SingleRhs, has_wide_steps = true, has_adjoint = true,
                          has_rowwise = false;

    BFLY_DEVICE LaneEngine(const Factors &factors, const Operand &operand, bool checked = true,
                           bool storing = false, bool fresh = true)
        : factors_(factors), operand_(operand), checked_(checked), storing_(storing),
          fresh_(fresh) {}

    static BFLY_DEVICE int slot() {
        return 0;
    }
    BFLY_DEVICE bool fresh() const {
        return fresh_;
    }
    BFLY_DEVICE bfly_attempt attempt() const {
        return {true, false, checked_, storing_};
    }

    // With one slot, all lanes of a system have the same scalars.
    static BFLY_DEVICE bool any(bool condition) {
        return condition;
    }
    static BFLY_DEVICE unsigned largest(unsigned value) {
        return value;
    }
    BFLY_DEVICE bool any_in_step(bool condition) const {
        return group_.any_in_step(condition);
    }

    BFLY_DEVICE void load(Round round) {
        if (!round.probing)
            return load_rhs(round);
#pragma unroll
        for (int c = 0; c < C; c++)
            t_[c] = operand_.probe(factors_.unknown(c));
    }

    // The probe's solution stays in t.
    BFLY_DEVICE void improve(Round round, int, bool open) {
        factors_.solve(t_, round.probing);
        if (!round.probing)
            add(round, open);
    }

    BFLY_DEVICE void add(Round, bool open) {
#pragma unroll
        for (int c = 0; c < C; c++)
            if (open)
                y_[c] = y_[c] + t_[c];
        of_y_ = norms(y_);
    }

    BFLY_DEVICE float measure(Round round, Weights weights) {
        return residual<PlainSum<T>, N>(round, weights);
    }
    BFLY_DEVICE float measure_wide(Round round, Weights weights) {
        return residual < WideSum<T>, InMemory ? 1 : N > (round, weights);
    }

    BFLY_DEVICE Norms<Real> correct(Round) {
        factors_.solve(t_, false);
        return norms(t_);
    }

    BFLY_DEVICE float largest_pivot() const {
        return factors_.largest_pivot;
    }

    BFLY_DEVICE FactorMeasures measure_factors() const {
        return {factors_.norm, factors_.smallest_pivot, factors_.largest_pivot,
                static_cast<float>(norms(t_).plain)};
    }

    BFLY_DEVICE float inverse_row_norm() const {
        const int row = Factors::place_of(factors_.peak(
            [&](int c) { return Factors::placed(size_key(t_[c]), factors_.unknown(c)); }));
        return static_cast<float>(factors_.inverse_row_norm(row));
    }

    BFLY_DEVICE Norms<Real> answer_norms(Round) const {
        return of_y_;
    }

    BFLY_DEVICE int range(Round, Norms<Real> of_y) const {
        return of_y.range(storing_, exponent_, zero_);
    }

    BFLY_DEVICE void store(Round round, bool wanted) const {
#pragma unroll
        for (int c = 0; c < C; c++)
            if (wanted)
                operand_.set_x(factors_.unknown(c), round.first_column,
                               y_[c] * factors_.col_scale[c] * power_of_two<Real>(exponent_));
    }
};

} // namespace bfly::device::detail
