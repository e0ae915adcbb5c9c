// Runs the checked solver: queues the kernels of each route in turn. A later kernel takes only the
// systems that an earlier one left, so nothing here waits.
#include "cuda/solver/solver.cuh"

#include "cuda/solver/blocked_route.cuh"

namespace bfly::cuda {
namespace {

constexpr int windows_per_processor = 16;

size_t workspace_bytes(const void *opaque) {
    return static_cast<const Solver *>(opaque)->workspace_bytes;
}

size_t factor_bytes(const void *opaque, int64_t count) {
    const size_t each = static_cast<const Solver *>(opaque)->common.factor_size;
    return static_cast<size_t>(count) > SIZE_MAX / each ? SIZE_MAX : count * each;
}

// Whether there are so many right-hand sides, now or later, that pivoting once in a tile costs less
// than the first route does for them all. The limits are where the two were measured to be even.
bool has_many_columns(const Solver &solver, const Problem &problem) {
    const int nrhs = problem.job.nrhs, order = problem.order;
    if (!solver.tiled || problem.factoring)
        return solver.tiled;
    if (solver.mma.unpivoted)
        return solver.mma.large && nrhs >= order / (solver.spec.type == BFLY_Z ? 3 : 5);
    return order > 4 && nrhs >= (order <= 8 ? 8 : std::max(4, order / 5));
}

bool has_mma(const Solver &solver, const Problem &problem) {
    return solver.mma.unpivoted && !problem.factoring;
}

// In real single precision the probe can vouch only for factors that are pivoted, or double.
bool pivoting_is_better(const Solver &solver, const Problem &problem) {
    return has_many_columns(solver, problem) ||
           (solver.spec.type == BFLY_S && !has_mma(solver, problem));
}

int first_route(const Solver &solver, const Problem &problem) {
    const bfly_method method = solver.spec.method;
    if (method == BFLY_METHOD_NOPIV)
        return BFLY_ROUTE_NOPIV;
    const bool pivot = method == BFLY_METHOD_AUTO ? pivoting_is_better(solver, problem)
                                                  : method == BFLY_METHOD_PIVOT;
    return pivot ? BFLY_ROUTE_PARTIAL_PIVOTING : BFLY_ROUTE_RBT;
}

Problem problem_for(const Solver &solver, const bfly_job &job) {
    Problem problem = solver.common;
    problem.job = job;
    problem.only_pending = job.resumed;
    problem.check = solver.spec.check && bfly_view_present(&job.a);
    problem.scratch = static_cast<char *>(job.workspace);
    problem.spare_factors = job.workspace ? problem.scratch + solver.scratch_bytes : nullptr;
    return problem;
}

// A block takes `least` systems at a time; or, where it looks for the few that are pending, as many
// as leave the device enough blocks.
int window_for(const Problem &problem, int least, int64_t windows) {
    const int64_t share = problem.only_pending ? ceil_div(problem.job.count, windows * least) : 1;
    return static_cast<int>(std::min<int64_t>(share * least, max_window));
}

// Each of the next two queues a kernel, after which the problem stands for the systems it left.
bfly_status run_tiles(const Solver &solver, const TileKernel &kernel, Problem &problem) {
    problem.window = window_for(problem, kernel.systems, solver.processors * windows_per_processor);
    BFLY_TRY(launch(solver.context, tile_launch(kernel, problem.job.count, problem.window),
                    kernel.solver, problem));
    problem.only_pending = true;
    return BFLY_SUCCESS;
}

template <class... Extra>
bfly_status run_blocks(const Solver &solver, void (*kernel)(Problem, Extra...), Problem &problem,
                       unsigned threads, size_t shared_bytes, Extra... extra) {
    problem.window = window_for(problem, 1, solver.blocks);
    const int64_t blocks =
        std::min(solver.blocks, ceil_div<int64_t>(problem.job.count, problem.window));
    BFLY_TRY(launch(solver.context, {dim3(blocks), dim3(threads), shared_bytes}, kernel, problem,
                    extra...));
    problem.only_pending = true;
    return BFLY_SUCCESS;
}

// The fragment kernels have butterflies of their own, and so their own tables.
bfly_status run_mma(const Solver &solver, MmaKernel kernel, Problem &problem) {
    const MmaPlan &mma = solver.mma;
    Problem own = problem;
    static_cast<Tables &>(own) = mma.tables;
    own.window = window_for(problem, mma.systems, mma.blocks * windows_per_processor);
    const int64_t windows = ceil_div<int64_t>(problem.job.count, own.window);
    // Blocks take windows in turn. With an even number of them, systems that are pending at regular
    // intervals would often all go to the same few.
    const int64_t most = problem.only_pending ? (mma.blocks - 1) | 1 : mma.blocks;
    const dim3 blocks(kernel == mma.large ? std::min(windows, most) : windows);
    problem.only_pending = true;
    return launch(solver.context, {blocks, dim3(mma.threads), mma.shared_bytes}, kernel, own,
                  mma.spilled_shells);
}

// Whether the job has had its first route, and asks for no more.
bool stops_here(const Problem &problem) {
    return problem.only_pending && problem.job.first_route_only;
}

// Every later route at once.
bfly_status run_fallback(const Solver &solver, Problem &problem) {
    const TileKernel &kernel = solver.fallback;
    problem.window = window_for(problem, kernel.systems, solver.blocks);
    Launch shape = tile_launch(kernel, problem.job.count, problem.window);
    shape.blocks.x = std::min<int64_t>(shape.blocks.x, solver.blocks);
    shape.shared_bytes = std::max(shape.shared_bytes, panel_bytes(solver.spec.type, problem.n));
    shape.early = true;
    return launch(solver.context, shape, kernel.solver, problem);
}

bfly_status run_unpivoted(const Solver &solver, Problem &problem) {
    const bool lone = problem.check && problem.job.nrhs == 1 && bfly_view_present(&problem.job.b);
    if (has_mma(solver, problem))
        return run_mma(solver, lone ? solver.mma.lone : solver.mma.unpivoted, problem);
    return solver.tiled ? run_tiles(solver, solver.unpivoted, problem)
                        : run_blocked_route(solver, problem);
}

// Fragments pivot quickly, but hand on a matrix too ill-conditioned for their inverses.
bool pivots_in_fragments(const Solver &solver, const Problem &problem) {
    return has_mma(solver, problem) && solver.mma.large && !has_many_columns(solver, problem) &&
           (!solver.tiled || problem.n >= mma_tuning[solver.spec.type].pivots_from);
}

bfly_status run_pivoted(const Solver &solver, Problem &problem) {
    if (stops_here(problem))
        return BFLY_SUCCESS;
    const bool falling_back = problem.route != BFLY_ROUTE_PARTIAL_PIVOTING;
    problem.route = BFLY_ROUTE_PARTIAL_PIVOTING;
    if (falling_back && !problem.factoring && solver.fallback.order > 0)
        return run_fallback(solver, problem);
    if (pivots_in_fragments(solver, problem))
        BFLY_TRY(run_mma(solver, solver.mma.large, problem));
    if (solver.tiled && !stops_here(problem))
        BFLY_TRY(run_tiles(solver, solver.pivoted, problem));
    if (stops_here(problem))
        return BFLY_SUCCESS;
    const unsigned threads =
        problem.only_pending ? max_block_threads
                             : std::min(block_threads(problem.n),
                                        streaming_threads(problem.job.count, solver.processors));
    return run_blocks(solver, solver.block->solve_pivoted, problem, threads,
                      panel_bytes(solver.spec.type, problem.n));
}

bfly_status run_routes(const Solver &solver, Problem problem) {
    problem.job.transposed = problem.job.shared_factors = false;
    problem.route = first_route(solver, problem);
    if (problem.route != BFLY_ROUTE_PARTIAL_PIVOTING && !problem.job.resumed)
        BFLY_TRY(run_unpivoted(solver, problem));
    return run_pivoted(solver, problem);
}

bfly_status solve(void *opaque, const bfly_job *job) {
    const Solver &solver = *static_cast<Solver *>(opaque);
    return run_routes(solver, problem_for(solver, *job));
}

bfly_status factor(void *opaque, const bfly_job *job) {
    const Solver &solver = *static_cast<Solver *>(opaque);
    Problem problem = problem_for(solver, *job);
    problem.factoring = true;
    problem.job.nrhs = 1;
    problem.job.b = {};
    return run_routes(solver, problem);
}

bfly_status solve_factored(void *opaque, const bfly_job *job) {
    const Solver &solver = *static_cast<Solver *>(opaque);
    const bool with_a = bfly_view_present(&job->a);
    Problem problem = problem_for(solver, *job);
    if (job->resumed)
        return run_pivoted(solver, problem);
    if (solver.tiled)
        BFLY_TRY(run_tiles(solver, solver.stored, problem));
    if (!solver.tiled || !with_a)
        BFLY_TRY(run_blocks(solver, solver.block->solve_factored, problem,
                            streaming_threads(job->count, solver.processors), 0, Origin::stored));
    return with_a ? run_pivoted(solver, problem) : BFLY_SUCCESS;
}

bfly_status log_determinant(void *opaque, const bfly_job *job, void *sign, void *log_abs) {
    constexpr int64_t threads = 64;
    const Solver &solver = *static_cast<Solver *>(opaque);
    return launch(solver.context, {dim3(ceil_div(job->count, threads)), dim3(threads)},
                  solver.block->logdet, problem_for(solver, *job), solver.of_butterflies, sign,
                  log_abs);
}

bfly_status condition(void *opaque, const bfly_job *job, void *rcond) {
    const Solver &solver = *static_cast<Solver *>(opaque);
    Problem problem = problem_for(solver, *job);
    return run_blocks(solver, solver.block->rcond, problem, block_threads(problem.order), 0, rcond);
}

} // namespace
} // namespace bfly::cuda

using namespace bfly::cuda;

const bfly_solver_ops bfly_cuda_solver = {create_solver,  destroy_solver,  workspace_bytes,
                                          factor_bytes,   solve,           factor,
                                          solve_factored, log_determinant, condition};
