// The checked solver without pivoting for the smallest orders, in one kernel. The factors never
// leave their registers, and the caller's matrix waits in shared memory for the residuals.
#pragma once

#include "cuda/solver/strip/lu.cuh"
#include "cuda/solver/strip/mix.cuh"
#include "cuda/solver/strip/stage.cuh"
#include "cuda/solver/tile/scale.cuh"
#include "cuda/solver/tile/stored.cuh"

namespace bfly::cuda {

// A block's copy of the plan's tables.
template <class G> struct SharedTables {
    using T = typename G::T;
    static constexpr int side = butterfly_levels * G::N;

    complex<real_t<T>> phases[2 * side];
    T probe[G::N], trial[G::N];

    BFLY_DEVICE void fetch(const Problem &problem) {
#pragma unroll 1
        for (int i = threadIdx.x; i < 2 * side; i += blockDim.x)
            start_copy(phases[i], problem.butterfly<T>(false).phases[i]);
        if (const int i = threadIdx.x; i < G::N) {
            start_copy(probe[i], static_cast<const T *>(problem.probe)[i]);
            start_copy(trial[i], static_cast<const T *>(problem.trial)[i]);
        }
    }
};

template <class G> class StripSolver {
    using T = typename G::T;
    using Real = typename G::Real;
    static constexpr int N = G::N, R = G::R;
    using Vector = T[R];

    const Problem &problem_;
    const Team<G> &team_;
    SharedTables<G> &tables_;
    const int64_t k_, system_ = bfly_job_system(&problem_.job, k_);
    Store<G> &store_ = team_.store;
    const Stage<G> stage_{team_, problem_.n};
    const bool mixed_ = problem_.route == BFLY_ROUTE_RBT;
    const bool has_b_ = bfly_view_present(&problem_.job.b);
    StripLu<G> lu_{team_};

    BFLY_DEVICE StripButterfly<G> butterfly(bool columns) const {
        return {team_, {tables_.phases + (columns ? SharedTables<G>::side : 0), N, G::unit}};
    }

    BFLY_DEVICE bool is_padding(int i) const { return team_.row(i) >= problem_.n; }

    BFLY_DEVICE void fetch_rhs(int column) const {
        if (has_b_)
            stage_.fetch_column(matrix_of<T>(problem_.job.b, system_), column);
    }

    BFLY_DEVICE void load() {
        stage_.fetch_matrix(matrix_of<T>(problem_.job.a, system_));
        fetch_rhs(0);
        tables_.fetch(problem_);
        stage_.pad_matrix();
        finish_copies();
        __syncthreads();
        for_each_entry(team_,
                       [&](int i, int j, int row, int) { lu_.a[i][j] = store_.augmented[row][j]; });
    }

    // Large strips leave room for too few warps to hide a load from memory. So each team asks for a
    // system that will be wanted a little before its own is done.
    BFLY_DEVICE void look_ahead() const {
        const bfly_job &job = problem_.job;
        const int64_t later = k_ + sm_count() * (G::resident_blocks * G::teams * 3 / 4);
        if (N * sizeof(T) < cache_line || later >= job.count)
            return;
        const int64_t s = bfly_job_system(&job, later);
        stage_.prefetch_matrix(matrix_of<T>(job.a, s));
        if (has_b_)
            prefetch(matrix_of<T>(job.b, s).data);
    }

    // t = A^-1 t on the scaled system.
    BFLY_DEVICE void apply_inverse(Vector &t) const {
        if (mixed_)
            butterfly(false).template mix<false>(t);
        lu_.substitute(t);
        if (mixed_)
            butterfly(true).template mix<true>(t);
    }

    // Reads one of the plan's vectors, which have zeros in the padding.
    BFLY_DEVICE void load_fixed(Vector &t, const T *from) const {
#pragma unroll
        for (int i = 0; i < R; i++)
            t[i] = from[team_.row(i)];
    }

    // Returns the outcome that good columns will have, or -1.
    BFLY_DEVICE int factor() {
        scale_rows(team_, lu_.a);
        const Real size = from_key<Real>(team_.group_max(key(scale_columns(team_, lu_.a))));
        look_ahead();
        if (mixed_) {
            butterfly(false).mix_rows(lu_.a);
            butterfly(true).mix_columns(lu_.a);
        }
        const Real pivot = lu_.factor() * pivot_weight<T>(problem_.route);
        team_.sync();
        if (!problem_.check)
            return BFLY_UNCHECKED;
        Vector z;
        load_fixed(z, tables_.probe);
        apply_inverse(z);
        return problem_.judge_probe(Attempt::unpivoted, size, pivot,
                                    team_.norm([&](int i) { return abs1(z[i]); }));
    }

    BFLY_DEVICE RhsScale<G> load_rhs(Vector &b, int column) const {
        if (problem_.factoring)
            load_fixed(b, tables_.trial);
        else
#pragma unroll
            for (int i = 0; i < R; i++)
                b[i] = has_b_ && !is_padding(i)
                           ? conj_if(problem_.job.conjugate, store_.vector(team_.row(i)))
                           : T(!has_b_ && team_.row(i) == column ? 1 : 0);
        return {team_, b, !problem_.factoring, [&](int i) { return team_.row(i); }};
    }

    // r = b - R A C y. Returns the error of common/rule.h. Long rows are summed in two chains.
    BFLY_DEVICE float residual(const Vector &b, const Vector &y, Vector &r) const {
        constexpr int chains = N > 8 ? 2 : 1;
#pragma unroll
        for (int i = 0; i < R; i++)
            store_.vector(team_.row(i)) = y[i] * store_.col_scale[team_.row(i)];
        team_.sync();
        T sum[R][chains];
        Real bound[R] = {};
        for_each_entry(team_, [&](int i, int j, int row, int) {
            const T a = store_.augmented[row][j], x = store_.vector(j);
            T &chain = sum[i][j % chains];
            chain = j < chains ? mul(a, x) : bfly::fma(a, x, chain);
            bound[i] = ::fma(abs1(a), abs1(x), bound[i]);
        });
        team_.sync();
        return from_key<float>(team_.peak([&](int i) {
            const Real scale = store_.row_scale[team_.row(i)];
            r[i] = b[i] - (chains == 1 ? sum[i][0] : sum[i][0] + sum[i][chains - 1]) * scale;
            return error_ratio(abs1(r[i]), bound[i] * scale + abs1(b[i]));
        }));
    }

    // Solves for y and, while the team is `open`, refines it. Returns whether it is good.
    BFLY_DEVICE bool refine(const Vector &b, Vector &y, bool open, Progress &round) const {
        Vector t;
#pragma unroll
        for (int i = 0; i < R; i++) {
            t[i] = b[i];
            y[i] = T(0);
        }
        bool rough = false;
#pragma unroll 1
        for (int step = 0;; step++) {
            apply_inverse(t);
#pragma unroll
            for (int i = 0; i < R; i++)
                if (open && !is_padding(i))
                    y[i] = y[i] + t[i];
            if (!problem_.check)
                return true;
            const float error = residual(b, y, t);
            if (open) {
                round.error = error;
                round.refinements = step;
                open = !(error <= problem_.limits.error(step));
                rough |= problem_.too_rough(error);
            }
            if (step == problem_.max_refinements || !__any_sync(whole_warp, open))
                return !open && !rough;
        }
    }

    // Solves for a column whose b has arrived, and returns whether it was good and is stored.
    BFLY_DEVICE bool solve_column(int column, bool active, Progress &progress) const {
        Vector b, y;
        const RhsScale<G> scale = load_rhs(b, column);
        Progress round;
        const bool accurate = refine(b, y, active, round);
        const bool in_range =
            scale.undo(team_, y, !problem_.factoring, [&](int i) { return team_.row(i); });
        const bool good = active && accurate && in_range;
        if (!problem_.factoring) {
#pragma unroll
            for (int i = 0; i < R; i++)
                store_.vector(team_.row(i)) = conj_if(problem_.job.conjugate, y[i]);
            stage_.store_column(matrix_of<T>(problem_.job.x, system_), column, good);
        }
        if (good)
            progress = {column + 1, fmaxf(progress.error, round.error),
                        max(progress.refinements, round.refinements)};
        return good;
    }

  public:
    BFLY_DEVICE StripSolver(const Problem &problem, const Team<G> &team, SharedTables<G> &tables,
                            int64_t k)
        : problem_(problem), team_(team), tables_(tables), k_(k) {}

    // Takes the job's k-th system as far as this kernel can. A team that is not `active` only
    // keeps the others company.
    BFLY_DEVICE void run(bool active) {
        load();
        const FactorStatus status = {problem_.route, factor()};
        Progress progress;
        bool going = active && status.outcome >= 0;
#pragma unroll 1
        for (int column = 0;;) {
            going = solve_column(column, going, progress);
            if (++column == problem_.job.nrhs || !__any_sync(whole_warp, going))
                break;
            fetch_rhs(column);
            finish_copies();
            __syncwarp();
        }
        if (going && problem_.factoring)
            save_factors(
                team_, problem_.factors<T>(k_), status, [&](int i, int j) { return lu_.a[i][j]; },
                [](int i) { return i; });
        if (active && team_.p == 0)
            problem_.report(system_, progress, status.outcome, status.route);
    }
};

template <class G>
__global__ void __launch_bounds__(G::threads, G::resident_blocks)
    strip_solver(const __grid_constant__ Problem problem) {
    allow_next_launch();
    const Team<G> team{Team<G>::shared_store()};
    const int64_t own = static_cast<int64_t>(blockIdx.x) * team.count() + team.number();
    const int64_t k = min(own, problem.job.count - 1);
    __shared__ SharedTables<G> tables;
    StripSolver<G>(problem, team, tables, k).run(k == own);
}

} // namespace bfly::cuda
