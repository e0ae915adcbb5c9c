/* Makes plans: reads the options, groups the systems by order, and gives each group a solver. */
#include "plan.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "bands.h"
#include "batch.h"
#include "common/error.h"
#include "common/fp_mode.h"
#include "queue.h"

static bfly_status out_of_memory(void) {
    return bfly_fail(BFLY_ERROR_MEMORY, "out of host memory for a plan");
}

bfly_status bfly_read_versioned(const char *name, const void *given, void *known,
                                size_t known_size) {
    enum { MAX_SIZE = 1024 }; /* more than any version's, to catch a size that was never set */
    const size_t size = *(const size_t *)given;
    if (size < sizeof size || size > MAX_SIZE || size % sizeof(int) != 0)
        return bfly_fail(BFLY_ERROR_ARGUMENT, "%s.size is %zu, but must be sizeof(bfly_%s)", name,
                         size, name);
    for (size_t at = known_size; at < size; at++)
        if (((const char *)given)[at] != 0)
            return bfly_fail(BFLY_ERROR_ARGUMENT,
                             "%s.size is %zu, and a field is set that bfly %s does not have", name,
                             size, BFLY_VERSION);
    memcpy(known, given, size < known_size ? size : known_size);
    return BFLY_SUCCESS;
}

static bfly_status check_options(const bfly_options *options, bfly_type type) {
    if ((unsigned)options->method > BFLY_METHOD_NOPIV)
        return bfly_fail(BFLY_ERROR_ARGUMENT, "options.method is %d, which is no bfly_method",
                         (int)options->method);
    if ((unsigned)options->structure > BFLY_POSITIVE_DEFINITE)
        return bfly_fail(BFLY_ERROR_ARGUMENT, "options.structure is %d, which is no bfly_structure",
                         (int)options->structure);
    BFLY_TRY(bfly_check_uplo("options.uplo", options->uplo));
    if (options->structure == BFLY_POSITIVE_DEFINITE && options->method == BFLY_METHOD_RBT)
        return bfly_fail(BFLY_ERROR_ARGUMENT,
                         "options.method is BFLY_METHOD_RBT, which is for general matrices only");
    if (options->max_refinements < 0 || options->max_refinements > BFLY_MAX_REFINEMENTS)
        return bfly_fail(BFLY_ERROR_ARGUMENT, "options.max_refinements is %d, not 0 to %d",
                         options->max_refinements, BFLY_MAX_REFINEMENTS);
    const double least = 4.0 * bfly_eps(type);
    if (!(options->tolerance >= least || options->tolerance == 0))
        return bfly_fail(BFLY_ERROR_ARGUMENT,
                         "options.tolerance is %g, but must be at least 4 eps, which is %.3g in %s "
                         "precision, or 0 for the default",
                         options->tolerance, least, bfly_is_double(type) ? "double" : "single");
    return BFLY_SUCCESS;
}

static bfly_status check_sizes(bfly_type type, int n, int nrhs, int64_t count, const int *sizes) {
    BFLY_TRY(bfly_check_type(type));
    BFLY_TRY(bfly_check_order("n", n));
    BFLY_TRY(bfly_check_count("nrhs", nrhs));
    BFLY_TRY(bfly_check_count("count", count));
    double widest = n > nrhs ? n : nrhs;
    if ((double)count * n * widest * (double)bfly_scalar_size(type) > (double)BFLY_MAX_SPAN)
        return bfly_fail(BFLY_ERROR_LIMIT,
                         "the size of the batch overflows, with n %d, nrhs %d and count %" PRId64,
                         n, nrhs, count);
    for (int64_t s = 0; sizes && s < count; s++)
        if (sizes[s] < 0 || sizes[s] > n)
            return bfly_fail(BFLY_ERROR_ARGUMENT,
                             "options.sizes[%" PRId64 "] is %d, not 0 to n, which is %d", s,
                             sizes[s], n);
    return BFLY_SUCCESS;
}

bfly_status bfly_copy_sizes(bfly_systems *systems, const int *sizes) {
    systems->sizes = NULL;
    if (!sizes || systems->count == 0)
        return BFLY_SUCCESS;
    size_t bytes = (size_t)systems->count * sizeof *sizes;
    systems->sizes = malloc(bytes);
    if (!systems->sizes)
        return bfly_fail(BFLY_ERROR_MEMORY, "out of host memory for the sizes");
    memcpy(systems->sizes, sizes, bytes);
    return BFLY_SUCCESS;
}

/* A counting sort of the systems by order. `next` is n + 1 zeros. */
static void sort_into_groups(bfly_plan *plan, int64_t *next, int64_t *index, int *orders) {
    const bfly_systems *systems = &plan->systems;
    for (int64_t s = 0; s < systems->count; s++)
        next[systems->sizes[s]]++;
    int64_t first = 0;
    for (int n = 0; n <= systems->n; n++) {
        int64_t count = next[n];
        if (count > 0)
            plan->groups[plan->group_count++] =
                (bfly_group){.n = n, .count = count, .index = plan->index + first};
        next[n] = first;
        first += count;
    }
    for (int64_t s = 0; s < systems->count; s++) {
        const int64_t place = next[systems->sizes[s]]++;
        index[place] = s;
        orders[place] = systems->sizes[s];
    }
}

static bfly_status make_groups(bfly_plan *plan) {
    const bfly_systems *systems = &plan->systems;
    size_t orders = systems->sizes ? (size_t)systems->n + 1 : 1, count = (size_t)systems->count;
    plan->groups = calloc(orders, sizeof *plan->groups);
    if (!plan->groups)
        return out_of_memory();
    if (!systems->sizes) {
        if (systems->n > 0 && count > 0)
            plan->groups[plan->group_count++] =
                (bfly_group){.n = systems->n, .count = systems->count};
        return BFLY_SUCCESS;
    }
    void *memory = NULL;
    const size_t bytes = count * (sizeof *plan->index + sizeof *plan->orders);
    BFLY_TRY(bfly_malloc(plan->queue, &memory, bytes));
    plan->index = memory;
    plan->orders = (const int *)(plan->index + count);
    int64_t *next = calloc(orders + 2 * count, sizeof *next);
    if (!next)
        return out_of_memory();
    int64_t *index = next + orders;
    sort_into_groups(plan, next, index, (int *)(index + count));
    bfly_status status = bfly_copy(plan->queue, plan->index, index, bytes);
    free(next);
    return status;
}

static bfly_status make_solvers(bfly_plan *plan, const bfly_options *options) {
    const bfly_solver_ops *ops = bfly_queue_backend(plan->queue)->solver;
    size_t solver_bytes = 0, shared_bytes = 0;
    for (bfly_group *group = plan->groups; group < plan->groups + plan->group_count; group++) {
        if (group->n == 0)
            continue;
        bfly_spec spec = bfly_spec_for(plan->systems.type, group->n, group->count, options);
        spec.columns = plan->nrhs > spec.n ? plan->nrhs : spec.n; /* it may also invert */
        void *solver = NULL;
        BFLY_TRY(ops->create(bfly_queue_context(plan->queue), &spec, &solver));
        group->solver = solver;
        if (ops->workspace_bytes(solver) > solver_bytes)
            solver_bytes = ops->workspace_bytes(solver);
        if (group->count > 1 && ops->factor_bytes(solver, 1) > shared_bytes)
            shared_bytes = ops->factor_bytes(solver, 1);
    }
    plan->shared_info_offset = bfly_aligned(solver_bytes);
    plan->shared_factors_offset = plan->shared_info_offset + (shared_bytes ? BFLY_ALIGNMENT : 0);
    plan->workspace_bytes = plan->shared_factors_offset + bfly_aligned(shared_bytes);
    return BFLY_SUCCESS;
}

static bfly_status build(bfly_plan *plan, const bfly_options *options) {
    BFLY_TRY(bfly_copy_sizes(&plan->systems, options->sizes));
    BFLY_TRY(make_groups(plan));
    BFLY_TRY(make_solvers(plan, options));
    BFLY_TRY(bfly_make_bands(plan, options));
    if (options->caller_workspace)
        return BFLY_SUCCESS;
    return bfly_malloc(plan->queue, &plan->workspace, plan->workspace_bytes);
}

bfly_status bfly_plan_create(bfly_plan **plan, bfly_queue *queue, bfly_type type, int n, int nrhs,
                             int64_t count, const bfly_options *options) {
    BFLY_DEFAULT_FP_MODE;
    bfly_options chosen = BFLY_OPTIONS_INIT;
    if (!plan)
        return bfly_fail(BFLY_ERROR_ARGUMENT, "plan is NULL");
    BFLY_TRY(bfly_check_queue(queue));
    if (options)
        BFLY_TRY(bfly_read_versioned("options", options, &chosen, sizeof chosen));
    BFLY_TRY(check_sizes(type, n, nrhs, count, chosen.sizes));
    BFLY_TRY(check_options(&chosen, type));

    bfly_plan *made = malloc(sizeof *made);
    if (!made)
        return out_of_memory();
    const bool hermitian = chosen.structure == BFLY_POSITIVE_DEFINITE;
    *made = (bfly_plan){.queue = queue,
                        .systems = {.device = bfly_queue_device(queue),
                                    .type = type,
                                    .n = n,
                                    .seed = chosen.seed,
                                    .hermitian = hermitian,
                                    .uplo = hermitian ? chosen.uplo : BFLY_LOWER,
                                    .count = count},
                        .nrhs = nrhs};
    bfly_status status = build(made, &chosen);
    if (status < 0)
        bfly_plan_destroy(made);
    else
        *plan = made;
    return status;
}

void bfly_plan_destroy(bfly_plan *plan) {
    if (!plan || bfly_queue_is_lost(plan->queue))
        return;
    bfly_free(plan->queue, plan->workspace);
    bfly_free(plan->queue, plan->index);
    for (int g = 0; g < plan->group_count; g++) {
        if (plan->groups[g].solver)
            bfly_queue_backend(plan->queue)->solver->destroy(plan->groups[g].solver);
        bfly_band_destroy(plan, plan->groups[g].band);
    }
    free(plan->groups);
    free(plan->systems.sizes);
    free(plan);
}

size_t bfly_plan_workspace_size(const bfly_plan *plan) {
    return plan ? plan->workspace_bytes : 0;
}

bfly_status bfly_check_plan(const bfly_plan *plan, int64_t count) {
    if (!plan)
        return bfly_fail(BFLY_ERROR_ARGUMENT, "plan is NULL");
    BFLY_TRY(bfly_check_count("count", count));
    int64_t planned = plan->systems.count;
    if (count > planned)
        return bfly_fail(BFLY_ERROR_ARGUMENT, "count is %" PRId64 ", more than the plan's %" PRId64,
                         count, planned);
    if (plan->systems.sizes && count != planned && count != 0)
        return bfly_fail(BFLY_ERROR_ARGUMENT,
                         "count is %" PRId64
                         ", but with mixed sizes it must be the plan's %" PRId64,
                         count, planned);
    return BFLY_SUCCESS;
}
