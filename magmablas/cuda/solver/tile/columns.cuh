// Solves, probes, tests and refines with the factors in a team's store, one column to a group.
#pragma once

#include "cuda/solver/tile/lu.cuh"
#include "cuda/solver/tile/residual.cuh"
#include "cuda/solver/tile/scale.cuh"

namespace bfly::cuda {

template <class G, Job J> class TileColumns {
    using T = typename G::T;
    using Real = typename G::Real;
    static constexpr int R = G::R;
    static constexpr bool weighted = J != Job::pivoted;
    // The smallest teams keep A between residuals. The others read it from the cache each time,
    // which leaves their registers to the substitution meanwhile.
    static constexpr bool keeps_matrix = G::size <= (J == Job::pivoted ? 4 : 1);
    using Vector = T[R];

    const Problem &problem_;
    const Team<G> &team_;
    Store<G> &store_ = team_.store;
    const int64_t system_;
    const int route_;
    HeldMatrix<G> matrix_{team_};

    // The group's present column: its number and its solution.
    int column_;
    Vector y_;

    // Where entry i of a thread's vector stands before the factors, and after them.
    BFLY_DEVICE int equation(int i) const {
        return J == Job::unpivoted ? team_.row(i) : store_.row_origin[team_.row(i)];
    }
    BFLY_DEVICE int unknown(int i) const {
        return J == Job::stored ? store_.col_origin[team_.row(i)] : team_.row(i);
    }

    BFLY_DEVICE Butterfly<T> butterfly(bool columns) const {
        const bool transposed = J == Job::stored && problem_.job.transposed;
        return team_.butterfly(problem_, columns != transposed);
    }

    // Whether one of the first `groups` groups is in this warp. The other warps can skip a step.
    BFLY_DEVICE bool warp_has_group(int groups) const {
        return G::size <= warp_size || __any_sync(whole_warp, team_.q < groups);
    }

    // t = A^-1 t on the scaled system.
    BFLY_DEVICE void apply_inverse(Vector &t) const {
        const bool mixed = J != Job::pivoted && route_ == BFLY_ROUTE_RBT;
        if (mixed)
            mix_vector<false>(t, butterfly(false), team_.p);
        substitute(team_, t);
        if (mixed)
            mix_vector<true>(t, butterfly(true), team_.p);
    }

    // Reads the group's column into b and scales it. A group with
    // no column of B takes the probe or the trial vector. No branch stands between the loads.
    BFLY_DEVICE RhsScale<G> load_rhs(Vector &b, bool solving, bool probing) {
        const bool given = solving && !problem_.factoring;
        const bool identity = given && !bfly_view_present(&problem_.job.b);
        const T *from = static_cast<const T *>(probing ? problem_.probe : problem_.trial);
        int64_t step = 1;
        if (given && !identity) {
            from = &matrix_of<T>(problem_.job.b, system_)(0, column_);
            step = problem_.job.b.row;
        }
        __builtin_assume(__isGlobal(from));
#pragma unroll
        for (int i = 0; i < R; i++)
            b[i] = equation(i) < problem_.n && !identity
                       ? from[equation(i) * step]
                       : T(identity && equation(i) == column_ ? 1 : 0);
#pragma unroll
        for (int i = 0; i < R; i++)
            b[i] = conj_if(given && problem_.job.conjugate, b[i]);
        return {team_, b, given, [&](int i) { return equation(i); }};
    }

    // Judges the probe's solution in y.
    BFLY_DEVICE int judge_probe() const {
        const Real size = team_.norm([&](int i) { return store_.row_sum[team_.row(i)]; });
        const Real pivot =
            team_.norm([&](int i) { return abs1(store_.lu(team_.row(i), team_.row(i))); });
        return problem_.judge_probe(J == Job::pivoted ? Attempt::pivoted : Attempt::unpivoted, size,
                                    pivot * pivot_weight<T>(route_),
                                    team_.norm([&](int i) { return abs1(y_[i]); }));
    }

    BFLY_DEVICE void load_matrix() {
        matrix_.load(matrix_of<T>(problem_.job.a, system_), problem_.n);
    }

    // Puts C y in the group's vector, with its weights of common/rule.h if those are used.
    BFLY_DEVICE void publish(Real y_norm, Real x_norm) const {
        if constexpr (G::size > 1)
            __syncwarp();
#pragma unroll
        for (int i = 0; i < R; i++) {
            const int at = unknown(i);
            const Real scale = store_.col_scale[at];
            store_.vector[team_.q][at] = y_[i] * scale;
            if constexpr (weighted)
                store_.bound[team_.q][at] =
                    J == Job::stored && route_ >= BFLY_ROUTE_PARTIAL_PIVOTING
                        ? ::fmin(y_norm * scale, x_norm)
                        : abs1(y_[i] * scale);
        }
    }

    // r = b - R A C y for groups first to last - 1. Returns the error of common/rule.h.
    BFLY_DEVICE float residual(const Vector &b, Vector &r, int first, int last) const {
        Real y_norm = 0, x_norm = 0;
        if constexpr (J != Job::unpivoted) {
            y_norm = team_.norm([&](int i) { return abs1(y_[i]); });
            x_norm = team_.norm([&](int i) { return abs1(y_[i]) * store_.col_scale[unknown(i)]; });
        }
        publish(y_norm, x_norm);
        team_.sync();
        const int end = G::size == 1 ? 1 : warp_max(last);
#pragma unroll 1
        for (int group = G::Q == 1 ? 0 : first; group < end; group++)
            matrix_.template multiply<weighted>(group);
        team_.sync();
        if (!warp_has_group(last))
            return 0;
        return from_key<float>(team_.peak([&](int i) {
            const int at = equation(i);
            const Real scale = store_.row_scale[at];
            const Real bound = weighted
                                   ? store_.bound[team_.q][at] * scale
                                   : ::fmin(store_.row_sum[at] * y_norm, plain_sum()[at] * x_norm);
            r[i] = b[i] - store_.vector[team_.q][at] * scale;
            return error_ratio(abs1(r[i]), bound + abs1(b[i]));
        }));
    }

    // The pivoted kernel has no weights, and keeps the row sums of R A in their place.
    BFLY_DEVICE Real *plain_sum() const {
        return store_.bound[0];
    }

    BFLY_DEVICE void store_answer() const {
        const Matrix<T> x = matrix_of<T>(problem_.job.x, system_);
#pragma unroll
        for (int i = 0; i < R; i++)
            if (unknown(i) < problem_.n)
                x(unknown(i), column_) = conj_if(problem_.job.conjugate, y_[i]);
    }

    // Solves for `width` columns, beside the probe if `probing`, which then sets `outcome`. Stores
    // them if all pass, and returns whether they did.
    BFLY_DEVICE bool solve_round(int width, bool probing, Progress &progress, int &outcome) {
        const int first = probing ? 1 : 0;
        const bool solving = team_.q >= first && team_.q < first + width;
        column_ = progress.column + team_.q - first;
        Vector b, t;
        const RhsScale<G> scale = load_rhs(b, solving, probing && team_.q == 0);
#pragma unroll
        for (int i = 0; i < R; i++) {
            t[i] = b[i];
            y_[i] = T(0);
        }
        bool open = true; // whether the group's y still changes
        bool rough = false;
        float error = 0;
        int refinements = 0;
        for (int step = 0;; step++) {
            if (warp_has_group(first + width))
                apply_inverse(t);
#pragma unroll
            for (int i = 0; i < R; i++)
                if (open && unknown(i) < problem_.n)
                    y_[i] = y_[i] + t[i];
            if (!problem_.check)
                break;
            if (!keeps_matrix)
                load_matrix();
            if (probing && step == 0) {
                matrix_.template sum_rows<!weighted>(plain_sum());

                const int verdict = warp_has_group(1) ? judge_probe() : BFLY_SOLVED;
                const bool refused = team_.any(team_.q == 0 && verdict < 0);
                outcome = refused ? -1 : max(verdict, 0);
            }
            open = open && solving && outcome >= 0;
            if (!team_.any_in_step(open))
                break;
            const float measured = residual(b, t, first, first + width);
            if (open) {
                error = measured;
                refinements = step;
                open = !(error <= problem_.limits.error(step));
                rough |= problem_.too_rough(error);
            }
            if (step == problem_.max_refinements || !team_.any_in_step(open))
                break;
        }
        const bool in_range =
            scale.undo(team_, y_, !problem_.factoring, [&](int i) { return unknown(i); });
        if (team_.any(solving && ((open && problem_.check) || rough || !in_range)) || outcome < 0)
            return false;
        if (solving && !problem_.factoring)
            store_answer();
        if (solving) {
            progress.error = fmaxf(progress.error, error);
            progress.refinements = max(progress.refinements, refinements);
        }
        progress.column += width;
        return true;
    }

  public:
    BFLY_DEVICE TileColumns(const Problem &problem, const Team<G> &team, int64_t system, int route)
        : problem_(problem), team_(team), system_(system), route_(route) {}

    // Solves from progress.column on, for as long as columns pass; not at all unless `active`.
    // Returns the system's outcome, which counts in thread 0 and if no column is left.
    BFLY_DEVICE int solve(bool active, Progress &progress, int outcome) {
        if (keeps_matrix && problem_.check)
            load_matrix();
        bool probing = J != Job::stored && problem_.check;

        do {
            // The probe shares the round that would not be full anyway.
            const int left = active ? problem_.job.nrhs - progress.column : 0;
            const int width = probing ? left % G::Q : min(left, G::Q);
            const bool passed = solve_round(width, probing, progress, outcome);
            active = active && passed && progress.column < problem_.job.nrhs;
            probing = false;
        } while (team_.any_in_step(active));
        if (problem_.job.details) {
            progress.error = from_key<float>(team_.team_max(key(progress.error)));
            progress.refinements = team_.team_max(progress.refinements);
        }
        return outcome;
    }
};

} // namespace bfly::cuda
