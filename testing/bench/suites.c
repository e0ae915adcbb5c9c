/* The table of suites, and the loop over types, sizes and methods that runs one. */
#include "suites.h"

#include <limits.h>
#include <omp.h>
#include <string.h>

#include "shapes.h"

enum { MAX_DEFAULTS = 16, RARE_FALLBACK_PERIOD = 100, LONG_BATCH_FACTOR = 10, MIN_COUNT = 4 };

/* ---- What a suite does at one point --------------------------------------------------------- */

static void show(const bench *b, row r) {
    print_row(&b->report, &r);
}

/* Shows a row with another of bfly's own as its peer. */
static void show_beside(const bench *b, row r, const char *name, const row *baseline) {
    r.peer = name;
    r.peer_ns = baseline->ns;
    r.peer_eta = baseline->eta;
    show(b, r);
}

static void solve(bench *b, trial t) {
    show(b, measure_solver(b, &t, JOB_SOLVE));
}

static void inverse(bench *b, trial t) {
    show(b, measure_solver(b, &t, JOB_INVERT));
}

static void factored(bench *b, trial t) {
    show(b, measure_solver(b, &t, JOB_FACTOR));
    show(b, measure_solver(b, &t, JOB_SOLVE_FACTORED));
    show(b, measure_solver(b, &t, JOB_SOLVE_UNCHECKED));
}

static void each_job(bench *b, trial t) {
    solve(b, t);
    factored(b, t);
}

static void definite(bench *b, trial t) {
    t.kind = b->options->family == SUITES_FAMILY ? &COVARIANCE : NULL;
    t.definite = t.single_draw = true;
    const row own = measure_solver(b, &t, JOB_SOLVE);
    show(b, own);
    if (b->options->peer_repeats == 0)
        return;
    t.definite = false;
    t.without_peer = true;
    const row general = measure_solver(b, &t, JOB_SOLVE);
    show_beside(b, own, "bfly, as general", &general);
}

static void definite_factored(bench *b, trial t) {
    t.kind = b->options->family == SUITES_FAMILY ? &COVARIANCE : NULL;
    t.definite = t.single_draw = t.without_peer = true;
    factored(b, t);
}

static void layouts(bench *b, trial t) {
    show(b, measure_solver(b, &t, JOB_ROW_MAJOR));
    show(b, measure_solver(b, &t, JOB_SHARED_A));
}

static void mixed(bench *b, trial t) {
    show(b, measure_mixed_sizes(b, &t));
}

static void fallback(bench *b, trial t) {
    t.permutation_period = 1;
    solve(b, t);
    t.without_peer = true;
    t.permutation_period = 0;
    const row none = measure_solver(b, &t, JOB_SOLVE);
    t.permutation_period = RARE_FALLBACK_PERIOD;
    show_beside(b, measure_solver(b, &t, JOB_SOLVE), "bfly, no permutations", &none);
}

static void small(bench *b, trial t) {
    if (b->on_cpu && t.method != BFLY_METHOD_AUTO) {
        puts("# on the CPU the suite 'small' times the one-call solver, which takes no method");
        return;
    }
    t.counts_launches = true;
    show(b, measure_solver(b, &t, b->on_cpu ? JOB_ONE_BY_ONE : JOB_SOLVE));
}

static void threads(bench *b, trial t) {
    if (b->options->cpu_time) {
        puts("# the suite 'threads' needs the wall clock: leave out --cpu-time");
        return;
    }
    const int most = b->options->threads > 1 ? b->options->threads : omp_get_num_procs();
    t.without_peer = true;
    omp_set_num_threads(1);
    const row one = measure_solver(b, &t, JOB_SOLVE), one_core = measure_cores(b, &t);
    for (int count = 1; count < most;) {
        count = 2 * count < most ? 2 * count : most;
        omp_set_num_threads(count);
        show_beside(b, measure_solver(b, &t, JOB_SOLVE), "bfly, one thread", &one);
        show_beside(b, measure_cores(b, &t), "the same, one thread", &one_core);
    }
    omp_set_num_threads(b->options->threads);
}

static void long_batch(bench *b, trial t) {
    if (t.count > INT_MAX / LONG_BATCH_FACTOR)
        die("--count: ten times %d is too many", t.count);
    t.without_peer = true;
    const row shorter = measure_solver(b, &t, JOB_SOLVE);
    show(b, shorter);
    t.count *= LONG_BATCH_FACTOR;
    show_beside(b, measure_solver(b, &t, JOB_SOLVE), "bfly, a tenth of the batch", &shorter);
}

static void host(bench *b, trial t) {
    show(b, measure_host_memory(b, &t, true));
    show(b, measure_host_memory(b, &t, false));
}

static void prbt(bench *b, trial t) {
    show(b, measure_prbt(b, &t));
}

static void utilities(bench *b, trial t) {
    report_utilities(b, &t);
}

/* ---- The table ------------------------------------------------------------------------------ */

typedef struct {
    const char *name;
    const char *summary;
    void (*run)(bench *b, trial t);
    /* Defaults, which the command line overrides. Lists end at the first 0. */
    const char *types;
    int sizes[MAX_DEFAULTS];
    int nrhs[MAX_DEFAULTS]; /* 1 if empty */
    test_family family;
    int count; /* the platform's if 0 */
    enum { ANY_DEVICE, CPU_ONLY, GPU_ONLY } device;
    bool is_workload;
    enum { ONE_AT_A_TIME, ALL_AT_ONCE, NO_SIZES, FROM_FILES, OWN_POINTS } use_of_sizes;
    bool ignores_nrhs, ignores_method;
} suite;

static const suite SUITES[] = {
    {"solve", "A X = B; the default suite", solve, "cz",
     .sizes = {4, 8, 10, 16, 22, 32, 54, 64, 89, 128, 256, 512}},
    {"columns", "A X = B with many right-hand sides", solve, "cz", .sizes = {4, 8, 16, 32, 64},
     .nrhs = {8, NRHS_IS_N}},
    {"inverse", "the inverse", inverse, "cz", .sizes = {4, 8, 16, 32, 64}, .ignores_nrhs = true},
    {"layouts", "a row-major A, and one A for the whole batch", layouts, "cz",
     .sizes = {4, 8, 16, 32, 64}},
    {"factored", "factor once, then solve with A (checked) and without (raw)", factored, "cz",
     .sizes = {4, 8, 16, 32, 64, 128}},
    {"definite", "Hermitian positive definite A, also beside the general solve", definite, "cz",
     .sizes = {4, 8, 16, 32, 64, 128, 256, 512}},
    {"cholesky", "the jobs of 'factored' for such an A, with no peer", definite_factored, "cz",
     .sizes = {4, 8, 16, 32, 64, 128}},
    {"chemistry", "workload: Jacobians of stiff kinetics, solved and factored", each_job, "d",
     .sizes = {10, 22, 54, 89}, .family = TEST_CHEMISTRY, .is_workload = true},
    {"files", "workload: the systems of --workloads, repeated; solved and factored", each_job, "d",
     .is_workload = true, .use_of_sizes = FROM_FILES, .ignores_nrhs = true},
    {"mimo", "workload: an equaliser, with the 14 symbols of a slot", solve, "c",
     .sizes = {4, 8, 16, 32}, .nrhs = {14}, .family = TEST_DEFINITE, .is_workload = true},
    {"dereverb", "workload: dereverberation of 8 channels in 257 frequency bins", solve, "cz",
     .sizes = {80}, .nrhs = {8}, .family = TEST_DEFINITE, .count = 257, .is_workload = true},
    {"circuit", "workload: a frequency sweep with a source at every port", solve, "z",
     .sizes = {8, 24, 48}, .nrhs = {NRHS_IS_N}, .is_workload = true},
    {"lattice", "workload: inverses of the site blocks of lattice QCD", inverse, "cz",
     .sizes = {6, 12, 48}, .is_workload = true, .ignores_nrhs = true},
    {"mixed", "workload: all the sizes in one call; the peer gets them sorted", mixed, "dc",
     .sizes = {1, 3, 8, 33, 200}, .is_workload = true, .use_of_sizes = ALL_AT_ONCE},
    {"jobs", "the jobs that users have; -t, -n and -r pick among them", run_jobs,
     .use_of_sizes = OWN_POINTS},
    {"sweep", "type, n, columns and count on a logarithmic grid; likewise", run_sweep,
     .use_of_sizes = OWN_POINTS},
    {"fallback", "all, and then 1%, of the matrices are permutations", fallback, "cz",
     .sizes = {16, 32, 64, 128}},
    {"small", "100 systems on a GPU; one system a call on the CPU", small, "cz",
     .sizes = {4, 8, 16, 32}, .count = 100},
    {"threads", "CPU: 2, 4, ... threads beside one, up to --threads or every core", threads, "cz",
     .sizes = {32}, .count = 1 << 15, .device = CPU_ONLY},
    {"long", "ten times the batch", long_batch, "c", .sizes = {8, 32, 128}},
    {"host", "GPU: one call on pinned and on pageable host memory", host, "c", .sizes = {8, 32},
     .device = GPU_ONLY, .ignores_method = true},
    {"prbt", "the butterfly transform, beside a copy", prbt, "cz",
     .sizes = {8, 16, 32, 64, 128, 256, 512}, .ignores_nrhs = true, .ignores_method = true},
    {"utilities", "the array functions, beside a copy (GPU) or a plain loop (CPU)", utilities,
     "sdcz", .use_of_sizes = NO_SIZES},
};
static const suite *const SUITES_END = SUITES + sizeof SUITES / sizeof *SUITES;

/* ---- Running -------------------------------------------------------------------------------- */

static list given_or(const list *given, const int *defaults) {
    list chosen = *given;
    if (chosen.length == 0)
        for (; chosen.length < MAX_DEFAULTS && defaults[chosen.length]; chosen.length++)
            chosen.items[chosen.length] = defaults[chosen.length];
    if (chosen.length == 0)
        chosen.items[chosen.length++] = 1;
    return chosen;
}

static int count_for(const bench *b, const suite *s, int n) {
    if (b->options->count || s->count)
        return b->options->count ? b->options->count : s->count;
    int64_t count = b->platform->batch_elements / ((int64_t)n * n);
    if (s->use_of_sizes != NO_SIZES && count > b->platform->batch_systems)
        count = b->platform->batch_systems;
    count /= b->options->shrink;
    return count < MIN_COUNT ? MIN_COUNT : (int)count;
}

/* The numbers of right-hand sides at order n, each once. */
static list nrhs_for(const bench *b, const suite *s, int n) {
    const list wanted = given_or(s->ignores_nrhs ? &(list){0} : &b->options->nrhs, s->nrhs);
    list nrhs = {0};
    for (int i = 0; i < wanted.length; i++)
        add_item("--nrhs", &nrhs, wanted.items[i] == NRHS_IS_N ? n : wanted.items[i]);
    return nrhs;
}

static void run_size(bench *b, const suite *s, trial t) {
    static const list AUTO_ONLY = {1, {BFLY_METHOD_AUTO}};
    const list *methods = s->ignores_method ? &AUTO_ONLY : &b->options->methods;
    const list nrhs = nrhs_for(b, s, t.n);
    t.count = count_for(b, s, t.n);
    for (int i = 0; i < nrhs.length; i++) {
        t.nrhs = nrhs.items[i];
        for (int m = 0; m < methods->length; m++) {
            t.method = (bfly_method)methods->items[m];
            s->run(b, t);
        }
    }
}

static void run_files(bench *b, const suite *s, trial t) {
    if (b->file_count == 0)
        printf("# the suite '%s' needs --workloads\n", s->name);
    for (int i = 0; i < b->file_count; i++) {
        t.file = &b->files[i];
        t.n = t.file->systems.n;
        run_size(b, s, t);
    }
}

static void run_type(bench *b, const suite *s, trial t) {
    if (s->use_of_sizes == FROM_FILES) {
        run_files(b, s, t);
        return;
    }
    if (s->use_of_sizes == NO_SIZES) {
        t.count = count_for(b, s, t.n);
        s->run(b, t);
        return;
    }
    for (int i = 0; i < t.sizes->length; i++) {
        if (s->use_of_sizes == ONE_AT_A_TIME || t.sizes->items[i] > t.n)
            t.n = t.sizes->items[i];
        if (s->use_of_sizes == ONE_AT_A_TIME || i + 1 == t.sizes->length)
            run_size(b, s, t);
    }
}

static void run_suite(bench *b, const suite *s) {
    const options *o = b->options;
    if (s->device == (b->on_cpu ? GPU_ONLY : CPU_ONLY)) {
        printf("# the suite '%s' does not apply to this device\n", s->name);
        return;
    }
    const list sizes = given_or(&o->sizes, s->sizes);
    trial t = {.suite = s->name,
               .n = 1,
               .sizes = &sizes,
               .family = o->family == SUITES_FAMILY ? s->family : (test_family)o->family};
    if (s->use_of_sizes == OWN_POINTS) {
        s->run(b, t);
        return;
    }
    for (const char *letter = o->types ? o->types : s->types; *letter; letter++) {
        t.type = (bfly_type)(strchr(TYPE_LETTERS, *letter) - TYPE_LETTERS);
        run_type(b, s, t);
    }
}

static bool answers_to(const suite *s, const char *name) {
    return strcmp(name, s->name) == 0 || strcmp(name, "all") == 0 ||
           (s->is_workload && strcmp(name, "workloads") == 0);
}

bool is_suite(const char *name) {
    for (const suite *s = SUITES; s < SUITES_END; s++)
        if (answers_to(s, name))
            return true;
    return false;
}

void run_suites(bench *b, const char *name) {
    for (const suite *s = SUITES; s < SUITES_END; s++)
        if (answers_to(s, name))
            run_suite(b, s);
}

void print_suites(void) {
    puts("\nSuites, which have default types and sizes of their own:");
    for (const suite *s = SUITES; s < SUITES_END; s++)
        printf("  %-10s  %s\n", s->name, s->summary);
    puts("  workloads   every workload\n"
         "  all         every suite");
}
