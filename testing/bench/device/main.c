/* bfly_bench_device: times kernels on <bfly/device.cuh>, and checks what it times. */
#include <cublas_v2.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "../peer.h"
#include "kernels.h"

enum { SUBCARRIERS = 1 << 16, COMPARED = 64, MOST_EPS_APART = 100 };

typedef struct {
    kernel_start *start;
    cudaStream_t stream;
    const void *A, *B;
    void *X;
    int *info;
    int count;
} kernel_call;

static void launch(const void *argument) {
    const kernel_call *c = argument;
    const cudaError_t error = c->start(c->stream, c->A, c->B, c->X, c->info, c->count);
    if (error != cudaSuccess)
        die("CUDA: %s", cudaGetErrorString(error));
}

static int count_or(const bench *b, int64_t usual) {
    return b->options->count ? b->options->count : (int)fmax((double)usual / b->options->shrink, 1);
}

static row time_plain(bench *b, bfly_type type, const device_kernel *kernel) {
    const int64_t fitting = b->platform->batch_elements / kernel->n / kernel->n;
    const int64_t most = b->platform->batch_systems;
    const int family = b->options->family;
    const trial t = {.suite = "in-kernel",
                     .type = type,
                     .n = kernel->n,
                     .nrhs = 1,
                     .count = count_or(b, fitting < most ? fitting : most),
                     .family = family == SUITES_FAMILY ? TEST_GAUSSIAN : (test_family)family};
    problem p = create_problem(b, &t, JOB_SOLVE);
    row r = problem_row(b, &p, "solve");
    const kernel_call call = {kernel->start, bfly_queue_stream(b->queue),
                              p.A,           p.B,
                              p.X,           reserve(b, SLOT_INFO, t.count * sizeof(int)),
                              t.count};
    r.bytes = (double)(p.a_bytes + 2 * p.x_bytes);
    r.ns = median_ns(b, b->options->repeats, NULL, launch, &call) / t.count;
    judge(b, &p, p.X, call.info, BFLY_SOLVED, &r);
    measure_peer(b, &p, PEER_SOLVE, &r);
    destroy_problem(&p);
    return r;
}

/* ---- The equaliser, beside cuBLAS's products around the library's solve ---------------------- */

typedef struct {
    kernel_call fused;
    int users;
    cublasHandle_t cublas;
    bfly_plan *plan;
    cuComplex *product; /* H^H [H Y] */
    bool by_3m;         /* with three real products, not four */
    bool joined;        /* as if each Y followed its H, so that one product will do */
} separate_call;

static void multiply(const separate_call *c, const void *right, int columns, cuComplex *to) {
    const cuComplex one = {1, 0}, zero = {0, 0};
    const long long width = c->users + SYMBOLS;
    const cublasStatus_t status =
        (c->by_3m ? cublasCgemm3mStridedBatched : cublasCgemmStridedBatched)(
            c->cublas, CUBLAS_OP_C, CUBLAS_OP_N, c->users, columns, ANTENNAS, &one, c->fused.A,
            ANTENNAS, ANTENNAS * (c->joined ? width : c->users), right, ANTENNAS,
            (long long)ANTENNAS * columns, &zero, to, c->users, c->users * width, c->fused.count);
    if (status != CUBLAS_STATUS_SUCCESS)
        die("cuBLAS: %s", cublasGetStatusString(status));
}

static void equalise_separately(const void *argument) {
    const separate_call *c = argument;
    const int64_t n = c->users, stride = n * (n + SYMBOLS);
    multiply(c, c->fused.A, c->users + (c->joined ? SYMBOLS : 0), c->product);
    if (!c->joined)
        multiply(c, c->fused.B, SYMBOLS, c->product + n * n);
    require(bfly_solve(c->plan, BFLY_NO_TRANS, bfly_strided(c->product, 0, stride),
                       bfly_strided(c->product + n * n, 0, stride),
                       bfly_strided(c->fused.X, 0, n * SYMBOLS), c->fused.info, NULL,
                       c->fused.count, NULL));
}

/* Times each way, and leaves the answers of the one that has the fused kernel's data. */
static void time_separately(bench *b, separate_call call, row *r) {
    bfly_options definite = BFLY_OPTIONS_INIT;
    definite.structure = BFLY_POSITIVE_DEFINITE;
    require(
        bfly_plan_create(&call.plan, b->queue, BFLY_C, call.users, SYMBOLS, r->count, &definite));
    if (cublasCreate(&call.cublas) || cublasSetStream(call.cublas, call.fused.stream))
        die("cannot start cuBLAS");
    r->peer = "cuBLAS gemm+bfly";
    for (int way = 3; way >= 0; way--) {
        call.by_3m = way % 2;
        call.joined = way / 2;
        r->peer_ns = fmin(r->peer_ns,
                          median_ns(b, b->options->peer_repeats, NULL, equalise_separately, &call) /
                              call.fused.count);
    }
    cublasDestroy(call.cublas);
    bfly_plan_destroy(call.plan);
}

static row time_equaliser(bench *b, const device_kernel *kernel) {
    const int64_t n = kernel->n, width = n + SYMBOLS, count = count_or(b, SUBCARRIERS);
    const int64_t compared = (count < COMPARED ? count : COMPARED) * n * SYMBOLS;
    const cuComplex *H = reserve_gaussian(b, SLOT_GAUSSIAN_A, BFLY_C, count * ANTENNAS * width, 1);
    const separate_call call = {.fused = {kernel->start, bfly_queue_stream(b->queue), H,
                                          H + count * ANTENNAS * n,
                                          reserve(b, SLOT_X, count * n * SYMBOLS * sizeof *H),
                                          reserve(b, SLOT_INFO, count * sizeof(int)), (int)count},
                                .users = kernel->n,
                                .product = reserve(b, SLOT_SPARE, count * n * width * sizeof *H)};
    row r = blank_row("in-kernel", "equaliser", 'c', count, 0);
    r.n = kernel->n;
    r.nrhs = SYMBOLS;
    r.bytes = (double)((ANTENNAS * width + n * SYMBOLS) * sizeof *H);
    r.ns = median_ns(b, b->options->repeats, NULL, launch, &call.fused) / (double)count;
    int *info = fetch(b, call.fused.info, count * sizeof *info);
    r.flagged = 0;
    for (int k = 0; k < count; k++)
        r.flagged += info[k] != BFLY_SOLVED;
    free(info);
    if (b->options->peer_repeats == 0)
        return r;
    void *fused = fetch(b, call.fused.X, compared * sizeof *H);
    time_separately(b, call, &r);
    void *separate = fetch(b, call.fused.X, compared * sizeof *H);
    if (!(test_distance(BFLY_C, compared, fused, separate) <= MOST_EPS_APART * test_eps(BFLY_C))) {
        fprintf(stderr, "bfly_bench: WRONG ANSWER: the equalisers differ for %d users\n", r.n);
        b->failed = true;
    }
    free(separate);
    free(fused);
    return r;
}

static bool is_wanted(const options *o, bfly_type type, int n) {
    bool listed = o->sizes.length == 0;
    for (int i = 0; i < o->sizes.length; i++)
        listed |= o->sizes.items[i] == n;
    return listed && (!o->types || strchr(o->types, test_letter(type)));
}

int main(int argc, char **argv) {
    static const device_kernel *const PLAIN[] = {PLAIN_S, PLAIN_D, PLAIN_C, PLAIN_Z};
    options o;
    parse_options(&o, argc, argv);
    if (o.help || *o.suites || strcmp(o.device, "cpu") == 0) {
        puts("usage: bfly_bench_device [gpu] [OPTION]...\n"
             "Times a plain kernel on <bfly/device.cuh> at a few orders, and the fused equaliser.\n"
             "It takes these options of bfly_bench: -t -n -f -c -s -u -R -p -o");
        return o.help ? EXIT_SUCCESS : EXIT_FAILURE;
    }
    o.device = "gpu";
    bench b;
    open_bench(&b, &o);
    for (bfly_type type = BFLY_S; type <= BFLY_Z; type++)
        for (const device_kernel *kernel = PLAIN[type]; kernel->n; kernel++)
            if (is_wanted(&o, type, kernel->n)) {
                const row r = time_plain(&b, type, kernel);
                print_row(&b.report, &r);
            }
    for (const device_kernel *kernel = EQUALISERS; kernel->n; kernel++)
        if (is_wanted(&o, BFLY_C, kernel->n)) {
            const row r = time_equaliser(&b, kernel);
            print_row(&b.report, &r);
        }
    close_bench(&b);
    return b.failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
