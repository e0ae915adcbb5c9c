// The strip or tile kernels of one scalar type (BFLY_TYPE) and one family (BFLY_FAMILY).
#include "cuda/kernels/tile.cuh"

#include "cuda/engines/strip/engine.cuh"
#include "cuda/engines/tile/raw.cuh"
#include "cuda/kernels/alone.cuh"

namespace bfly::cuda {

template <class G, bool SingleRhs>
__global__ void __launch_bounds__(G::threads, G::resident_blocks)
    strip_solver(const __grid_constant__ Problem problem) {
    allow_next_launch();
    const Team<G> team{Team<G>::shared_store()};
    const int64_t own = static_cast<int64_t>(blockIdx.x) * team.count() + team.number();
    const int64_t k = min(own, problem.job.count - 1), s = bfly_job_system(&problem.job, k);
    __shared__ SharedTables<G> tables;
    StripEngine<G, SingleRhs> engine(problem, team, tables, s);
    engine.factor(k);
    Progress progress;
    solve_checked(problem, engine, progress, k == own);
    if (engine.attempt().storing && progress.column > 0)
        engine.save(problem.factors<typename G::T>(k), progress.status(problem.route));
    if (k == own && team.p == 0)
        report_or_finish<typename G::T, G::N, SingleRhs>(problem, s, progress, problem.route);
}

template <class G, TileFactors Kind, bool SingleRhs>
__global__ void __launch_bounds__(G::threads, G::resident_blocks)
    tile_solver(const __grid_constant__ Problem problem) {
    if constexpr (Kind == TileFactors::pivoted) {
        pivot_all<G>(problem, Worklist(problem, static_cast<int64_t>(blockIdx.x) * problem.window));
    } else {
        allow_next_launch();
        const Team<G> team{Team<G>::shared_store()};
        const int64_t k = static_cast<int64_t>(blockIdx.x) * team.count() + team.number();
        if (Kind == TileFactors::unpivoted && threadIdx.x == 0)
            problem.prefetch_later<typename G::T>(k, team.count());
        solve_in_tiles<G, Kind, SingleRhs>(problem, team, min(k, problem.job.count - 1),
                                           k < problem.job.count);
    }
}

template <class G, Family F>
__global__ void __launch_bounds__(G::threads, G::resident_blocks)
    tile_raw(const __grid_constant__ RawProblem problem) {
    const Team<G> team{Team<G>::shared_store()};
    const int64_t k = static_cast<int64_t>(blockIdx.x) * G::teams + team.number();
    const int64_t s = min(k, problem.count - 1);
    if constexpr (F == Family::getrs)
        raw_solve(problem, team, s, k == s);
    else
        raw_factor<G, F == Family::getrf>(problem, team, s, k == s);
    if (k == s && team.thread == 0 && problem.info)
        problem.info[s] = first_zero_pivot([&](int i, int j) { return team.store.lu(i, j); },
                                           min(problem.m, problem.n));
}

// Of order 0, if the family has no kernel for this row of the table.
template <bfly_type Type, Family F, int Row> static Kernel kernel_of_row() {
    using T = scalar_t<Type>;
    constexpr bfly_tile_shape row = bfly_tile_shapes[Row];
    if constexpr (row.type == Type) {
        constexpr int registers =
            F == Family::pivoted_tiles ? row.pivoted_registers : row.registers;
        using G = Grid<T, row.order, row.p, row.q, registers, row.unroll>;
        constexpr bfly_stage strips =
            first_stage(BFLY_STEP_UNPIVOTED, BFLY_ENGINE_STRIPS, Type, row.order);
        constexpr bool single =
            F == Family::unpivoted && row.order <= BFLY_SINGLE_RHS_ORDER && strips.columns > 0;
        constexpr int least_pivoted = first_stage(BFLY_STEP_PIVOTED, BFLY_ENGINE_TILES, Type).least;
        constexpr TileFactors kind = F == Family::unpivoted       ? TileFactors::unpivoted
                                     : F == Family::pivoted_tiles ? TileFactors::pivoted
                                                                  : TileFactors::stored;
        if constexpr (F == Family::unpivoted && row.strip_lanes > 0) {
            using S = Strips<T, row.order, row.strip_lanes, row.p, row.strip_registers>;
            Kernel kernel = kernel_on<S>(strip_solver<S, false>, strip_solver<S, single>);
            kernel.single_rhs_is_final = single && finishes_alone(row.order);
            return kernel;
        } else if constexpr (F == Family::pivoted_tiles && row.order < least_pivoted) {
            return {};
        } else if constexpr (F <= Family::stored_tiles) {
            return kernel_on<G>(tile_solver<G, kind, false>, tile_solver<G, kind, single>);
        } else if constexpr (row.has_raw_kernels) {
            return kernel_on<G>(nullptr, nullptr, tile_raw<G, F>);
        } else {
            return {};
        }
    } else {
        return {};
    }
}

template <bfly_type Type, Family F, int Row = 0> static Kernel search(int n) {
    if constexpr (Row == BFLY_TILE_SHAPES) {
        return {};
    } else {
        const Kernel kernel = kernel_of_row<Type, F, Row>();
        return n <= kernel.order ? kernel : search<Type, F, Row + 1>(n);
    }
}

template <> Kernel kernel_for<BFLY_TYPE, Family::BFLY_FAMILY>(int n) {
    return search<BFLY_TYPE, Family::BFLY_FAMILY>(n);
}

} // namespace bfly::cuda
