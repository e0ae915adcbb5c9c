// Runs the checked solver: queues a job's stages in turn, as schedule.h says. A later stage takes
// only the systems that an earlier one left, so nothing here waits.
#include "cuda/solver/solver.cuh"

#include "cuda/solver/blocked_route.cuh"
#include "cuda/solver/global.cuh"
#include "cuda/solver/parts.cuh"

namespace bfly::cuda {
namespace {

constexpr int windows_per_sm = 16;

size_t workspace_bytes(const void *opaque) {
    return static_cast<const Solver *>(opaque)->workspace_bytes;
}

size_t factor_bytes(const void *opaque, int64_t count) {
    const size_t each = static_cast<const Solver *>(opaque)->common.factor_size;
    return static_cast<size_t>(count) > SIZE_MAX / each ? SIZE_MAX : count * each;
}

// In systems. Only matrices that follow each other in memory are prefetched.
int prefetch_distance(const Solver &solver, const bfly_job &job) {
    const int64_t entries = solver.spec.n * solver.spec.n;
    const int64_t bytes = entries * bfly_scalar_size(solver.spec.type);
    const bool packed = job.a.data && !job.index && job.a.stride == entries && bytes >= 32;
    return packed && !job.resumed ? static_cast<int>(BFLY_PREFETCH_BYTES / bytes) : 0;
}

Problem problem_for(const Solver &solver, const bfly_job &job) {
    Problem problem = solver.common;
    problem.job = job;
    problem.only_pending = job.resumed;
    problem.ahead = prefetch_distance(solver, job);
    problem.check = solver.spec.check && bfly_view_present(&job.a);
    problem.scratch = static_cast<char *>(job.workspace);
    problem.spare_factors = job.workspace ? problem.scratch + solver.scratch_bytes : nullptr;
    return problem;
}

// ---- One stage

auto solver_of(const Kernel &kernel, const Problem &problem) {
    return has_one_rhs(problem) ? kernel.single_rhs : kernel.solver;
}

bfly_status run_lanes(const Solver &solver, const Kernel &kernel, const Problem &problem) {
    return launch(solver.context, launch_shape(kernel, problem.job.count, kernel.systems),
                  kernel.solver, problem);
}

bfly_status run_teams(const Solver &solver, const Kernel &kernel, Problem problem) {
    problem.window = window_for(problem, kernel.systems, solver.card.sms * windows_per_sm);
    return launch(solver.context, launch_shape(kernel, problem.job.count, problem.window),
                  solver_of(kernel, problem), problem);
}

bfly_status run_fragments(const Solver &solver, const Stage &stage, Problem problem) {
    const Kernel &kernel = stage.kernel;
    static_cast<Tables &>(problem) = solver.fragment_tables;
    problem.spilled_borders = stage.spilled_borders;
    problem.window =
        stage.large ? window_for(problem, 1, stage.blocks * windows_per_sm) : kernel.systems;
    Launch shape = launch_shape(kernel, problem.job.count, problem.window);
    // Thread blocks take windows in turn. With an even number of them, systems that are pending at
    // regular intervals would often all go to the same few.
    if (stage.large)
        shape.blocks.x = std::min<int64_t>(
            shape.blocks.x, problem.only_pending ? (stage.blocks - 1) | 1 : stage.blocks);
    return launch(solver.context, shape, solver_of(kernel, problem), problem);
}

bfly_status run_inverse(const Solver &solver, const Stage &stage, Problem problem) {
    static_cast<Tables &>(problem) = solver.inverse_tables;
    const int64_t blocks = std::min(problem.job.count, stage.blocks);
    return launch(solver.context, launch_shape(stage.kernel, blocks, 1),
                  solver_of(stage.kernel, problem), problem);
}

bfly_status run_fallback(const Solver &solver, const Kernel &kernel, Problem problem) {
    problem.window = window_for(problem, kernel.systems, solver.blocks);
    Launch shape = launch_shape(kernel, problem.job.count, problem.window);
    shape.blocks.x = std::min<int64_t>(shape.blocks.x, solver.blocks);
    shape.shared_bytes = std::max(shape.shared_bytes, panel_bytes(solver.spec.type, problem.n));
    shape.early = true;
    return launch(solver.context, shape, kernel.solver, problem);
}

bfly_status launch_stage(const Solver &solver, const Stage &stage, const Problem &problem) {
    switch (stage.row->engine) {
    case BFLY_ENGINE_LANES:
        return run_lanes(solver, stage.kernel, problem);
    case BFLY_ENGINE_STRIPS:
    case BFLY_ENGINE_TILES:
    case BFLY_ENGINE_CHOLESKY:
        return run_teams(solver, stage.kernel, problem);
    case BFLY_ENGINE_WARP_FRAGMENTS:
    case BFLY_ENGINE_SHARED_FRAGMENTS:
        return run_fragments(solver, stage, problem);
    case BFLY_ENGINE_INVERSE:
        return run_inverse(solver, stage, problem);
    case BFLY_ENGINE_GLOBAL:
        return stage.row->step == BFLY_STEP_STORED
                   ? solve_with_factors(solver, solver.context, problem, Origin::stored,
                                        problem.job.count)
                   : run_final_routes(solver, problem);
    case BFLY_ENGINE_SHARED_LU:
        return run_shared_lu(solver, stage, problem);
    case BFLY_ENGINE_TILES_AND_GLOBAL:
        return run_fallback(solver, stage.kernel, problem);
    default:
        return run_blocked_route(solver, problem);
    }
}

// Queues a stage, after which the problem stands for the systems that it left.
bfly_status run_stage(const Solver &solver, const Stage &stage, Problem &problem) {
    BFLY_TRY(launch_stage(solver, stage, problem));
    problem.only_pending = true;
    problem.ahead = 0;
    return BFLY_SUCCESS;
}

// ---- A job's stages

bool is_final(const Stage &stage, const Problem &problem) {
    return stage.has(BFLY_FINAL) || (stage.kernel.single_rhs_is_final && has_one_rhs(problem));
}

// The systems of a warp go through their columns together, so lanes resume none.
bool suits_lanes(const Stage &stage, const Problem &problem) {
    return problem.factoring ? stage.kernel.order == problem.order : !problem.only_pending;
}

bool serves(const Stage &stage, bfly_step step, const Problem &problem) {
    return stage.row->step == step && !(problem.factoring && stage.has(BFLY_NO_FACTORS)) &&
           !stage.has(has_one_rhs(problem) ? BFLY_SEVERAL_RHS : BFLY_ONE_RHS) &&
           (!stage.has(BFLY_MANY_RHS) || problem.job.nrhs >= BFLY_MANY_COLUMNS) &&
           (!stage.is(BFLY_ENGINE_LANES) || suits_lanes(stage, problem));
}

// Whether the schedule would rather pivot in tiles, or wherever it can, than take this stage.
bool is_passed_over(const Solver &solver, const Stage &stage, const Problem &problem) {
    const bfly_stage &row = *stage.row;
    // The parts of a large system share its factors.
    const int64_t columns = int64_t{problem.job.nrhs} * (solver.tiled ? 1 : problem.parts);
    const bool many_columns =
        row.columns != BFLY_NEVER && columns >= std::max(row.columns, problem.order / row.divisor);
    const bool pays =
        problem.order < BFLY_SLOW_PIVOTING_ORDER ||
        problem.job.count * problem.job.nrhs >= solver.card.sms * BFLY_FILLING_COLUMNS;
    return row.columns == 0 || (solver.tiled && problem.factoring) ||
           (many_columns && (solver.tiled || (goes_wide(solver, problem) && pays)));
}

bfly_status run_pivoted(const Solver &solver, Problem &problem) {
    problem.route = BFLY_ROUTE_PARTIAL_PIVOTING;
    for (const Stage &stage : solver.stages) {
        const bool takes_tiles = solver.tiled && problem.only_pending;
        if (!serves(stage, BFLY_STEP_PIVOTED, problem) ||
            (stage.has(BFLY_NEVER_FIRST) && !problem.only_pending) ||
            (stage.has(BFLY_FRAGMENTS) && (takes_tiles || is_passed_over(solver, stage, problem))))
            continue;
        if (problem.only_pending && problem.job.first_route_only)
            break;
        BFLY_TRY(run_stage(solver, stage, problem));
        if (is_final(stage, problem))
            break;
        if (stage.is(BFLY_ENGINE_SHARED_LU))
            problem.route = BFLY_ROUTE_COMPLETE_PIVOTING;
    }
    return BFLY_SUCCESS;
}

// The stage that goes ahead of the unpivoted one, or null.
const Stage *stage_ahead(const Solver &solver, const Problem &problem) {
    const bfly_method method = solver.spec.method;
    if (!problem.check || method == BFLY_METHOD_PIVOT ||
        (method == BFLY_METHOD_NOPIV && !problem.hermitian))
        return nullptr;
    return solver.stages.find([&](const Stage &stage) {
        return serves(stage, BFLY_STEP_AHEAD, problem) && !is_passed_over(solver, stage, problem);
    });
}

bfly_status run_routes(const Solver &solver, Problem problem) {
    const bfly_method method = solver.spec.method;
    const Stage &first = *solver.stages.find(
        [&](const Stage &stage) { return serves(stage, BFLY_STEP_UNPIVOTED, problem); });
    const bool pivot = method == BFLY_METHOD_AUTO && !problem.hermitian
                           ? is_passed_over(solver, first, problem)
                           : method == BFLY_METHOD_PIVOT;
    problem.job.transposed = problem.job.shared_factors = false;
    problem.route = problem.hermitian             ? BFLY_ROUTE_CHOLESKY
                    : method == BFLY_METHOD_NOPIV ? BFLY_ROUTE_NOPIV
                                                  : BFLY_ROUTE_RBT;
    const Stage *ahead = stage_ahead(solver, problem);
    if (ahead && !problem.job.resumed)
        BFLY_TRY(run_stage(solver, *ahead, problem));
    const bool solves_more =
        problem.hermitian || (bfly_is_double(solver.spec.type) && first.has(BFLY_FRAGMENTS));
    if (!pivot && !problem.job.resumed && (!ahead || solves_more)) {
        BFLY_TRY(run_stage(solver, first, problem));
        if (is_final(first, problem))
            return BFLY_SUCCESS;
    }
    return run_pivoted(solver, problem);
}

bfly_status run_stored(const Solver &solver, Problem problem) {
    const bool with_a = bfly_view_present(&problem.job.a);
    problem.reusing = true;
    for (const Stage &stage : solver.stages)
        if (serves(stage, BFLY_STEP_STORED, problem) && !(with_a && problem.only_pending))
            BFLY_TRY(run_stage(solver, stage, problem));
    return with_a ? run_pivoted(solver, problem) : BFLY_SUCCESS;
}

// ---- The operations

bfly_status solve(void *opaque, const bfly_job *job) {
    const Solver &solver = *static_cast<Solver *>(opaque);
    return run_in_parts(solver, problem_for(solver, *job), run_routes);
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
    return run_in_parts(solver, problem_for(solver, *job), run_stored);
}

bfly_status log_determinant(void *opaque, const bfly_job *job, void *sign, void *log_abs) {
    constexpr int64_t threads = 64;
    const Solver &solver = *static_cast<Solver *>(opaque);
    const int64_t systems = threads / determinant_lanes(solver.common.order); // of a thread block
    return launch(solver.context, {dim3(ceil_div(job->count, systems)), dim3(threads)},
                  solver.global->logdet, problem_for(solver, *job), solver.of_butterflies, sign,
                  log_abs);
}

bfly_status condition(void *opaque, const bfly_job *job, void *rcond) {
    const Solver &solver = *static_cast<Solver *>(opaque);
    return run_rcond(solver, problem_for(solver, *job), rcond);
}

} // namespace
} // namespace bfly::cuda

using namespace bfly::cuda;

const bfly_solver_ops bfly_cuda_solver = {create_solver,  destroy_solver,  workspace_bytes,
                                          factor_bytes,   solve,           factor,
                                          solve_factored, log_determinant, condition};
