// Makes the checked solver for a plan: picks its kernels and sizes its workspace.
#include <new>

#include "cuda/solver/blocked_route.cuh"
#include "cuda/solver/tables.cuh"

namespace bfly::cuda {
namespace {

constexpr size_t max_factor_space = 800 << 20, max_scratch_space = 64 << 20;
constexpr int blocks_per_processor = 4; // of the block kernels

void choose_kernels(Solver &solver) {
    constexpr int runs = 4;
    const bfly_spec &spec = solver.spec;
    solver.unpivoted = tile_kernel<Job::unpivoted>(spec.type, spec.n);
    solver.pivoted = tile_kernel<Job::pivoted>(spec.type, spec.n);
    solver.stored = tile_kernel<Job::stored>(spec.type, spec.n);
    solver.fallback =
        fitted(solver.context, fallback_kernel(spec.type, spec.n), spec.count, max_static_shared);
    for (TileKernel *kernel : {&solver.unpivoted, &solver.pivoted, &solver.stored})
        *kernel = fitted(solver.context, *kernel, spec.count);
    solver.tiled = fits(solver.context, solver.pivoted);
    solver.block = &block_kernels(spec.type);
    Problem &common = solver.common;
    common.n = spec.n;
    common.order =
        solver.tiled ? solver.pivoted.order : ceil_div(spec.n, blocked_multiple) * blocked_multiple;
    common.unit = solver.tiled ? solver.pivoted.unit : common.order / runs;
    common.max_refinements = spec.max_refinements;
    common.factor_size = factor_size(spec.type, common.order);
    if (!solver.tiled)
        solver.blocked = choose_blocked_lu(solver.context, spec.type, common.order);
}

void size_workspace(Solver &solver) {
    const size_t scratch = block_scratch_bytes(solver.spec.type, solver.common.order);
    // control/ adds the factors of one more system.
    const int64_t room = std::max<int64_t>(2, max_factor_space / solver.common.factor_size) - 1;
    solver.processors = attribute(solver.context, cudaDevAttrMultiProcessorCount);
    solver.blocks = std::min<int64_t>(
        {solver.spec.count, room, solver.processors * blocks_per_processor * (solver.tiled ? 1 : 3),
         static_cast<int64_t>(max_scratch_space / scratch)});
    solver.blocked_offset = bfly_aligned(solver.blocks * scratch);
    solver.scratch_bytes =
        solver.blocked_offset + (solver.tiled ? 0 : solver.blocked.workspace_bytes(solver.blocks));
    const size_t factors = solver.blocks * solver.common.factor_size;
    solver.workspace_bytes =
        solver.scratch_bytes + bfly_aligned(std::max(factors, solver.mma.spilled_bytes));
}

bfly_status set_up(Solver &solver) {
    const bfly_spec &spec = solver.spec;
    choose_kernels(solver);
    BFLY_TRY(plan_mma(solver.context, spec, solver.mma));
    size_workspace(solver);
    if (!solver.tiled && spec.method != BFLY_METHOD_PIVOT)
        BFLY_TRY(start_blocked_route(solver));
    solver.of_butterflies = butterfly_determinant(spec, solver.common);
    return make_tables(solver.context, spec, spec.type, solver.common);
}

} // namespace

void destroy_solver(void *opaque) {
    Solver *solver = static_cast<Solver *>(opaque);
    release_tables(solver->context, solver->common);
    release_tables(solver->context, solver->mma.tables);
    end_blocked_route(*solver);
    delete solver;
}

bfly_status create_solver(bfly_context context, const bfly_spec *spec, void **opaque) {
    Solver *solver = new (std::nothrow) Solver{};
    if (!solver)
        return bfly_fail(BFLY_ERROR_MEMORY, "no host memory for a plan");
    solver->context = context;
    solver->spec = *spec;
    const bfly_status status = set_up(*solver);
    if (status < 0)
        destroy_solver(solver);
    else
        *opaque = solver;
    return status;
}

} // namespace bfly::cuda
