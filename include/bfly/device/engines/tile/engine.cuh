// The tile engine, as bfly/device/engine.cuh describes an engine. Its factors are in a team's
// store, and each group of the team is a slot. Beside order(), its operand has
//
//   matrix()                              A, for load_tile()
//   writer()                              a function that does as set_x()
//   checked(), storing(), route()         of the attempt
//   read(b, column, given, probe, row)    b_i = entry row(i) of a column of B if that is `given`,
//   or
//                                         else of the probe or the trial vector
//   mix(a, p, q), mix<T>(t, columns, p)   the butterflies, and pivot_weight(), unless it pivots
#pragma once

#include "bfly/device/engines/tile/lu.cuh"
#include "bfly/device/engines/tile/residual.cuh"
#include "bfly/device/engines/tile/scale.cuh"

namespace bfly::device::detail {

enum class TileFactors { unpivoted, pivoted, stored };

template <class G, TileFactors Kind, class Operand, bool SingleRhs = false> class TileEngine {
    using T = typename G::T;
    using Real = typename G::Real;
    static constexpr int R = G::R;
    static constexpr bool pivots = Kind == TileFactors::pivoted;
    static constexpr bool stored = Kind == TileFactors::stored;
    // The smallest teams keep A between residuals. The others read it from the cache each time,
    // which leaves their registers to the substitution meanwhile.
    static constexpr bool keeps_matrix = G::size <= (pivots ? 4 : 1);
    static_assert(keeps_matrix || stored || G::Q > 1, "measure_factors() needs A at hand");
    using Vector = T[R];

    const Operand operand_;
    const Team<G> &team_;
    Store<G> &store_ = team_.store;
    HeldMatrix<G> matrix_{team_};
    const bool checked_ = SingleRhs || operand_.checked();
    const bool factoring_ = !SingleRhs && !stored && operand_.storing();
    Vector b_, t_, y_;
    Real y_norm_, x_norm_; // ||y|| and ||C y||
    RhsScale<G> scale_;

    // Where entry i of a thread's vector stands before the factors, and after them.
    BFLY_DEVICE int equation(int i) const {
        return pivots || stored ? store_.row_origin[team_.row(i)] : team_.row(i);
    }
    BFLY_DEVICE int unknown(int i) const {
        return stored ? store_.col_origin[team_.row(i)] : team_.row(i);
    }

    // Whether one of the round's slots is in this warp. The other warps can skip a step.
    BFLY_DEVICE bool warp_has_slot(Round round) const {
        return G::size <= warp_size ||
               __any_sync(whole_warp, team_.q < round.probing + round.width);
    }

    BFLY_DEVICE void load_matrix() { matrix_.load(operand_.matrix(), operand_.order()); }

    // Puts C y in the group's vector, and C w beside it.
    BFLY_DEVICE void publish(Weights weights) const {
        const KnownWeights<Real> weight = weights.given(answer_norms({}), [&] {
            return rhs_norms(team_, b_, operand_.order(), [&](int i) { return equation(i); });
        });
        team_.lanes.sync();
#pragma unroll
        for (int i = 0; i < R; i++) {
            const int at = unknown(i);
            const Real scale = store_.col_scale[at], entry = abs1(y_[i] * scale);
            store_.vector[team_.q][at] = y_[i] * scale;
            store_.bound[team_.q][at] = weights.need_norms ? weight(entry, scale) : entry;
        }
    }

    // t = A^-1 t.
    BFLY_DEVICE void apply_inverse(Round round, bool is_probe) {
        if (!warp_has_slot(round))
            return;
        if constexpr (!pivots)
            operand_.template mix<false>(t_, false, team_.p);
        substitute(team_, t_, is_probe ? bfly_first_raised(pivots, operand_.order()) : G::N);
        if constexpr (!pivots)
            operand_.template mix<true>(t_, true, team_.p);
    }

    // The whole team makes pass(group) for each group that has a column. Then an entry of t is
    // residual(that of b, what the pass has left in the vector, the row's scale).
    template <class Pass, class Residual>
    BFLY_DEVICE float measure_by(Round round, Weights weights, Pass pass, Residual residual) {
        publish(weights);
        team_.sync();
        const int used = round.probing + round.width;
        const int end = slots == 1 ? 1 : G::in_step ? warp_max(used) : used;
#pragma unroll 1
        for (int group = round.probing; group < end; group++)
            pass(group);
        team_.sync();
        if (!warp_has_slot(round))
            return 0;
        return from_key<float>(team_.peak([&](int i) {
            const int at = equation(i);
            const Real scale = store_.row_scale[at];
            t_[i] = residual(b_[i], store_.vector[team_.q][at], scale);
            return error_ratio(abs1(t_[i]), store_.bound[team_.q][at] * scale + abs1(b_[i]));
        }));
    }

    BFLY_DEVICE Norms<Real> norms(const Vector &v) const {
        return norms_of(team_, v, store_.largest_scale, [&](int i) { return unknown(i); });
    }

    BFLY_DEVICE Real pivot_weight() const {
        if constexpr (pivots)
            return 1;
        else
            return operand_.pivot_weight();
    }

    BFLY_DEVICE Real pivot_size(int i) const {
        return abs1(store_.lu(team_.row(i), team_.row(i)));
    }

  public:
    static constexpr int slots = G::Q;
    static constexpr bool single_rhs = SingleRhs, has_rowwise = false;
    static constexpr bool has_wide_steps = pivots || stored,
                          has_adjoint = pivots || (!stored && std::is_same_v<T, float>);

    BFLY_DEVICE TileEngine(const Operand &operand, const Team<G> &team)
        : operand_(operand), team_(team) {
        if (keeps_matrix && checked_)
            load_matrix();
        if (const Real top =
                largest_scale(team_, operand_.order(), [&](int i) { return unknown(i); });
            team_.thread == 0)
            store_.largest_scale = top;
        team_.sync();
    }

    // Loads, scales, mixes and factors A into the team's store.
    static BFLY_DEVICE void factor(const Operand &operand, const Team<G> &team) {
        T a[G::R][G::C];
        load_tile<G::P, G::Q>(a, operand.matrix(), operand.order(), operand.order(), team.p, team.q,
                              T(1));
        scale_rows(team, a);
        scale_columns(team, a);
        if constexpr (pivots)
            for_each_index(team, [&](int i) { team.store.row_origin[i] = i; });
        else
            operand.mix(a, team.p, team.q);
        Elimination<G, pivots, false>{team, a}.run();
    }

    BFLY_DEVICE int slot() const {
        return team_.q;
    }
    static BFLY_DEVICE bool fresh() {
        return !stored;
    }
    BFLY_DEVICE bfly_attempt attempt() const {
        return {stored ? operand_.route() >= BFLY_ROUTE_PARTIAL_PIVOTING : pivots, false, checked_,
                factoring_};
    }

    BFLY_DEVICE bool any(bool condition) const {
        return team_.any(condition);
    }
    BFLY_DEVICE bool any_in_step(bool condition) const {
        return team_.any_in_step(condition);
    }
    BFLY_DEVICE unsigned largest(unsigned value) const {
        return team_.team_max(value);
    }

    // A slot with no column of B takes the probe or the trial vector.
    BFLY_DEVICE void load(Round round) {
        const bool given = round.solves(slot()) && !factoring_;
        operand_.read(b_, round.column(slot()), given, round.probing && slot() == 0,
                      [&](int i) { return equation(i); });
        if (slots > 1 || !round.probing)
            scale_ = {team_, b_, given, [&](int i) { return equation(i); }};
#pragma unroll
        for (int i = 0; i < R; i++) {
            t_[i] = b_[i];
            y_[i] = T(0);
        }
    }

    BFLY_DEVICE void improve(Round round, int, bool open) {
        apply_inverse(round, !stored && round.probing && slot() == 0);
        add(round, open);
    }

    BFLY_DEVICE void add(Round, bool open) {
#pragma unroll
        for (int i = 0; i < R; i++)
            if (open && unknown(i) < operand_.order())
                y_[i] = y_[i] + t_[i];
        const Norms<Real> of_y = norms(y_);
        y_norm_ = of_y.plain;
        x_norm_ = of_y.scaled;
    }

    BFLY_DEVICE float measure(Round round, Weights weights) {
        if (!keeps_matrix)
            load_matrix();
        return measure_by(
            round, weights, [&](int group) { matrix_.multiply(group); },
            [](T b, T product, Real scale) { return b - product * scale; });
    }

    BFLY_DEVICE float measure_wide(Round round, Weights weights) {
        const auto subtract = [&](int group) {
            matrix_.subtract_wide(operand_.matrix(), operand_.order(), group, [&] {
#pragma unroll
                for (int i = 0; i < R; i++)
                    if (slot() == group)
                        store_.vector[group][equation(i)] = b_[i];
            });
        };
        return measure_by(round, weights, subtract, [](T, T residual, Real) { return residual; });
    }

    BFLY_DEVICE Norms<Real> correct(Round round) {
        apply_inverse(round, false);
#pragma unroll
        for (int i = 0; i < R; i++)
            t_[i] = unknown(i) < operand_.order() ? t_[i] : T(0);
        if (keeps_matrix) // again, so that its registers are free meanwhile
            load_matrix();
        return norms(t_);
    }

    BFLY_DEVICE float largest_pivot() const {
        return team_.norm([&](int i) { return pivot_size(i); }) * pivot_weight();
    }

    BFLY_DEVICE FactorMeasures measure_factors() const {
        const float solution = y_norm_;
        if (slots > 1 && team_.thread == 0)
            store_.probe_solution = solution;
        matrix_.sum_rows();
        const float norm = team_.norm([&](int i) { return store_.row_sum[team_.row(i)]; });
        unsigned smallest = ~0U;
#pragma unroll
        for (int i = 0; i < R; i++)
            smallest = min(smallest, key(pivot_size(i)));
        return {norm,
                static_cast<float>(from_key<Real>(~team_.group_max(~smallest)) * pivot_weight()),
                largest_pivot(), slots > 1 ? store_.probe_solution : solution};
    }

    // The probe's solution is in the first group.
    BFLY_DEVICE float inverse_row_norm() const {
        T *const v = store_.vector[0];
        Vector unit;
        unit_at_largest(team_, y_, unit);
        if constexpr (!pivots)
            operand_.template mix<false>(unit, true, team_.p);
#pragma unroll
        for (int i = 0; i < R && slot() == 0; i++)
            v[team_.row(i)] = unit[i];
        substitute_transposed(team_, v);
        Real sum = 0;
#pragma unroll
        for (int i = 0; i < R; i++)
            sum += abs1(v[team_.row(i)]);
        team_.sync();
        return team_.template across<1, G::P>(sum, Sum{});
    }

    BFLY_DEVICE Norms<Real> answer_norms(Round) const {
        return {y_norm_, x_norm_, store_.largest_scale};
    }

    // The trial vector's answer is never unscaled.
    BFLY_DEVICE int range(Round, Norms<Real> of_y) const {
        return scale_.range(factoring_ ? of_y.plain : of_y.scaled);
    }

    BFLY_DEVICE void store(Round round, bool wanted) const {
        if (!wanted)
            return;
        const auto set_x = operand_.writer();
#pragma unroll
        for (int i = 0; i < R; i++)
            if (const int j = unknown(i); j < operand_.order())
                set_x(j, round.column(slot()), scale_.undone(y_[i] * store_.col_scale[j]));
    }
};

} // namespace bfly::device::detail
