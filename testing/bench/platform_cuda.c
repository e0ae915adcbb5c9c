/* A CUDA device: events, graphs, cudaMemcpyAsync, cuBLAS's pivoted batched routines, and a loop
 * over cuSOLVER's. */
#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <cusolverDn.h>

#include "bench.h"
#include "cusolverdx/peer.h"

enum { MATINV_MAX_N = 32, BATCHED_MAX_N = 1024, FEW_SYSTEMS = 16, MS_PER_SECOND = 1000 };

static struct {
    cudaStream_t stream;
    cudaEvent_t start, end;
    cublasHandle_t cublas;
    cusolverDnHandle_t cusolver; /* once it is needed */
    void *work;                  /* cuSOLVER's */
    size_t work_bytes;
} device;

static void require_cuda(cudaError_t error) {
    if (error != cudaSuccess)
        die("CUDA: %s", cudaGetErrorString(error));
}

static void require_cublas(cublasStatus_t status) {
    if (status != CUBLAS_STATUS_SUCCESS)
        die("cuBLAS: %s", cublasGetStatusString(status));
}

static void require_cusolver(cusolverStatus_t status) {
    if (status != CUSOLVER_STATUS_SUCCESS)
        die("cuSOLVER: status %d", (int)status);
}

static cusolverDnHandle_t cusolver(void) {
    if (!device.cusolver) {
        require_cusolver(cusolverDnCreate(&device.cusolver));
        require_cusolver(cusolverDnSetStream(device.cusolver, device.stream));
    }
    return device.cusolver;
}

static void open_cuda(bfly_queue *queue, const options *o) {
    if (o->cpu_time)
        die("--cpu-time is for the CPU: say bfly_bench cpu");
    device.stream = bfly_queue_stream(queue);
    require_cuda(cudaSetDevice(bfly_queue_device(queue)));
    require_cuda(cudaEventCreate(&device.start));
    require_cuda(cudaEventCreate(&device.end));
    require_cublas(cublasCreate(&device.cublas));
    require_cublas(cublasSetStream(device.cublas, device.stream));
}

static void close_cuda(void) {
    if (device.cusolver)
        require_cusolver(cusolverDnDestroy(device.cusolver));
    require_cuda(cudaFree(device.work));
    require_cublas(cublasDestroy(device.cublas));
    require_cuda(cudaEventDestroy(device.start));
    require_cuda(cudaEventDestroy(device.end));
}

/* The stream is idle at the first event, so the host's time to launch is counted too. */
static double time_cuda(action *run, const void *argument) {
    float ms = 0;
    require_cuda(cudaStreamSynchronize(device.stream));
    require_cuda(cudaEventRecord(device.start, device.stream));
    run(argument);
    require_cuda(cudaEventRecord(device.end, device.stream));
    require_cuda(cudaEventSynchronize(device.end));
    require_cuda(cudaEventElapsedTime(&ms, device.start, device.end));
    return (double)ms / MS_PER_SECOND;
}

static double count_graph_nodes(action *run, const void *argument) {
    cudaGraph_t graph = NULL;
    size_t nodes = 0;
    require_cuda(cudaStreamBeginCapture(device.stream, cudaStreamCaptureModeGlobal));
    run(argument);
    require_cuda(cudaStreamEndCapture(device.stream, &graph));
    require_cuda(cudaGraphGetNodes(graph, NULL, &nodes));
    require_cuda(cudaGraphDestroy(graph));
    return (double)nodes;
}

static void copy_cuda(void *to, const void *from, size_t bytes) {
    require_cuda(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, device.stream));
}

#define CALL_FOR_TYPE(type, name, ...)                                                             \
    ((type) == BFLY_S   ? cublasS##name(device.cublas, __VA_ARGS__)                                \
     : (type) == BFLY_D ? cublasD##name(device.cublas, __VA_ARGS__)                                \
     : (type) == BFLY_C ? cublasC##name(device.cublas, __VA_ARGS__)                                \
                        : cublasZ##name(device.cublas, __VA_ARGS__))

static void getrf(const void *arrays) {
    const peer_arrays *p = arrays;
    require_cublas(CALL_FOR_TYPE(p->type, getrfBatched, p->n, p->A_pointers, p->n, p->pivots,
                                 p->info, p->count));
}

static void getrs(const void *arrays) {
    const peer_arrays *p = arrays;
    const cublasOperation_t op = p->op == BFLY_TRANS ? CUBLAS_OP_T : CUBLAS_OP_N;
    int bad_argument = 0;
    require_cublas(CALL_FOR_TYPE(p->type, getrsBatched, op, p->n, p->nrhs, p->A_pointers, p->n,
                                 p->pivots, p->X_pointers, p->n, &bad_argument, p->count));
}

static void getrf_getrs(const void *arrays) {
    getrf(arrays);
    getrs(arrays);
}

static void copy_source(const peer_arrays *p) {
    copy_cuda(p->A, p->source, test_size(p->type) * (size_t)p->n * (size_t)p->n * (size_t)p->count);
}

static void copy_getrf(const void *arrays) {
    copy_source(arrays);
    getrf(arrays);
}

/* Every pointer leads to the one set of factors, but getrs wants pivots for each system. */
static void getrf_once(const void *arrays) {
    const peer_arrays *p = arrays;
    peer_arrays first = *p;
    first.count = 1;
    getrf(&first);
    const size_t pivot_bytes = (size_t)p->n * sizeof *p->pivots;
    repeat_pattern(&CUDA_PLATFORM, p->pivots, pivot_bytes, pivot_bytes * (size_t)p->count);
    getrs(arrays);
}

static void getrf_getri(const void *arrays) {
    const peer_arrays *p = arrays;
    getrf(arrays);
    require_cublas(CALL_FOR_TYPE(p->type, getriBatched, p->n, p->A_pointers, p->n, p->pivots,
                                 p->X_pointers, p->n, p->info, p->count));
}

static void matinv(const void *arrays) {
    const peer_arrays *p = arrays;
    require_cublas(CALL_FOR_TYPE(p->type, matinvBatched, p->n, p->A_pointers, p->n, p->X_pointers,
                                 p->n, p->info, p->count));
}

#define CUSOLVER_FOR_TYPE(type, name, ...)                                                         \
    ((type) == BFLY_S   ? cusolverDnS##name(cusolver(), __VA_ARGS__)                               \
     : (type) == BFLY_D ? cusolverDnD##name(cusolver(), __VA_ARGS__)                               \
     : (type) == BFLY_C ? cusolverDnC##name(cusolver(), __VA_ARGS__)                               \
                        : cusolverDnZ##name(cusolver(), __VA_ARGS__))

/* The workspace grows in the warm-up. */
static void each_getrf(const void *arrays) {
    const peer_arrays *p = arrays;
    int length = 0;
    require_cusolver(CUSOLVER_FOR_TYPE(p->type, getrf_bufferSize, p->n, p->n, p->A, p->n, &length));
    if (device.work_bytes < length * test_size(p->type)) {
        device.work_bytes = length * test_size(p->type);
        require_cuda(cudaFree(device.work));
        require_cuda(cudaMalloc(&device.work, device.work_bytes));
    }
    for (int64_t k = 0; k < p->count; k++)
        require_cusolver(CUSOLVER_FOR_TYPE(p->type, getrf, p->n, p->n,
                                           test_at(p->type, p->A, k * p->n * p->n), p->n,
                                           device.work, p->pivots + k * p->n, p->info + k));
}

static void each_getrs(const void *arrays) {
    const peer_arrays *p = arrays;
    const cublasOperation_t op = p->op == BFLY_TRANS ? CUBLAS_OP_T : CUBLAS_OP_N;
    for (int64_t k = 0; k < p->count; k++)
        require_cusolver(CUSOLVER_FOR_TYPE(
            p->type, getrs, op, p->n, p->nrhs, test_at(p->type, p->A, k * p->n * p->n), p->n,
            p->pivots + k * p->n, test_at(p->type, p->X, k * p->n * p->nrhs), p->n, p->info + k));
}

static void each_getrf_getrs(const void *arrays) {
    each_getrf(arrays);
    each_getrs(arrays);
}

static void copy_each_getrf(const void *arrays) {
    copy_source(arrays);
    each_getrf(arrays);
}

/* cuSOLVER's potrsBatched takes one column only. */
static void potrf_potrs(const void *arrays) {
    const peer_arrays *p = arrays;
    const cublasFillMode_t lower = CUBLAS_FILL_MODE_LOWER;
    require_cusolver(CUSOLVER_FOR_TYPE(p->type, potrfBatched, lower, p->n, p->A_pointers, p->n,
                                       p->info, p->count));
    if (p->nrhs == 1) {
        require_cusolver(CUSOLVER_FOR_TYPE(p->type, potrsBatched, lower, p->n, 1, p->A_pointers,
                                           p->n, p->X_pointers, p->n, p->info, p->count));
        return;
    }
    bfly_cdouble one;
    test_set(p->type, &one, 0, 1);
    for (int sweep = 0; sweep < 2; sweep++)
        require_cublas(CALL_FOR_TYPE(p->type, trsmBatched, CUBLAS_SIDE_LEFT, lower,
                                     sweep ? CUBLAS_OP_C : CUBLAS_OP_N, CUBLAS_DIAG_NON_UNIT, p->n,
                                     p->nrhs, (const void *)&one, p->A_pointers, p->n,
                                     p->X_pointers, p->n, p->count));
}

static bool suit_dx_gesv(const peer_arrays *p) {
    return cusolverdx_suits("gesv", p);
}

static bool suit_dx_posv(const peer_arrays *p) {
    return cusolverdx_suits("posv", p);
}

static void dx_solve(const void *arrays) {
    require_cuda(cusolverdx_run(arrays, device.stream));
}

/* A loop is not worth timing for many small systems, nor the batched routines for a few large. */
static bool are_few(const peer_arrays *p) {
    return p->count <= FEW_SYSTEMS || p->n > BATCHED_MAX_N;
}

static bool suit_batching(const peer_arrays *p) {
    return p->n <= BATCHED_MAX_N && (p->count > 1 || p->n < BATCHED_MAX_N);
}

static bool suit_matinv(const peer_arrays *p) {
    return p->n <= MATINV_MAX_N;
}

/* For an inverse X starts as the identity, as it does for PyTorch's call to cuSOLVER. */
static const peer_routine PEERS[] = {
    {"cuBLAS getrf+getrs", PEER_SOLVE, suit_batching, getrf_getrs, false},
    {"cuSOLVER getrf+getrs", PEER_SOLVE, are_few, each_getrf_getrs, false},
    {"cuBLAS getrf once+getrs", PEER_SOLVE_SHARED, NULL, getrf_once, false},
    {"cuSOLVER potrf+potrs", PEER_SOLVE_DEFINITE, NULL, potrf_potrs, false},
    {"cuBLAS getrf+getri", PEER_INVERT, suit_batching, getrf_getri, false},
    {"cuBLAS getrf+getrs", PEER_INVERT, suit_batching, getrf_getrs, false},
    {"cuBLAS matinv", PEER_INVERT, suit_matinv, matinv, false},
    {"cuSOLVER getrf+getrs", PEER_INVERT, are_few, each_getrf_getrs, false},
    {"cuBLAS copy+getrf", PEER_FACTOR, suit_batching, copy_getrf, false},
    {"cuSOLVER copy+getrf", PEER_FACTOR, are_few, copy_each_getrf, false},
    {"cuBLAS getrs", PEER_SOLVE_FACTORED, suit_batching, getrs, false},
    {"cuSOLVER getrs", PEER_SOLVE_FACTORED, are_few, each_getrs, false},
    {"cuSolverDx gesv", PEER_SOLVE, suit_dx_gesv, dx_solve, false},
    {"cuSolverDx posv", PEER_SOLVE_DEFINITE, suit_dx_posv, dx_solve, false},
    {0}};

const platform CUDA_PLATFORM = {.batch_systems = 1 << 21,
                                .batch_elements = 1 << 26,
                                .peers_need_pointers = true,
                                .peers = PEERS,
                                .open = open_cuda,
                                .close = close_cuda,
                                .time = time_cuda,
                                .count_launches = count_graph_nodes,
                                .copy = copy_cuda};
