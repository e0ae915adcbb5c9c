/* Makes room for stored factors, and says which plans they fit. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "batch.h"
#include "common/error.h"
#include "plan.h"
#include "queue.h"

size_t bfly_group_factor_bytes(const bfly_plan *plan, const bfly_group *group, int64_t count) {
    if (group->n == 0 || count == 0)
        return 0;
    size_t bytes = bfly_queue_backend(plan->queue)
                       ->solver->factor_bytes(group->solver, bfly_group_count(group, count));
    return bytes > BFLY_MAX_SPAN ? bytes : bfly_aligned(bytes);
}

static bfly_status build(bfly_factors *factors, const bfly_plan *plan) {
    size_t total = 0;
    for (int g = 0; g < plan->group_count; g++) {
        size_t bytes = bfly_group_factor_bytes(plan, &plan->groups[g], factors->systems.count);
        if (bytes > BFLY_MAX_SPAN - total)
            return bfly_fail(BFLY_ERROR_LIMIT,
                             "the size of the factors overflows, with a count of %" PRId64,
                             factors->systems.count);
        total += bytes;
    }
    void *memory = NULL;
    BFLY_TRY(bfly_malloc(plan->queue, &memory, total));
    factors->memory = memory;
    return bfly_copy_sizes(&factors->systems, plan->systems.sizes);
}

size_t bfly_plan_record_size(const bfly_plan *plan) {
    if (!plan || plan->systems.sizes || plan->group_count == 0)
        return 0;
    return bfly_group_factor_bytes(plan, plan->groups, BFLY_ALIGNMENT) / BFLY_ALIGNMENT;
}

static bfly_status wrap(bfly_factors *factors, const bfly_plan *plan, void *records) {
    enum { WIDEST_ALIGNMENT = 64 };
    if (plan->systems.sizes)
        return bfly_fail(BFLY_ERROR_ARGUMENT, "a plan with mixed sizes has no records");
    const size_t size = bfly_plan_record_size(plan), bits = size | WIDEST_ALIGNMENT;
    const size_t alignment = bits & -bits; /* which every record of an aligned array has */
    bfly_operand operand =
        bfly_array("records", BFLY_IN, records, (bfly_element){1, alignment, alignment},
                   (int64_t)size, factors->systems.count);
    BFLY_TRY(bfly_check_operands(plan->queue, &operand, 1));
    factors->memory = records;
    factors->factored = true;
    return BFLY_SUCCESS;
}

static bfly_status create(bfly_factors **factors, const bfly_plan *plan, int64_t count,
                          bool wrapped, void *records) {
    if (!factors)
        return bfly_fail(BFLY_ERROR_ARGUMENT, "factors is NULL");
    BFLY_TRY(bfly_check_plan(plan, count));
    bfly_factors *made = malloc(sizeof *made);
    if (!made)
        return bfly_fail(BFLY_ERROR_MEMORY, "out of host memory for factors");
    *made = (bfly_factors){.queue = plan->queue, .systems = plan->systems, .wrapped = wrapped};
    made->systems.count = count;
    made->systems.sizes = NULL;
    bfly_status status = wrapped ? wrap(made, plan, records) : build(made, plan);
    if (status < 0)
        bfly_factors_destroy(made);
    else
        *factors = made;
    return status;
}

bfly_status bfly_factors_create(bfly_factors **factors, const bfly_plan *plan, int64_t count) {
    return create(factors, plan, count, false, NULL);
}

bfly_status bfly_factors_wrap(bfly_factors **factors, const bfly_plan *plan, int64_t count,
                              void *records) {
    return create(factors, plan, count, true, records);
}

void bfly_factors_destroy(bfly_factors *factors) {
    if (!factors)
        return;
    if (!factors->wrapped)
        bfly_free(factors->queue, factors->memory);
    free(factors->systems.sizes);
    free(factors);
}

static bool same_sizes(const bfly_systems *a, const bfly_systems *b) {
    if (!a->sizes || !b->sizes)
        return a->sizes == b->sizes || a->count == 0;
    return a->count == b->count &&
           memcmp(a->sizes, b->sizes, (size_t)a->count * sizeof *a->sizes) == 0;
}

/* What the factors' systems and the plan's disagree on, or NULL. */
static const char *difference(const bfly_systems *factors, const bfly_systems *plan) {
    if (factors->device != plan->device)
        return "device";
    if (factors->type != plan->type)
        return "type";
    if (factors->n != plan->n)
        return "n";
    if (factors->seed != plan->seed)
        return "seed";
    if (factors->hermitian != plan->hermitian)
        return "structure";
    if (factors->uplo != plan->uplo)
        return "triangle";
    return same_sizes(factors, plan) ? NULL : "list of sizes";
}

bfly_status bfly_check_factors(const bfly_plan *plan, const bfly_factors *factors) {
    BFLY_TRY(bfly_check_plan(plan, 0));
    if (!factors)
        return bfly_fail(BFLY_ERROR_ARGUMENT, "factors is NULL");
    const char *different = difference(&factors->systems, &plan->systems);
    if (different)
        return bfly_fail(BFLY_ERROR_ARGUMENT,
                         "factors do not fit this plan: they were made for another %s", different);
    if (factors->systems.count > plan->systems.count)
        return bfly_fail(BFLY_ERROR_ARGUMENT,
                         "factors have a count of %" PRId64 ", more than the plan's %" PRId64,
                         factors->systems.count, plan->systems.count);
    return BFLY_SUCCESS;
}
