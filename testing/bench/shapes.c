/* The table of users' jobs, and the grid of the sweep. */
#include "shapes.h"

#include <string.h>

typedef enum { GAUSSIAN, CHEMISTRY, OF_GRAM, OF_GRADED, ONE_PERMUTATION, MIXED } matrices;

typedef struct {
    job job;
    matrices matrices;
    bfly_type type;
    int n, nrhs, count;
} point;

/* clang-format off */
static const point JOBS[] = {
    {JOB_SOLVE,          CHEMISTRY,       BFLY_D,   11,       1,   65536},
    {JOB_SOLVE,          CHEMISTRY,       BFLY_D,   54,       1,    8192},
    {JOB_FACTOR,         CHEMISTRY,       BFLY_D,   11,       1,   65536},
    {JOB_FACTOR,         CHEMISTRY,       BFLY_D,   54,       1,    8192},
    {JOB_SOLVE_FACTORED, CHEMISTRY,       BFLY_D,   11,       1,   65536},
    {JOB_SOLVE_FACTORED, CHEMISTRY,       BFLY_D,   54,       1,    8192},
    {JOB_FACTOR,         GAUSSIAN,        BFLY_C,    4,       1, 1048576},
    {JOB_FACTOR,         GAUSSIAN,        BFLY_C,   32,       1,   65536},
    {JOB_FACTOR,         GAUSSIAN,        BFLY_D,   89,       1,    4096},
    {JOB_SOLVE_FACTORED, GAUSSIAN,        BFLY_D,   89,       1,    4096},
    {JOB_SOLVE_FACTORED, GAUSSIAN,        BFLY_Z,  128,       1,    2048},
    {JOB_SOLVE,          OF_GRAM,         BFLY_C,    8,      14,  131072},
    {JOB_SOLVE,          OF_GRAM,         BFLY_C,   16,      14,   65536},
    {JOB_SOLVE,          OF_GRAM,         BFLY_C,   32,      14,   32768},
    {JOB_SOLVE,          OF_GRADED,       BFLY_C,    8,       1,  262144},
    {JOB_SOLVE,          OF_GRADED,       BFLY_C,   40,       8,    4096},
    {JOB_SOLVE,          OF_GRADED,       BFLY_C,   80,       8,    4096},
    {JOB_INVERT,         GAUSSIAN,        BFLY_C,   16,      16,   65536},
    {JOB_INVERT,         GAUSSIAN,        BFLY_Z,    8,       8,  262144},
    {JOB_INVERT,         GAUSSIAN,        BFLY_Z,   12,      12,  131072},
    {JOB_INVERT,         GAUSSIAN,        BFLY_Z,   48,      48,    8192},
    {JOB_INVERT,         GAUSSIAN,        BFLY_Z,   64,      64,    4096},
    {JOB_INVERT,         GAUSSIAN,        BFLY_C,  128,     128,    1024},
    {JOB_INVERT,         GAUSSIAN,        BFLY_C,  256,     256,     256},
    {JOB_SOLVE,          ONE_PERMUTATION, BFLY_C,  128,       1,     132},
    {JOB_SOLVE,          ONE_PERMUTATION, BFLY_C,  256,       1,      64},
    {JOB_SOLVE,          ONE_PERMUTATION, BFLY_Z,  512,       1,      16},
    {JOB_SOLVE,          GAUSSIAN,        BFLY_D,    3, 1000000,       1},
    {JOB_SOLVE,          GAUSSIAN,        BFLY_D,   16,  100000,       1},
    {JOB_SOLVE,          GAUSSIAN,        BFLY_D,   64,  100000,       1},
    {JOB_SOLVE,          GAUSSIAN,        BFLY_D,  256,    4096,       4},
    {JOB_INVERT,         GAUSSIAN,        BFLY_D,  256,     256,       1},
    {JOB_INVERT,         GAUSSIAN,        BFLY_D, 1024,    1024,       1},
    {JOB_SOLVE,          GAUSSIAN,        BFLY_S, 1024,       1,       1},
    {JOB_SOLVE,          GAUSSIAN,        BFLY_S, 4096,       1,       1},
    {JOB_SOLVE,          GAUSSIAN,        BFLY_Z, 4096,       1,       1},
    {JOB_FACTOR,         GAUSSIAN,        BFLY_D, 4096,       1,       1},
    {JOB_SOLVE,          MIXED,           BFLY_D,   32,       1,    1000},
    {JOB_SOLVE,          MIXED,           BFLY_D,  128,       1,    1000},
    {JOB_SOLVE,          MIXED,           BFLY_D,  512,       1,    1000}};
/* clang-format on */

/* An empty list has everything. */
static bool has(const list *given, int item) {
    bool found = given->length == 0;
    for (int i = 0; i < given->length; i++)
        found |= given->items[i] == item;
    return found;
}

static bool is_wanted(const options *o, const point *p) {
    return (!o->types || strchr(o->types, TYPE_LETTERS[p->type])) && has(&o->sizes, p->n) &&
           (has(&o->nrhs, p->nrhs) || (p->nrhs == p->n && has(&o->nrhs, NRHS_IS_N)));
}

static const system_file *file_of_order(const bench *b, int n) {
    for (int i = 0; i < b->file_count; i++)
        if (b->files[i].systems.n == n)
            return &b->files[i];
    return NULL;
}

static trial trial_at(const bench *b, trial t, const point *p) {
    t.type = p->type;
    t.n = p->n;
    t.nrhs = p->nrhs;
    t.count = b->options->count ? b->options->count : 1 + (p->count - 1) / b->options->shrink;
    if (p->matrices == CHEMISTRY) {
        t.family = TEST_CHEMISTRY;
        t.file = file_of_order(b, p->n);
    }
    t.kind = p->matrices == OF_GRAM ? &GRAM : p->matrices == OF_GRADED ? &GRADED : NULL;
    t.permutation_period = p->matrices == ONE_PERMUTATION ? t.count : 0;
    return t;
}

static void run_point(bench *b, trial t, const point *p) {
    t = trial_at(b, t, p);
    for (int m = 0; m < b->options->methods.length && is_wanted(b->options, p); m++) {
        t.method = (bfly_method)b->options->methods.items[m];
        if (p->matrices == MIXED) {
            report_every_size(b, &t);
        } else {
            const row r = measure_solver(b, &t, p->job);
            print_row(&b->report, &r);
        }
    }
}

void run_jobs(bench *b, trial t) {
    for (int i = 0; i < TEST_LENGTH(JOBS); i++)
        run_point(b, t, &JOBS[i]);
}

/* The largest batches come first, so that their random numbers serve the rest. */
void run_sweep(bench *b, trial t) {
    enum { MOST_N = 4096, N_STEP = 4, MOST = 65536, STEP = 16 };
    const int64_t most_elements = b->platform->batch_elements / 2;
    t.single_draw = true;
    for (int type = 0; type < TEST_TYPES; type++)
        for (int n = MOST_N; n > 1; n /= N_STEP)
            for (int nrhs = MOST; nrhs > 0; nrhs /= STEP)
                for (int count = b->options->count ? b->options->count : MOST; count > 0;
                     count = b->options->count ? 0 : count / STEP)
                    if ((int64_t)count * n * (n + nrhs) <= most_elements)
                        run_point(b, t, &(point){JOB_SOLVE, GAUSSIAN, type, n, nrhs, count});
}
