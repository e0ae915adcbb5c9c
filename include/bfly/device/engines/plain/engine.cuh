// The plain engine, as bfly/device/engine.cuh describes an engine. It has every ability, so it can
// take the final routes inside a kernel. It has one slot, and sums every residual wide.
#pragma once

#include "bfly/device/engines/plain/lu.cuh"
#include "bfly/device/wide_sum.cuh"

namespace bfly::device::detail {

template <class Lu, class Operand> class PlainEngine {
    using T = typename Lu::T;
    using Real = real_t<T>;
    static constexpr int N = Lu::N;

    const Lu &lu_;
    PlainStore<T, N> &store_ = lu_.store;
    const Operand &operand_;
    const bool last_;
    const int col_top_; // the exponent of ||C||
    int scale_ = 0;     // the exponent that scales b
    Norms<Real> of_y_ = {};
    int answer_top_ = zero_exponent; // of ||C y||, which no real need hold

    BFLY_DEVICE Norms<Real> norms(const T *v) const {
        return {lu_.norm([&](int j) { return abs1(v[j]); }), lu_.norm([&](int j) {
                    return abs1(equilibrated(v[j], store_.col_exponent[j] - col_top_));
                }),
                1};
    }

  public:
    static constexpr int slots = 1;
    static constexpr bool single_rhs = false, has_wide_steps = true, has_adjoint = true,
                          has_rowwise = true;

    BFLY_DEVICE PlainEngine(const Lu &lu, const Operand &operand, bool last)
        : lu_(lu), operand_(operand), last_(last),
          col_top_(lu.top([&](int j) { return +lu.store.col_exponent[j]; })) {}

    static BFLY_DEVICE int slot() { return 0; }
    static BFLY_DEVICE bool fresh() { return true; }
    BFLY_DEVICE bfly_attempt attempt() const { return {true, last_, true, false}; }

    // All threads have the same scalars.
    static BFLY_DEVICE bool any(bool condition) { return condition; }
    static BFLY_DEVICE bool any_in_step(bool condition) { return condition; }
    static BFLY_DEVICE unsigned largest(unsigned value) { return value; }

    BFLY_DEVICE void load(Round round) {
        if (!round.probing) {
            lu_.template for_each<true>(
                [&](int i) { store_.b[i] = operand_.b(i, round.first_column); });
            scale_ = scale_exponent(
                lu_.top([&](int i) { return exponent(store_.b[i]) + store_.row_exponent[i]; }));
        }
        lu_.for_each([&](int i) {
            store_.t[i] = store_.b[i] = round.probing
                                            ? operand_.probe(i)
                                            : shifted(store_.b[i], store_.row_exponent[i] + scale_);
            store_.y[i] = T(0);
        });
    }

    BFLY_DEVICE void improve(Round round, int, bool open) {
        lu_.solve(round.probing);
        add(round, open);
    }

    BFLY_DEVICE void add(Round, bool open) {
        if (!open)
            return;
        lu_.for_each([&](int j) { store_.y[j] = store_.y[j] + store_.t[j]; });
        of_y_ = norms(store_.y);
        answer_top_ =
            lu_.top([&](int j) { return exponent(store_.y[j]) + store_.col_exponent[j]; });
    }

    // It leaves |r| + eps (|A| |y| + |b|) in `noise`.
    BFLY_DEVICE float measure(Round, Weights weights) const {
        const KnownWeights<Real> known = weights.given(of_y_, [&] { return of_y_; });
        lu_.for_each([&](int j) {
            store_.weight[j] =
                bfly_weight(known.attempt, known.slack, abs1(store_.y[j]), known.of_y,
                            shifted(Real(1), answer_top_ - store_.col_exponent[j]));
        });
        return from_key<float>(lu_.peak([&](int i) {
            WideSum<T> sum;
            const Real of_b = abs1(store_.b[i]);
            Real bound = of_b, size = of_b;
#pragma unroll 1
            for (int j = 0; j < lu_.n; j++) {
                const T entry = lu_.scaled(operand_.a(i, j), i, j);
                sum.add(entry, store_.y[j]);
                bound += abs1(entry) * store_.weight[j];
                size += abs1(entry) * abs1(store_.y[j]);
            }
            const Real residual = abs1(store_.t[i] = sum.taken_from(store_.b[i], 1));
            store_.noise[i] = residual + weights.rule->eps * size;
            return key(residual == 0 ? 0.0F : static_cast<float>(residual / bound));
        }));
    }

    BFLY_DEVICE float measure_wide(Round round, Weights weights) const {
        return measure(round, weights);
    }

    BFLY_DEVICE Norms<Real> correct(Round) const {
        lu_.solve(false);
        return norms(store_.t);
    }

    BFLY_DEVICE Norms<Real> solve_rowwise(Round round) const {
        const Real underflow = lost_to_underflow(of_y_.plain);
        lu_.for_each(
            [&](int i) { store_.t[i] = operand_.probe(i) * (store_.noise[i] + underflow); });
        return correct(round);
    }

    BFLY_DEVICE float largest_pivot() const {
        return store_.measures.largest_pivot;
    }

    BFLY_DEVICE FactorMeasures measure_factors() const {
        FactorMeasures measures = store_.measures;
        measures.probe_solution = static_cast<float>(of_y_.plain);
        return measures;
    }

    BFLY_DEVICE float inverse_row_norm() const {
        constexpr unsigned rows = 256;
        const int row = lu_.peak([&](int j) { return key(store_.y[j]) / rows * rows + j; }) % rows;
        return static_cast<float>(lu_.inverse_row_norm(row));
    }

    BFLY_DEVICE Norms<Real> answer_norms(Round) const {
        return of_y_;
    }
    BFLY_DEVICE int range(Round, Norms<Real>) const {
        return answer_outcome<Real>(answer_top_, scale_);
    }

    BFLY_DEVICE void store(Round round, bool wanted) const {
        if (!wanted)
            return;
        lu_.for_each(
            [&](int j) { store_.y[j] = shifted(store_.y[j], store_.col_exponent[j] - scale_); });
        lu_.template for_each<true>(
            [&](int j) { operand_.set_x(j, round.first_column, store_.y[j]); });
    }
};

} // namespace bfly::device::detail
