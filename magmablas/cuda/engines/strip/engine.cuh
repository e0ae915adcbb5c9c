// The strip engine, as bfly/device/engine.cuh describes an engine: the smallest orders, without
// pivoting. The factors never leave their registers, and the caller's matrix waits in shared memory
// for the residuals.
#pragma once

#include "bfly/device/engines/tile/scale.cuh"
#include "cuda/device/problem.cuh"
#include "cuda/engines/strip/copy.cuh"
#include "cuda/engines/strip/lu.cuh"
#include "cuda/engines/strip/mix.cuh"
#include "cuda/engines/tile/stored.cuh"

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

template <class G, bool SingleRhs> class StripEngine {
    using T = typename G::T;
    using Real = typename G::Real;
    static constexpr int N = G::N, R = G::R;
    using Vector = T[R];

    const Problem &problem_;
    const Team<G> &team_;
    SharedTables<G> &tables_;
    const int64_t system_;
    Store<G> &store_ = team_.store;
    const StripCopy<G> copy_{team_, problem_.n};
    const bool mixed_ = problem_.route == BFLY_ROUTE_RBT;
    const bool has_b_ = SingleRhs || bfly_view_present(&problem_.job.b);
    const bool factoring_ = !SingleRhs && problem_.factoring;
    StripLu<G> lu_{team_};
    float norm_;
    int column_ = 0; // the next to load: the same in all teams, since the warp copies for them all
    Vector b_, t_, y_;
    RhsScale<G> scale_;

    BFLY_DEVICE StripButterfly<G> butterfly(bool columns) const {
        return {team_, {tables_.phases + (columns ? SharedTables<G>::side : 0), N, G::unit}};
    }

    BFLY_DEVICE bool is_padding(int i) const { return team_.row(i) >= problem_.n; }

    BFLY_DEVICE void fetch_rhs(int column) const {
        if (has_b_)
            copy_.fetch_column(matrix_of<T>(problem_.job.b, system_), column);
    }

    BFLY_DEVICE void load_matrix() {
        copy_.fetch_matrix(matrix_of<T>(problem_.job.a, system_));
        fetch_rhs(0);
        tables_.fetch(problem_);
        copy_.pad_matrix();
        finish_copies();
        __syncthreads();
        for_each_entry(team_,
                       [&](int i, int j, int row, int) { lu_.a[i][j] = store_.augmented[row][j]; });
    }

    // Large strips leave room for too few warps to hide a load from memory. So each team asks for a
    // system that will be wanted a little before its own is done.
    BFLY_DEVICE void look_ahead(int64_t k) const {
        const bfly_job &job = problem_.job;
        const int64_t later = k + sm_count() * (G::resident_blocks * G::teams * 3 / 4);
        if (N * sizeof(T) < cache_line || later >= job.count)
            return;
        const int64_t s = bfly_job_system(&job, later);
        copy_.prefetch_matrix(matrix_of<T>(job.a, s));
        if (has_b_)
            prefetch(matrix_of<T>(job.b, s).data);
    }

    // Reads one of the plan's vectors, which have zeros in the padding.
    BFLY_DEVICE void load_fixed(Vector &t, const T *from) const {
#pragma unroll
        for (int i = 0; i < R; i++)
            t[i] = from[team_.row(i)];
    }

    BFLY_DEVICE void load_rhs() {
        if (column_ > 0) { // the first came with the matrix
            fetch_rhs(column_);
            finish_copies();
            __syncwarp();
        }
        if (factoring_)
            load_fixed(b_, tables_.trial);
        else
#pragma unroll
            for (int i = 0; i < R; i++)
                b_[i] = has_b_ && !is_padding(i)
                            ? conj_if(problem_.job.conjugate, store_.vector(team_.row(i)))
                            : T(!has_b_ && team_.row(i) == column_ ? 1 : 0);
        scale_ = {team_, b_, !factoring_, [&](int i) { return team_.row(i); }};
        column_++;
    }

    // Turns |A| |y| into |A| w, with C y in the store. It is seldom needed, so it stays rolled.
    BFLY_DEVICE void add_slack(Real (&bound)[R], Weights weights) const {
        const KnownWeights<Real> weight = weights.given(answer_norms({}), [&] {
            return rhs_norms(team_, b_, problem_.n, [&](int i) { return team_.row(i); });
        });
#pragma unroll 1
        for (int j = 0; j < problem_.n; j++) {
            const Real entry = abs1(store_.vector(j));
            const Real more = weight(entry, store_.col_scale[j]) - entry;
#pragma unroll
            for (int i = 0; i < R; i++)
                bound[i] += abs1(store_.augmented[team_.row(i)][j]) * more;
        }
    }

    BFLY_DEVICE float pivot_with(unsigned bits) const {
        return from_key<Real>(bits) * pivot_weight<T>(problem_.route);
    }

  public:
    static constexpr int slots = 1;
    static constexpr bool single_rhs = SingleRhs, has_wide_steps = false,
                          has_adjoint = std::is_same_v<T, float>;

    BFLY_DEVICE StripEngine(const Problem &problem, const Team<G> &team, SharedTables<G> &tables,
                            int64_t system)
        : problem_(problem), team_(team), tables_(tables), system_(system) {}

    // Loads, scales, mixes and factors the system, which is the job's k-th.
    BFLY_DEVICE void factor(int64_t k) {
        load_matrix();
        scale_rows(team_, lu_.a);
        norm_ = from_key<Real>(team_.group_max(key(scale_columns(team_, lu_.a))));
        look_ahead(k);
        if (mixed_) {
            butterfly(false).mix_rows(lu_.a);
            butterfly(true).mix_columns(lu_.a);
        }
        lu_.factor();
        team_.sync();
    }

    BFLY_DEVICE void save(Factors<T> factors, FactorStatus status) const {
        save_factors(
            team_, factors, status, [&](int i, int j) { return lu_.a[i][j]; },
            [](int i) { return i; });
    }

    static BFLY_DEVICE int slot() {
        return 0;
    }
    static BFLY_DEVICE bool fresh() {
        return true;
    }
    BFLY_DEVICE bfly_attempt attempt() const {
        return {false, false, SingleRhs || problem_.check, factoring_};
    }

    // With one slot, all threads of a team have the same scalars.
    static BFLY_DEVICE bool any(bool condition) {
        return condition;
    }
    static BFLY_DEVICE bool any_in_step(bool condition) {
        return __any_sync(whole_warp, condition);
    }
    static BFLY_DEVICE unsigned largest(unsigned value) {
        return value;
    }

    BFLY_DEVICE void load(Round round) {
        if (round.probing)
            return load_fixed(t_, tables_.probe);
        load_rhs();
#pragma unroll
        for (int i = 0; i < R; i++) {
            t_[i] = b_[i];
            y_[i] = T(0);
        }
    }

    // The probe's solution stays in t.
    BFLY_DEVICE void improve(Round round, int, bool open) {
        if (mixed_)
            butterfly(false).template mix<false>(t_);
        lu_.substitute(t_, round.probing ? bfly_first_raised(false, problem_.n) : N);
        if (mixed_)
            butterfly(true).template mix<true>(t_);
#pragma unroll
        for (int i = 0; i < R; i++)
            if (!round.probing && open && !is_padding(i))
                y_[i] = y_[i] + t_[i];
    }

    // Long rows are summed in two chains.
    BFLY_DEVICE float measure(Round, Weights weights) {
        constexpr int chains = N > 8 ? 2 : 1;
#pragma unroll
        for (int i = 0; i < R; i++)
            store_.vector(team_.row(i)) = y_[i] * store_.col_scale[team_.row(i)];
        team_.sync();
        T sum[R][chains];
        Real bound[R] = {};
        for_each_entry(team_, [&](int i, int j, int row, int) {
            const T a = store_.augmented[row][j], x = store_.vector(j);
            T &chain = sum[i][j % chains];
            chain = j < chains ? mul(a, x) : bfly::fma(a, x, chain);
            bound[i] = ::fma(abs1(a), abs1(x), bound[i]);
        });
        if (rarely(weights.need_norms))
            add_slack(bound, weights);
        team_.sync();
        return from_key<float>(team_.peak([&](int i) {
            const Real scale = store_.row_scale[team_.row(i)];
            t_[i] = b_[i] - (chains == 1 ? sum[i][0] : sum[i][0] + sum[i][chains - 1]) * scale;
            return error_ratio(abs1(t_[i]), bound[i] * scale + abs1(b_[i]));
        }));
    }

    BFLY_DEVICE float largest_pivot() const {
        return pivot_with(lu_.largest);
    }

    BFLY_DEVICE FactorMeasures measure_factors() const {
        const float solution = team_.norm([&](int i) { return abs1(t_[i]); });
        return {norm_, pivot_with(lu_.smallest), largest_pivot(), solution};
    }

    BFLY_DEVICE float inverse_row_norm() const {
        Vector unit;
        unit_at_largest(team_, t_, unit);
        if (mixed_)
            butterfly(true).template mix<false>(unit);
        return lu_.transposed_solution_norm(unit);
    }

    BFLY_DEVICE Norms<Real> answer_norms(Round) const {
        const auto unknown = [&](int i) { return team_.row(i); };
        return norms_of(team_, y_, largest_scale(team_, N, unknown), unknown);
    }

    // The trial vector's answer is never unscaled.
    BFLY_DEVICE int range(Round, Norms<Real> of_y) const {
        return scale_.range(factoring_ ? of_y.plain : of_y.scaled);
    }

    BFLY_DEVICE void store(Round, bool wanted) const {
#pragma unroll
        for (int i = 0; i < R; i++)
            store_.vector(team_.row(i)) = conj_if(
                problem_.job.conjugate, scale_.undone(y_[i] * store_.col_scale[team_.row(i)]));
        copy_.store_column(matrix_of<T>(problem_.job.x, system_), column_ - 1, wanted);
    }
};

} // namespace bfly::cuda
