/* A tester in MAGMA's manner: times a routine, and prints its error beside LAPACK's. Each routine
 * runs as one step of a solve, whose backward error judges it. */
#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "systems.h"

static const char usage[] =
    "usage: %s cpu|gpu|auto [routine...] [-n N|LOW:HIGH:STEP]... [--batch COUNT] [--nrhs COUNT]\n"
    "           [--types sdcz] [--matrix TYPE] [--upper]\n";

enum { MAX_STEPS = 4, MAX_SIZES = 1024, USAGE_ERROR = 2 };

/* The solve in which each routine is tested. */
static const routine solves[ROUTINES_END][MAX_STEPS + 1] = {
    [PRBT] = {PRBT, PRBT_MTV, GESV, PRBT_MV},
    [PRBT_MV] = {PRBT, PRBT_MTV, GESV, PRBT_MV},
    [PRBT_MTV] = {PRBT, PRBT_MTV, GESV, PRBT_MV},
    [GERBT] = {GERBT, GESV, PRBT_MV},
    [GESV_RBT] = {GESV_RBT},
    [GESV] = {GESV},
    [GESV_NOPIV] = {GESV_NOPIV},
    [GETRF] = {GETRF, GETRS},
    [GETRF_NOPIV] = {GETRF_NOPIV, GETRS_NOPIV},
    [GETRS] = {GETRF, GETRS},
    [GETRS_NOPIV] = {GETRF_NOPIV, GETRS_NOPIV},
    [GETRI] = {GETRF, GETRI},
    [POSV] = {POSV},
    [POTRF] = {POTRF, POTRS},
    [POTRS] = {POTRF, POTRS},
};

typedef struct {
    bfly_queue *queue;
    const char *types;
    int sizes[MAX_SIZES], size_count, batch, nrhs;
    test_family family; /* TEST_FAMILIES: one that suits the routine */
    magma_uplo_t uplo;
} settings;

/* For one system, in real arithmetic, to leading order. */
static double flops(routine r, double n, double nrhs) {
    double factor = 2 * n * n * n / 3, solve = 2 * n * n * nrhs, butterfly = 4 * n;
    switch (r) {
    case PRBT:
        return butterfly * 2 * n;
    case PRBT_MV:
    case PRBT_MTV:
        return butterfly * nrhs;
    case GERBT:
        return butterfly * (2 * n + nrhs);
    case GETRF:
    case GETRF_NOPIV:
        return factor;
    case GETRS:
    case GETRS_NOPIV:
    case POTRS:
        return solve;
    case POTRF:
        return factor / 2;
    case POSV:
        return factor / 2 + solve;
    case GETRI:
        return 2 * factor;
    default:
        return factor + solve;
    }
}

/* Solves the batch, and returns the seconds that routine r took; NaN if a call failed. */
static double solve(systems *s, bfly_type type, routine r) {
    double seconds = 0;
    for (const routine *step = solves[r]; *step; step++) {
        double start = magma_sync_wtime(s->arguments.queue);
        if (call(type, *step, &s->arguments) != MAGMA_SUCCESS) {
            fprintf(stderr, "%s: %s\n", routine_name(*step), bfly_last_error());
            return NAN;
        }
        if (*step == r)
            seconds = magma_sync_wtime(s->arguments.queue) - start;
    }
    return seconds;
}

/* The larger, or NaN if either is. */
static double worse(double a, double b) {
    return isnan(a) || a > b ? a : b;
}

typedef struct {
    double error, lapack_error;
    int flagged, failed;
} verdict;

/* A system fails on a large error, unless dinfo flags it and it is singular or fails LAPACK too. */
static verdict judge(const systems *s, bfly_type type, routine r, bool singular, const void *A,
                     const void *B) {
    const int n = s->arguments.n, nrhs = s->arguments.nrhs, *dinfo = test_download(&s->dinfo);
    const double limit = THRESHOLD * sqrt(n) * test_eps(type);
    const void *X = padded_fetch(&s->B);
    int *pivots = test_malloc(n * sizeof *pivots);
    verdict v = {0};
    for (int64_t k = 0; k < s->arguments.count; k++) {
        const void *a = test_at(type, A, k * n * n), *b = test_at(type, B, k * n * nrhs);
        void *lu = copy_of(type, a, n * n), *y = copy_of(type, b, (int64_t)n * nrhs);
        const void *x = test_at(type, X, k * n * nrhs);
        double error = test_backward_error(type, BFLY_NO_TRANS, n, nrhs, a, b, x);
        const bfly_uplo uplo = s->arguments.uplo == MagmaUpper ? BFLY_UPPER : BFLY_LOWER;
        const int info = r >= POSV ? test_posv(type, uplo, n, nrhs, lu, y)
                                   : test_gesv(type, n, nrhs, lu, pivots, y);
        double lapack = info ? NAN : test_backward_error(type, BFLY_NO_TRANS, n, nrhs, a, b, y);
        v.error = worse(v.error, error);
        v.lapack_error = worse(v.lapack_error, lapack);
        v.flagged += dinfo[k] != 0;
        bool excused = dinfo[k] > 0 && (singular || !(lapack < limit));
        v.failed += dinfo[k] < 0 || !(error < limit || excused);
        free(lu);
        free(y);
    }
    free(pivots);
    return v;
}

static bool print_row(const settings *o, bfly_type type, routine r, test_family family, int n) {
    const int nrhs = r == GETRI ? n : o->nrhs;
    void *A = test_malloc(test_size(type) * n * n * o->batch);
    void *B = random_scalars(type, (int64_t)n * nrhs * o->batch, n);
    test_matrices(type, family, n, A, o->batch, n);
    for (int64_t k = 0; r == GETRI && k < o->batch; k++)
        test_matrix(type, TEST_IDENTITY, n, test_at(type, B, k * n * n), &(test_random){0});

    systems s;
    systems_create(&s, o->queue, type, n, nrhs, o->batch, A, B);
    solve(&s, type, r); /* to load the kernels */
    systems_destroy(&s);
    systems_create(&s, o->queue, type, n, nrhs, o->batch, A, B);
    s.arguments.uplo = o->uplo;
    double seconds = solve(&s, type, r);
    verdict v = judge(&s, type, r, test_is_singular(family), A, B);
    bool ok = v.failed == 0 && !isnan(seconds);
    double work = flops(r, n, nrhs) * o->batch * (test_is_complex(type) ? 4 : 1);
    printf("%7d %5d %5d %10.3f %9.2f %10.2e %10.2e %8d  %s\n", o->batch, n, nrhs, 1e3 * seconds,
           1e-9 * work / seconds, v.error, v.lapack_error, v.flagged, ok ? "ok" : "failed");
    systems_destroy(&s);
    free(A);
    free(B);
    return ok;
}

static bool print_tables(const settings *o, routine r) {
    bool unpivoted = r == GESV_NOPIV || r == GETRF_NOPIV || r == GETRS_NOPIV, ok = true;
    test_family usual = r >= POSV ? TEST_DEFINITE : unpivoted ? TEST_DOMINANT : TEST_GAUSSIAN;
    test_family family = o->family == TEST_FAMILIES ? usual : o->family;
    for (bfly_type type = BFLY_S; type <= BFLY_Z; type++) {
        if (!strchr(o->types, test_letter(type)))
            continue;
        printf("\n%% %c%s on %s, %s matrices\n", test_letter(type), routine_name(r),
               bfly_queue_name(o->queue), test_family_name(family));
        puts("% batch     n  nrhs  time (ms)   GFLOP/s      error   LAPACK's  flagged");
        for (int i = 0; i < o->size_count; i++)
            ok &= print_row(o, type, r, family, o->sizes[i]);
    }
    return ok;
}

/* ---- The command line ----------------------------------------------------------------------- */

static _Noreturn void refuse(const char *what, const char *text) {
    fprintf(stderr, "\"%s\" is not %s\n", text, what);
    exit(USAGE_ERROR);
}

/* Reads a number from 1 to `most`, and moves *text past it. 0 if there is none. */
static int read_number(char **text, int most) {
    long value = strtol(*text, text, 10);
    return 1 <= value && value <= most ? (int)value : 0;
}

static int read_count(char *text) {
    char *rest = text;
    int count = read_number(&rest, INT_MAX);
    if (!count || *rest)
        refuse("a positive integer", text);
    return count;
}

static void read_sizes(settings *o, char *text) {
    char *rest = text;
    int low = read_number(&rest, BFLY_MAX_N), high = low, step = 1;
    for (int field = 0; field < 2 && *rest == ':'; field++) {
        rest++;
        *(field ? &step : &high) = read_number(&rest, BFLY_MAX_N);
    }
    if (!low || high < low || !step || *rest)
        refuse("an order from 1 to 8192, or a range LOW:HIGH:STEP of them", text);
    for (int n = low; n <= high; n += step) {
        if (o->size_count == MAX_SIZES)
            refuse("within the limit of 1024 sizes", text);
        o->sizes[o->size_count++] = n;
    }
}

static test_family read_family(const char *text) {
    for (test_family family = 0; family < TEST_FAMILIES; family++)
        if (strcmp(text, test_family_name(family)) == 0)
            return family;
    for (test_family family = 0; family < TEST_FAMILIES; family++)
        fprintf(stderr, "  %s\n", test_family_name(family));
    refuse("one of the matrix types above", text);
}

static routine read_routine(const char *text) {
    for (routine r = PRBT; r < ROUTINES_END; r++)
        if (strcmp(text, routine_name(r)) == 0)
            return r;
    for (routine r = PRBT; r < ROUTINES_END; r++)
        fprintf(stderr, "  %s\n", routine_name(r));
    refuse("one of the routines above", text);
}

static bool read_options(settings *o, int argc, char **argv) {
    static const struct option options[] = {
        {"batch", required_argument, NULL, 'b'}, {"nrhs", required_argument, NULL, 'r'},
        {"types", required_argument, NULL, 't'}, {"matrix", required_argument, NULL, 'm'},
        {"upper", no_argument, NULL, 'u'},       {0}};
    for (int option; (option = getopt_long(argc, argv, "n:", options, NULL)) != -1;) {
        if (option == 'n')
            read_sizes(o, optarg);
        else if (option == 'b')
            o->batch = read_count(optarg);
        else if (option == 'r')
            o->nrhs = read_count(optarg);
        else if (option == 'm')
            o->family = read_family(optarg);
        else if (option == 'u')
            o->uplo = MagmaUpper;
        else if (option == 't')
            o->types = optarg;
        else
            return false;
    }
    if (!*o->types || o->types[strspn(o->types, "sdcz")])
        refuse("a choice among the letters sdcz", o->types);
    if (o->size_count == 0)
        read_sizes(o, (char[]){"8:64:8"});
    return optind < argc;
}

int main(int argc, char **argv) {
    settings o = {
        .types = "sdcz", .batch = 300, .nrhs = 1, .family = TEST_FAMILIES, .uplo = MagmaLower};
    if (!read_options(&o, argc, argv)) {
        fprintf(stderr, usage, argv[0]);
        return USAGE_ERROR;
    }
    bool chosen[ROUTINES_END] = {false}, all = optind + 1 == argc, ok = true;
    for (int i = optind + 1; i < argc; i++)
        chosen[read_routine(argv[i])] = true;
    o.queue = test_open_queue(argv[optind]);
    for (routine r = PRBT; r < ROUTINES_END; r++)
        if (all || chosen[r])
            ok &= print_tables(&o, r);
    bfly_queue_destroy(o.queue);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
