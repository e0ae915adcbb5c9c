/* The building blocks on the CPU: finds memory and a team for raw factorizations and butterflies.
 */
#include <stdlib.h>

#include "common/error.h"
#include "cpu/kernels.h"
#include "cpu/threads.h"

static bfly_status run_lu(const bfly_kernels *kernels, bfly_team_work *work,
                          const bfly_lu_task *task, int64_t count, double operations) {
    const bool divisible = kernels->group == 1;
    bfly_team team;
    bfly_team_plan(&team, count, kernels->group, operations, divisible,
                   bfly_room_for(count, bfly_aligned(kernels->lu_bytes(task->m, task->n)),
                                 bfly_aligned(kernels->helper_bytes(task->m))));
    team.room.leaders = team.leaders; /* nothing is kept, so only this call's threads need room */
    team.room.helpers = team.threads - team.leaders;
    team.memory = aligned_alloc(BFLY_ALIGNMENT, bfly_room_bytes(&team.room));
    if (!team.memory)
        return bfly_fail(BFLY_ERROR_MEMORY, "out of memory for factors of %d x %d", task->m,
                         task->n);
    bfly_team_run(&team, work, task);
    free(team.memory);
    return BFLY_SUCCESS;
}

static bfly_status getrf(bfly_context context, bfly_type type, int m, int n, bfly_view a,
                         bfly_view pivots, int *info, int64_t count) {
    (void)context;
    const bfly_kernels *kernels =
        bfly_cpu_kernels(type, m > n ? m : n, count, bfly_threads_allowed());
    bfly_lu_task task = {.m = m, .n = n, .a = a, .pivots = pivots};
    task.info = info;
    return run_lu(kernels, kernels->getrf, &task, count, (double)m * n * (m < n ? m : n));
}

static bfly_status getrs(bfly_context context, bfly_type type, bfly_op op, int n, int nrhs,
                         bfly_view lu, bfly_view pivots, bfly_view b, bfly_view x, int *info,
                         int64_t count) {
    (void)context;
    const bfly_kernels *kernels = bfly_cpu_kernels(type, n, count, bfly_threads_allowed());
    bfly_lu_task task = {
        .op = op, .m = n, .n = n, .nrhs = nrhs, .a = lu, .pivots = pivots, .b = b, .x = x};
    task.info = info;
    return run_lu(kernels, kernels->getrs, &task, count, (nrhs + 4.0) * n * n);
}

static bfly_status potrf(bfly_context context, bfly_type type, int n, bfly_view a, int *info,
                         int64_t count) {
    (void)context;
    const bfly_kernels *kernels = bfly_cpu_kernels(type, n, count, bfly_threads_allowed());
    bfly_lu_task task = {.m = n, .n = n, .a = a};
    task.info = info;
    return run_lu(kernels, kernels->potrf, &task, count, (n / 2.0 + 4) * n * n);
}

static bfly_status potrs(bfly_context context, bfly_type type, bool conjugate, int n, int nrhs,
                         bfly_view l, bfly_view b, int64_t count) {
    (void)context;
    const bfly_kernels *kernels = bfly_cpu_kernels(type, n, count, bfly_threads_allowed());
    const bfly_op op = conjugate ? BFLY_TRANS : BFLY_NO_TRANS; /* of a Hermitian matrix */
    const bfly_lu_task task = {.op = op, .m = n, .n = n, .nrhs = nrhs, .a = l, .b = b};
    return run_lu(kernels, kernels->potrs, &task, count, (nrhs + 4.0) * n * n);
}

static bfly_status run_prbt(bfly_type type, bfly_prbt_task task, int64_t count) {
    enum { OPERATIONS_PER_ENTRY = 16 };
    bfly_positions *pairs = malloc(sizeof *pairs * (size_t)bfly_most_pairs(task.n));
    if (!pairs)
        return bfly_fail(BFLY_ERROR_MEMORY, "out of memory for a butterfly of order %d", task.n);
    task.pairs = pairs;
    task.pair_count = bfly_list_pairs(task.n, pairs);
    bfly_team team;
    bfly_team_plan(&team, count, 1, (double)task.n * task.columns * OPERATIONS_PER_ENTRY, false,
                   bfly_room_for(count, 0, 0));
    bfly_team_run(&team, bfly_cpu_prbt(type), &task);
    free(pairs);
    return BFLY_SUCCESS;
}

static bfly_status two_sided(bfly_context context, bfly_type type, int n, bfly_view a,
                             const void *u, const void *v, int64_t count) {
    (void)context;
    return run_prbt(type, (bfly_prbt_task){.n = n, .columns = n, .a = a, .u = u, .v = v}, count);
}

static bfly_status one_sided(bfly_context context, bfly_type type, bool transposed, int n, int nrhs,
                             const void *w, bfly_view b, int64_t count) {
    (void)context;
    bfly_prbt_task task = {.n = n, .columns = nrhs, .a = b};
    *(transposed ? &task.u : &task.v) = w;
    return run_prbt(type, task, count);
}

const bfly_lu_ops bfly_cpu_lu = {.getrf = getrf, .getrs = getrs};
const bfly_cholesky_ops bfly_cpu_cholesky = {.potrf = potrf, .potrs = potrs};
const bfly_butterfly_ops bfly_cpu_butterfly = {.two_sided = two_sided, .one_sided = one_sided};
