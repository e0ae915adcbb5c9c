// Makes the checked solver for a plan: picks its stages and sizes its workspace.
#include <new>

#include "bfly/device/engines/cholesky/store.cuh"
#include "cuda/device/fragment.cuh"
#include "cuda/solver/blocked_route.cuh"
#include "cuda/solver/parts.cuh"
#include "cuda/solver/tables.cuh"

namespace bfly::cuda {
namespace {

constexpr size_t max_space = 920 << 20; // of scratch and factors together
constexpr size_t max_scratch_space = 64 << 20;
constexpr size_t least_wide_space = 120 << 20, max_wide_space = 300 << 20;
constexpr int blocks_per_sm = 4; // of the global kernels

// Settles the order to which stored factors are padded, and who makes them.
void choose_format(Solver &solver) {
    const bfly_spec &spec = solver.spec;
    const Stage *tiles = solver.stages.find([](const Stage &stage) {
        return stage.row->step != BFLY_STEP_UNPIVOTED && stage.is(BFLY_ENGINE_TILES);
    });
    const Stage *cholesky =
        solver.stages.find([](const Stage &stage) { return stage.is(BFLY_ENGINE_CHOLESKY); });
    solver.tiled = tiles || cholesky;
    Problem &common = solver.common;
    const int multiple = cholesky ? cholesky_panel : blocked_multiple;
    common.order = tiles ? tiles->kernel.order : ceil_div(spec.n, multiple) * multiple;
    common.unit = tiles ? tiles->kernel.unit : common.order >> butterfly_levels;
    common.factor_size = factor_size(spec.type, common.order);
    const Stage *crout =
        solver.stages.find([](const Stage &stage) { return stage.is(BFLY_ENGINE_GLOBAL_CROUT); });
    solver.blocked = {spec.type, common.order, !crout};
}

// The wide engine's scratch lies where the global engine's does.
size_t size_scratch(Solver &solver, size_t space) {
    const bfly_spec &spec = solver.spec;
    const size_t narrow = scratch_bytes(spec.type, solver.common.order);
    const size_t wide = wide_scratch_bytes(spec.type, solver.common.order);
    const int64_t teams = std::max(spec.count, solver.most_parts);
    solver.narrow_blocks =
        std::min<int64_t>({teams, solver.card.sms * blocks_per_sm * (solver.tiled ? 1 : 3),
                           static_cast<int64_t>(max_scratch_space / narrow)});
    solver.wide = solver.stages.find([&](const Stage &stage) {
        return stage.is(BFLY_ENGINE_WIDE) && !solver.tiled && spec.columns >= stage.row->columns;
    });
    if (solver.wide)
        solver.wide_blocks =
            std::min<int64_t>({teams, solver.card.sms * wide_blocks_per_sm(spec.type),
                               static_cast<int64_t>(space / wide)});
    return std::max(solver.narrow_blocks * narrow, solver.wide_blocks * wide);
}

void size_workspace(Solver &solver) {
    const size_t factors = solver.common.factor_size;
    const size_t for_scratch = std::clamp(2 * factors, least_wide_space, max_wide_space);
    solver.blocked_offset = bfly_aligned(size_scratch(solver, for_scratch));
    // control/ adds the factors of one more system.
    const int64_t room = std::max<int64_t>(2, (max_space - for_scratch) / factors) - 1;
    solver.blocks = std::min({solver.narrow_blocks, room, solver.tiled ? room : solver.spec.count});
    solver.crews_offset =
        solver.blocked_offset + (solver.tiled ? 0 : solver.blocked.workspace_bytes(solver.blocks));
    solver.parts_offset =
        solver.crews_offset +
        (solver.common.order < least_wide_crew_order ? 0 : solver.card.sms * crew_bytes);
    solver.scratch_bytes = solver.parts_offset + parts_bytes(solver.most_parts);
    size_t spare = solver.blocks * solver.common.factor_size;
    for (const Stage &stage : solver.stages)
        spare = std::max(spare, stage.spilled_bytes);
    solver.workspace_bytes = solver.scratch_bytes + bfly_aligned(spare);
}

bfly_status make_fragment_tables(Solver &solver) {
    const Stage *stage =
        solver.stages.find([](const Stage &each) { return each.has(BFLY_FRAGMENTS); });
    if (!stage)
        return BFLY_SUCCESS;
    solver.fragment_tables.order = stage->kernel.order;
    solver.fragment_tables.unit = stage->kernel.unit;
    return make_tables(solver.context, solver.spec, work_type(solver.spec.type),
                       solver.fragment_tables);
}

bfly_status make_inverse_tables(Solver &solver) {
    const bfly_spec &spec = solver.spec;
    const Stage *stage =
        solver.stages.find([](const Stage &each) { return each.is(BFLY_ENGINE_INVERSE); });
    if (!stage)
        return BFLY_SUCCESS;
    Tables &tables = solver.inverse_tables;
    tables.order = stage->kernel.order;
    tables.unit = stage->kernel.unit;
    BFLY_TRY(make_tables(solver.context, spec, BFLY_C, tables));
    bfly_adapt_to_rough_inverse(&tables.rule, spec.type);
    return BFLY_SUCCESS;
}

bfly_status set_up(Solver &solver) {
    const bfly_spec &spec = solver.spec;
    BFLY_TRY(describe_card(solver.context, solver.card));
    solver.most_parts = most_parts(spec);
    bfly_spec in_parts = spec;
    in_parts.count = std::max(spec.count, solver.most_parts);
    solver.stages.choose(solver.card, in_parts);
    solver.common.parts = 1;
    solver.global = &global_kernels(spec.type);
    solver.common.n = spec.n;
    solver.common.hermitian = spec.hermitian;
    solver.common.fast_fp64 = solver.card.fast_fp64;
    choose_format(solver);
    size_workspace(solver);
    if (!solver.tiled && spec.method != BFLY_METHOD_PIVOT)
        BFLY_TRY(start_blocked_route(solver));
    solver.of_butterflies = butterfly_determinant(spec, solver.common);
    BFLY_TRY(make_fragment_tables(solver));
    BFLY_TRY(make_inverse_tables(solver));
    return make_tables(solver.context, spec, spec.type, solver.common);
}

} // namespace

void destroy_solver(void *opaque) {
    Solver *solver = static_cast<Solver *>(opaque);
    release_tables(solver->context, solver->common);
    release_tables(solver->context, solver->fragment_tables);
    release_tables(solver->context, solver->inverse_tables);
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
