// The Cholesky engine, as device/engine.cuh describes an engine. The scaled matrix is D A D, where
// D is diagonal, of powers of two, and brings A's diagonal into [1, 4). It is never formed: the
// engine holds the scaled system's y as D y, and its b and residuals as D^-1 times them.
//
// Without pivoting, Cholesky's factors are as stable as pivoted LU, and the Rule takes them so.
#pragma once

#include "bfly/device/engine.cuh"
#include "bfly/device/engines/cholesky/factors.cuh"
#include "bfly/device/wide_sum.cuh"

namespace bfly::device::detail {

// The exponent of D in row i.
template <class Shape> BFLY_DEVICE int diagonal_exponent(CholeskyStore<Shape> &store, int i) {
    return -(key_exponent<typename Shape::Real>(key(bfly::real(store.a(i, i)))) >> 1);
}

template <class Shape, class Operand, bool SingleRhs = false> class CholeskyEngine {
    using T = typename Shape::T;
    using Real = typename Shape::Real;
    static constexpr int N = Shape::N, Q = Shape::Q, V = Shape::V, W = cholesky_panel;
    using Vector = T[V];

    const Cholesky<Shape> &factors_;
    CholeskyStore<Shape> &store_ = factors_.store;
    const Operand &operand_;
    const bool checked_, storing_, fresh_;
    unsigned scale_[V]; // the keys of D, or 0 past n
    unsigned largest_scale_;
    float smallest_pivot_; // NaN unless all are positive

    // Of the thread's slot.
    Vector b_, t_, y_;
    Norms<Real> of_y_;
    int exponent_; // of b's scale
    bool zero_;    // whether b is all zeros
    float norm_;   // after the probe's residual, in its slot: ||D A D||

    BFLY_DEVICE int row(int v) const { return factors_.row(v); }
    BFLY_DEVICE bool inside(int v) const { return row(v) < factors_.n; }
    BFLY_DEVICE Real scale(int v) const { return from_key<Real>(scale_[v]); }
    BFLY_DEVICE Real unscale(int v) const { return from_key<Real>(2 * key(Real(1)) - scale_[v]); }

    // Whether any slot of the warp is in use.
    BFLY_DEVICE bool is_busy(Round round) const {
        return Shape::P <= warp_size || factors_.first_slot() < round.probing + round.width;
    }

    // The largest of key_of(v) over the slot's rows.
    template <class Key> BFLY_DEVICE unsigned peak(Key key_of) const {
        unsigned own = 0;
#pragma unroll
        for (int v = 0; v < V; v++)
            own = max(own, key_of(v));
        return Q == warp_size ? warp_max(own) : factors_.over_slot(own, Max{});
    }

    // Gives all threads a magnitude of slot 0.
    BFLY_DEVICE float of_probe(float value) const {
        if constexpr (Shape::P <= warp_size)
            return factors_.group.from(value, 0);
        else
            return from_key<float>(largest(slot() == 0 ? key(value) : 0));
    }

    BFLY_DEVICE Norms<Real> norms(const Vector &x) const {
        return {from_key<Real>(peak([&](int v) { return key(abs1(x[v]) * unscale(v)); })),
                from_key<Real>(peak([&](int v) { return key(abs1(x[v])); })),
                from_key<Real>(largest_scale_)};
    }

    // Shares y and its weights. The probe is weighed by D instead, which gives the norm.
    BFLY_DEVICE void share(Weights weights, bool probe) const {
        const KnownWeights<Real> weight = weights.given(of_y_, [&] { return of_y_; });
        factors_.warp().sync();
#pragma unroll
        for (int v = 0; v < V; v++) {
            store_.unknowns[slot()][row(v)] = y_[v];
            store_.weights[slot()][row(v)] = probe ? scale(v) : weight(abs1(y_[v]), scale(v));
        }
        factors_.warp().sync();
    }

    // The thread's rows of A y and |A| w, for slot `of`, over one part of the panels. Long rows are
    // summed in several chains: in one, terms that are alike would round one way.
    BFLY_DEVICE void multiply(Vector &total, Real (&bound)[V], int of, int part, int parts) const {
        constexpr int chains = N <= 16 ? 1 : N <= 64 ? 2 : 4;
        T sum[V][chains] = {};
#pragma unroll
        for (Real &each : bound)
            each = 0;
        const auto add_panel = [&](int u, int k) {
            T a[W], x[W];
            Real w[W];
            read_packets(x, store_.unknowns[of][u * Q + k]);
            read_packets(w, store_.weights[of][u * Q + k]);
#pragma unroll
            for (int v = 0; v < V; v++) {
                factors_.read_a(a, v, u, k);
#pragma unroll
                for (int c = 0; c < W; c++) {
                    sum[v][c % chains] = bfly::fma(a[c], x[c], sum[v][c % chains]);
                    bound[v] = ::fma(abs1(a[c]), w[c], bound[v]);
                }
            }
        };
        factors_.for_each_panel(add_panel, part, parts);
#pragma unroll
        for (int v = 0; v < V; v++) {
            total[v] = sum[v][0];
#pragma unroll
            for (int c = 1; c < chains; c++)
                total[v] = total[v] + sum[v][c];
        }
    }

    // Adds to the sums of slots 0 and 1 those of the other even and odd slots.
    template <int Parts> BFLY_DEVICE void join(Vector &sum, Real (&bound)[V]) const {
#pragma unroll
        for (int v = 0; v < V; v++)
            if (slot() >= 2) {
                store_.unknowns[slot()][row(v)] = sum[v];
                store_.weights[slot()][row(v)] = bound[v];
            }
        factors_.group.sync();
#pragma unroll
        for (int other = 2; other < 2 * Parts; other += 2)
#pragma unroll
            for (int v = 0; v < V; v++)
                if (slot() < 2) {
                    sum[v] = sum[v] + store_.unknowns[slot() + other][row(v)];
                    bound[v] += store_.weights[slot() + other][row(v)];
                }
    }

    // The key of the error in row v, given (|A| w)_v.
    BFLY_DEVICE unsigned error_key(int v, Real bound) const {
        return inside(v) ? key(error_ratio(abs1(t_[v]), bound + abs1(b_[v]))) : 0;
    }

  public:
    static constexpr int slots = Shape::slots;
    static constexpr bool single_rhs = SingleRhs, has_wide_steps = true, has_adjoint = true,
                          has_rowwise = false;

    // exponent(i) is that of D. Unless the solve is checked, the store need not hold A.
    template <class Exponent>
    BFLY_DEVICE CholeskyEngine(const Cholesky<Shape> &factors, const Operand &operand, bool checked,
                               bool storing, bool fresh, Exponent exponent)
        : factors_(factors), operand_(operand), checked_(checked), storing_(storing),
          fresh_(fresh) {
#pragma unroll
        for (int v = 0; v < V; v++)
            scale_[v] = inside(v) ? key(power_of_two<Real>(exponent(row(v)))) : 0;
        largest_scale_ = peak([&](int v) { return scale_[v]; });
        const float root = from_key<float>(~peak([&](int v) {
            const auto own = static_cast<float>(factors_.diagonal(row(v)) * scale(v));
            return !inside(v) ? 0 : own > 0 && own < 4 ? ~key(own) : ~0U;
        }));
        smallest_pivot_ = root > 0 ? root * root : NAN;
    }

    // For a checked solve, with factors of the A in the store.
    BFLY_DEVICE CholeskyEngine(const Cholesky<Shape> &factors, const Operand &operand)
        : CholeskyEngine(factors, operand, true, false, true,
                         [&](int i) { return diagonal_exponent(factors.store, i); }) {}

    // Whether every pivot was positive. If not, the system is for another route.
    BFLY_DEVICE bool is_definite() const {
        return smallest_pivot_ > 0;
    }

    BFLY_DEVICE int slot() const {
        return factors_.slot();
    }
    BFLY_DEVICE bool fresh() const {
        return fresh_;
    }
    BFLY_DEVICE bfly_attempt attempt() const {
        return {true, false, checked_, storing_};
    }

    BFLY_DEVICE bool any(bool condition) const {
        return factors_.group.any(condition);
    }
    BFLY_DEVICE bool any_in_step(bool condition) const {
        return factors_.group.any_in_step(condition);
    }
    BFLY_DEVICE unsigned largest(unsigned value) const {
        return factors_.group.largest(value);
    }

    // Slots with no column of B take the probe.
    BFLY_DEVICE void load(Round round) {
        const bool solving = round.solves(slot()), given = solving && !storing_;
#pragma unroll
        for (int v = 0; v < V; v++)
            b_[v] = !inside(v) ? T(0)
                    : given    ? operand_.b(row(v), round.column(slot()))
                    : solving  ? operand_.trial(row(v))
                               : operand_.probe(row(v));
        // Scaling may take b to zero.
        const unsigned top = peak([&](int v) { return key(b_[v] * scale(v)) | !is_zero(b_[v]); });
        zero_ = top == 0;
        exponent_ = given && !zero_ ? key_exponent<Real>(top) : 0;
        const Real of_column = safe_power_of_two<Real>(-exponent_);
#pragma unroll
        for (int v = 0; v < V; v++) {
            t_[v] = b_[v] = b_[v] * (given ? of_column : unscale(v));
            y_[v] = T(0);
        }
    }

    BFLY_DEVICE void improve(Round round, int step, bool open) {
        const bool probe = round.probing && slot() == 0 && step == 0;
        if (is_busy(round))
            factors_.substitute(t_, [&](int v, T entry) {
                return is_complex_v<T>
                           ? entry
                           : raised_if(probe && inside(v), entry * scale(v)) * unscale(v);
            });
        add(round, open);
    }

    BFLY_DEVICE void add(Round, bool open) {
#pragma unroll
        for (int v = 0; v < V; v++)
            if (open && inside(v))
                y_[v] = y_[v] + t_[v];
        of_y_ = norms(y_);
    }

    // In a thread block, a round of two slots has the others share the panels of their residuals.
    BFLY_DEVICE float measure(Round round, Weights weights) {
        constexpr int most_parts = Shape::P <= warp_size ? 1 : slots / 2;
        const int parts = round.probing + round.width <= 2 ? most_parts : 1;
        const bool probe = round.probing && slot() == 0;
        if (is_busy(round))
            share(weights, probe);
        else if (parts == 1)
            return 0;
        T sum[V];
        Real bound[V];
        if (parts > 1)
            factors_.group.sync();
        multiply(sum, bound, parts > 1 ? slot() % 2 : slot(), parts > 1 ? slot() / 2 : 0, parts);
        if (parts > 1)
            join<most_parts>(sum, bound);
        norm_ = from_key<float>(peak([&](int v) {
            t_[v] = b_[v] - sum[v];
            return probe && inside(v) ? key(static_cast<float>(bound[v] * scale(v)))
                                      : error_key(v, bound[v]);
        }));
        return norm_;
    }

    BFLY_DEVICE float measure_wide(Round, Weights weights) {
        share(weights, false);
        WideSum<T> sum[V];
        Real bound[V] = {};
#pragma unroll 1
        for (int j = 0; j < factors_.n; j++)
#pragma unroll
            for (int v = 0; v < V; v++) {
                const T a = conj_if(j > row(v), store_.a(max(row(v), j), min(row(v), j)));
                sum[v].add(a, store_.unknowns[slot()][j]);
                bound[v] = ::fma(abs1(a), store_.weights[slot()][j], bound[v]);
            }
        return from_key<float>(peak([&](int v) {
            t_[v] = sum[v].taken_from(b_[v], 1);
            return error_key(v, bound[v]);
        }));
    }

    BFLY_DEVICE Norms<Real> correct(Round) {
        factors_.substitute(t_);
#pragma unroll
        for (int v = 0; v < V; v++)
            t_[v] = inside(v) ? t_[v] : T(0);
        return norms(t_);
    }

    // Pivots do not grow. The first is at least this, and none is above the norm.
    static BFLY_DEVICE float largest_pivot() {
        return 1;
    }

    BFLY_DEVICE FactorMeasures measure_factors() const {
        return {of_probe(norm_), smallest_pivot_, largest_pivot(),
                of_probe(static_cast<float>(of_y_.plain))};
    }

    // A row of the inverse is its column's conjugate.
    BFLY_DEVICE float inverse_row_norm() const {
        constexpr unsigned rows = 256;
        static_assert(N <= rows);
        const int place =
            peak([&](int v) { return key(y_[v] * unscale(v)) / rows * rows + row(v); }) % rows;
        Vector column;
#pragma unroll
        for (int v = 0; v < V; v++)
            column[v] = T(row(v) == place ? unscale(v) : 0);
        factors_.substitute(column);
        Real sum = 0;
#pragma unroll
        for (int v = 0; v < V; v++)
            sum += inside(v) ? abs1(column[v]) * unscale(v) : 0;
        return of_probe(static_cast<float>(factors_.over_slot(sum, Sum{})));
    }

    BFLY_DEVICE Norms<Real> answer_norms(Round) const {
        return of_y_;
    }

    BFLY_DEVICE int range(Round, Norms<Real> of_y) const {
        return of_y.range(storing_, exponent_, zero_);
    }

    BFLY_DEVICE void store(Round round, bool wanted) const {
#pragma unroll
        for (int v = 0; v < V; v++)
            if (wanted && inside(v))
                operand_.set_x(row(v), round.column(slot()), y_[v] * power_of_two<Real>(exponent_));
    }
};

} // namespace bfly::device::detail
