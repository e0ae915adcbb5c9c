/* Chooses a plan's bands, and runs them. */
#include "bands.h"

#include <math.h>
#include <stdlib.h>

#include "batch.h"
#include "common/error.h"
#include "minmax.h"
#include "queue.h"

enum { MOST_ROOM = 320 << 20, MOST_WORKSPACE = 1 << 30 };

static bfly_status out_of_memory(void) {
    return bfly_fail(BFLY_ERROR_MEMORY, "out of host memory for a plan");
}

/* ---- A round's copies ----------------------------------------------------------------------- */

/* A round has five arrays, each aligned: A, X, info, details and errors. */
enum { ROOM_FOR_ALIGNMENT = 5 * BFLY_ALIGNMENT };

static size_t copy_bytes(bfly_type type, int n, int nrhs) {
    return bfly_scalar_size(type) * (size_t)n * ((size_t)n + (size_t)nrhs) + sizeof(int) +
           sizeof(bfly_detail) + sizeof(float);
}

static void *take(char **room, int64_t count, size_t size) {
    void *taken = *room;
    *room += bfly_aligned((size_t)count * size);
    return taken;
}

/* Packed matrices, in the layout of `like`. */
static bfly_view take_matrices(char **room, const bfly_spec *spec, bfly_view like, int cols,
                               int64_t count) {
    const int64_t stride = (int64_t)spec->n * cols;
    bfly_batch batch =
        bfly_strided(take(room, count * stride, bfly_scalar_size(spec->type)), 0, stride);
    return bfly_batch_view(like.row == 1 ? batch : bfly_row_major(batch), spec->n, cols);
}

static bfly_job padded_job(const bfly_band *band, const bfly_job *given) {
    char *room = (char *)given->workspace + band->room_offset;
    bfly_job job = *given;
    job.index = NULL;
    job.a = take_matrices(&room, &band->spec, given->a, band->spec.n, job.count);
    job.x = take_matrices(&room, &band->spec, given->x, job.nrhs, job.count);
    job.b = bfly_view_present(&given->b) ? job.x : given->b;
    job.info = take(&room, job.count, sizeof *job.info);
    job.details = given->details ? take(&room, job.count, sizeof *job.details) : NULL;
    job.errors = given->errors ? take(&room, job.count, sizeof *job.errors) : NULL;
    return job;
}

bfly_status bfly_run_band(const bfly_plan *plan, const bfly_group *group, bfly_job job) {
    const bfly_backend *backend = bfly_queue_backend(plan->queue);
    const bfly_context context = bfly_queue_context(plan->queue);
    const bfly_band *band = group->band;
    if (!bfly_view_present(&job.b))
        job.nrhs = band->spec.n;
    const size_t each = copy_bytes(band->spec.type, band->spec.n, job.nrhs);
    const int64_t most = smaller((int64_t)(band->room / each), band->spec.count);
    for (int64_t first = 0; first < band->count; first += job.count) {
        const int64_t left = band->count - first, rounds = (left + most - 1) / most;
        job.count = left / rounds;
        job.index = group->index + first;
        const int *orders = plan->orders + (job.index - plan->index);
        const bfly_job padded = padded_job(band, &job);
        BFLY_TRY(backend->padding->pad(context, &band->spec, orders, &job, &padded));
        BFLY_TRY(backend->solver->solve(band->solver, &padded));
        BFLY_TRY(backend->padding->unpad(context, &band->spec, orders, &job, &padded));
    }
    return BFLY_SUCCESS;
}

/* ---- Choosing ------------------------------------------------------------------------------- */

/* Roughly how many microseconds a job takes on an H100. Only the proportions matter. */
static double job_time(const bfly_plan *plan, int n, int64_t count, bool copied) {
    const double launches = copied ? 16 : 10, busy_count = 100, longest_per_row = 2.5;
    const double order = 8 * ceil(n / 8.0), nrhs = plan->nrhs;
    const double megawords = order * (double)bfly_scalar_size(plan->systems.type) / 8e6;
    const double each = megawords * order * (4 + order / 10 + nrhs / 2);
    const double latency = fmin(busy_count * each, longest_per_row * order);
    const double copying = copied ? 5 * megawords * (order + 2 * nrhs) : 0;
    return launches + latency + (double)count * (each + copying);
}

/* A band is held to the bound on eta of its least order, which its largest must be able to meet. */
static bool may_join(const bfly_plan *plan, int least, int n) {
    return least > 0 && n <= 2 * larger(least, 16) &&
           copy_bytes(plan->systems.type, n, (int)larger(n, plan->nrhs)) <= MOST_ROOM;
}

/* The fastest way to solve the groups up to some group: its time, and where its last job starts. */
typedef struct {
    double time;
    int first;
} way;

static way best_way(const bfly_plan *plan, const way *ways, int last) {
    const int n = plan->groups[last].n;
    way best = {INFINITY, last};
    int64_t count = 0;
    for (int first = last; first >= 0; first--) {
        if (first < last && !may_join(plan, plan->groups[first].n, n))
            break;
        count += plan->groups[first].count;
        const double before = first > 0 ? ways[first - 1].time : 0;
        const double time = before + job_time(plan, n, count, first < last);
        if (time < best.time)
            best = (way){time, first};
    }
    return best;
}

static bfly_status make_band(bfly_plan *plan, const bfly_options *options, int first, int last) {
    const bfly_solver_ops *ops = bfly_queue_backend(plan->queue)->solver;
    const bfly_type type = plan->systems.type;
    const int n = plan->groups[last].n;
    bfly_band *band = plan->groups[first].band = calloc(1, sizeof *band);
    if (!band)
        return out_of_memory();
    band->groups = last - first + 1;
    for (int g = first; g <= last; g++)
        band->count += plan->groups[g].count;
    const int64_t each = (int64_t)copy_bytes(type, n, plan->nrhs);
    band->spec = bfly_spec_for(type, n, smaller(band->count, MOST_ROOM / each), options);
    band->spec.least_n = plan->groups[first].n;
    BFLY_TRY(ops->create(bfly_queue_context(plan->queue), &band->spec, &band->solver));
    band->room_offset = bfly_aligned(ops->workspace_bytes(band->solver));
    band->room = (size_t)larger(band->spec.count * each, (int64_t)copy_bytes(type, n, n));
    const size_t bytes = band->room_offset + bfly_aligned(band->room) + ROOM_FOR_ALIGNMENT;
    if (bytes > MOST_WORKSPACE) {
        bfly_band_destroy(plan, band);
        plan->groups[first].band = NULL;
    } else if (bytes > plan->workspace_bytes) {
        plan->workspace_bytes = bytes;
    }
    return BFLY_SUCCESS;
}

/* The choice of bands depends on the batch, so a plan whose answers may not has none. */
bfly_status bfly_make_bands(bfly_plan *plan, const bfly_options *options) {
    if (plan->group_count < 2 || plan->systems.n <= BFLY_REPEATABLE_ORDER ||
        !bfly_queue_backend(plan->queue)->padding)
        return BFLY_SUCCESS;
    way *ways = calloc((size_t)plan->group_count, sizeof *ways);
    if (!ways)
        return out_of_memory();
    for (int last = 0; last < plan->group_count; last++)
        ways[last] = best_way(plan, ways, last);
    bfly_status status = BFLY_SUCCESS;
    for (int last = plan->group_count - 1; last >= 0 && status >= 0; last = ways[last].first - 1)
        if (ways[last].first < last)
            status = make_band(plan, options, ways[last].first, last);
    free(ways);
    return status;
}

void bfly_band_destroy(const bfly_plan *plan, bfly_band *band) {
    if (band && band->solver)
        bfly_queue_backend(plan->queue)->solver->destroy(band->solver);
    free(band);
}
