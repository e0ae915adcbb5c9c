// Shapes the launches of the global and wide engines, and of the shared LU.
#include "cuda/solver/global.cuh"

#include "cuda/solver/parts.cuh"

namespace bfly::cuda {
namespace {

// At most `blocks` thread blocks take the problem's windows in turn.
Launch windows_of(Problem &problem, int64_t blocks, int threads, size_t shared_bytes = 0) {
    problem.window = window_for(problem, 1, blocks);
    return {dim3(std::min(blocks, ceil_div<int64_t>(problem.job.count, problem.window))),
            dim3(threads), shared_bytes};
}

// In the global engine.
bool may_have_crews(const Solver &solver, const Problem &problem, int64_t systems) {
    constexpr int least_size = 4;
    return problem.order >= least_crew_order && systems <= solver.card.sms / least_size;
}

// Gives each thread block of a launch a crew of this size.
bfly_status call_crews(const Solver &solver, bfly_context context, int size, Problem &problem,
                       Launch &shape) {
    if (size < 2)
        return BFLY_SUCCESS;
    shape.blocks.y = size;
    problem.crews = static_cast<char *>(problem.job.workspace) + solver.crews_offset;
    const OnDevice scope(context.device);
    return check(cudaMemsetAsync(problem.crews, 0, shape.blocks.x * crew_bytes, stream_of(context)),
                 "clearing workspace");
}

// Its crews fill the card, as far as a pass has tasks.
bfly_status run_wide(const Solver &solver, bfly_context context, Problem problem) {
    const Kernel &kernel = solver.wide->kernel;
    Launch shape = windows_of(problem, solver.wide_blocks, kernel.threads, kernel.shared_bytes);
    const int held = solver.card.sms * wide_blocks_per_sm(solver.spec.type);
    if (problem.order >= least_wide_crew_order)
        BFLY_TRY(call_crews(solver, context,
                            std::min<int>(held / shape.blocks.x, problem.order / wide_rows),
                            problem, shape));
    return launch(context, shape, kernel.solver, problem);
}

// Launches the wide engine where it serves, and then a kernel of the global one for what is left.
template <class Argument>
bfly_status run_solvers(const Solver &solver, bfly_context context, Problem problem, int64_t round,
                        void (*kernel)(Problem, Argument), Argument argument) {
    if (goes_wide(solver, problem)) {
        BFLY_TRY(run_wide(solver, context, problem));
        problem.only_pending = true;
    }
    // Even a thread block that finds nothing pending takes microseconds.
    const int64_t blocks = problem.only_pending
                               ? std::min<int64_t>(solver.narrow_blocks, 2 * solver.card.sms)
                               : solver.narrow_blocks;
    Launch shape = windows_of(problem, blocks, streaming_threads(round, solver.card.sms));
    if (may_have_crews(solver, problem, round))
        BFLY_TRY(call_crews(solver, context, solver.card.sms / shape.blocks.x, problem, shape));
    return launch(context, shape, kernel, problem, argument);
}

// Two thread blocks share an SM if each has room there for a whole panel.
bfly_status factor_shared(const Solver &solver, Kernel lu, Problem problem) {
    constexpr size_t static_bytes = 4 << 10; // at most, with what the card keeps of each block's
    const size_t size = bfly_scalar_size(solver.spec.type), most = solver.card.shared_bytes;
    const int panels = ceil_div(problem.n, panel_order);
    const size_t panel = (panels * panel_order + column_skew(size)) * panel_order * size;
    const bool two = 2 * (lu.shared_bytes + panel + static_bytes) <= most;
    const size_t room = std::min(panel, most - static_bytes - lu.shared_bytes);
    const int64_t blocks = std::min<int64_t>(problem.job.count / problem.parts * panels,
                                             solver.card.sms * (two ? 2 : 1));
    const Kernel list = kernel_for<Family::system_list>(solver.spec.type, problem.n);
    BFLY_TRY(launch(solver.context, {dim3(1), dim3(list.threads)}, list.solver, problem));
    problem.shared_entries = static_cast<int>(room / size);
    return launch(solver.context,
                  {dim3(blocks), dim3(lu.threads * (two ? 1 : 2)), lu.shared_bytes + room},
                  lu.solver, problem);
}

} // namespace

// Its crews are the quicker as soon as the global engine's would need a second round. The plan's
// count decides, since a job and each share of it must agree on whose scratch has the columns.
bool goes_wide(const Solver &solver, const Problem &problem) {
    const bool crews = may_have_crews(solver, problem, solver.spec.count);
    return solver.wide && problem.job.nrhs >= (crews ? global_slots : solver.wide->row->columns);
}

bfly_status prepare(const Solver &solver, bfly_context context, Problem problem, Origin origin,
                    int64_t round) {
    const int64_t systems = problem.job.count / problem.parts;
    Launch shape = {dim3(systems), dim3(max_global_threads)};
    if (!problem.hermitian && may_have_crews(solver, problem, round))
        BFLY_TRY(call_crews(solver, context, solver.card.sms / systems, problem, shape));
    return launch(context, shape, solver.global->prepare, problem, origin);
}

bfly_status solve_with_factors(const Solver &solver, bfly_context context, Problem problem,
                               Origin origin, int64_t round) {
    if (has_one_rhs(problem) && !may_have_crews(solver, problem, round)) {
        BFLY_TRY(
            run_solvers(solver, context, problem, round, solver.global->solve_single_rhs, origin));
        if (bfly_global_single_rhs_has_wide_steps[solver.spec.type])
            return BFLY_SUCCESS;
        problem.only_pending = true;
        origin = origin == Origin::stored ? origin : Origin::fresh;
    }
    return run_solvers(solver, context, problem, round, solver.global->solve_factored, origin);
}

bfly_status run_shared_lu(const Solver &solver, const Stage &stage, const Problem &problem) {
    const int64_t systems = problem.job.count / problem.parts;
    const int64_t round = ceil_div(systems, ceil_div(systems, solver.blocks));
    for (int64_t first = 0; first < systems; first += round) {
        Problem part = round_of(solver, problem, first, std::min(round, systems - first), 0);
        part.reusing = part.job.transposed = part.job.shared_factors = false;
        BFLY_TRY(factor_shared(solver, stage.kernel, part));
        // Few systems are pending, so each may have a large thread block.
        const int64_t busy =
            part.only_pending ? std::min<int64_t>(part.job.count, solver.card.sms) : part.job.count;
        BFLY_TRY(
            run_solvers(solver, solver.context, part, busy, solver.global->solve_pivoted, true));
    }
    return BFLY_SUCCESS;
}

bfly_status run_final_routes(const Solver &solver, const Problem &given) {
    Problem problem = given;
    const int streaming = streaming_threads(problem.job.count, solver.card.sms);
    const int threads =
        problem.only_pending ? max_global_threads : std::min(global_threads(problem.n), streaming);
    const Launch shape =
        windows_of(problem, solver.blocks, threads, panel_bytes(solver.spec.type, problem.n));
    return launch(solver.context, shape, solver.global->solve_pivoted, problem, false);
}

bfly_status run_rcond(const Solver &solver, const Problem &given, void *rcond) {
    Problem problem = given;
    const Launch shape = windows_of(problem, solver.blocks, global_threads(problem.order));
    return launch(solver.context, shape, solver.global->rcond, problem, rcond);
}

} // namespace bfly::cuda
