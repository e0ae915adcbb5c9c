/* bfly within a CUDA program: the caller's stream, graphs, managed memory and errors. */
#include "cuda_check.h"
#include "refusal.h"
#include "suite.h"

typedef struct {
    cudaStream_t stream;
    bfly_queue *queue;
} own_stream;

static own_stream open_stream(void) {
    own_stream own = {NULL, NULL};
    REQUIRE_CUDA(cudaStreamCreateWithFlags(&own.stream, cudaStreamNonBlocking));
    REQUIRE(bfly_queue_create_on_stream(&own.queue, 0, own.stream));
    CHECK(bfly_queue_stream(own.queue) == own.stream, "the queue has another stream");
    return own;
}

/* The stream must outlive the queue. */
static void close_stream(own_stream own) {
    bfly_queue_destroy(own.queue);
    REQUIRE_CUDA(cudaStreamSynchronize(own.stream));
    REQUIRE_CUDA(cudaStreamDestroy(own.stream));
}

/* In global mode any allocation or wait breaks the capture; an allocation on the stream would show
 * as a node. */
static cudaGraphExec_t capture(const trial *t, cudaStream_t stream, size_t *node_count) {
    cudaGraph_t graph = NULL;
    cudaGraphExec_t runnable = NULL;
    size_t count = 0;
    REQUIRE_CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    REQUIRE(trial_launch(t));
    REQUIRE_CUDA(cudaStreamEndCapture(stream, &graph));
    REQUIRE_CUDA(cudaGraphGetNodes(graph, NULL, &count));
    cudaGraphNode_t *nodes = test_malloc(count * sizeof(cudaGraphNode_t));
    REQUIRE_CUDA(cudaGraphGetNodes(graph, nodes, &count));
    for (size_t i = 0; i < count; i++) {
        enum cudaGraphNodeType kind = cudaGraphNodeTypeEmpty;
        REQUIRE_CUDA(cudaGraphNodeGetType(nodes[i], &kind));
        CHECK(kind != cudaGraphNodeTypeMemAlloc && kind != cudaGraphNodeTypeHost,
              "the graph has a node of type %d", (int)kind);
    }
    free(nodes);
    *node_count = count;
    REQUIRE_CUDA(cudaGraphInstantiate(&runnable, graph, 0));
    REQUIRE_CUDA(cudaGraphDestroy(graph));
    return runnable;
}

/* A plan's very first run is captured. It is replayed on good systems, then on every family.
 * Returns the number of nodes in its graph. */
static size_t check_replays(trial *t) {
    size_t nodes = 0;
    own_stream own = open_stream();
    t->queue = own.queue;
    trial_stage(t);
    cudaGraphExec_t graph = capture(t, own.stream, &nodes);
    CHECK(test_unchanged(&t->staged.info), "work ran outside the graph");
    for (int replay = 0; replay < 2; replay++) {
        for (int k = 0; k < t->count; k++)
            trial_draw(t, k, replay ? EVERY_FAMILY : TEST_DOMINANT, replay);
        trial_load(t);
        REQUIRE_CUDA(cudaGraphLaunch(graph, own.stream));
        trial_collect(t);
        trial_judge(t);
    }
    REQUIRE_CUDA(cudaGraphExecDestroy(graph));
    trial_release(t);
    close_stream(own);
    return nodes;
}

static void graphs(bfly_type type) {
    for (int n = next_sample_size(0); n; n = next_sample_size(n)) {
        for (trial_call call = CALL_SOLVE; call <= (n < 64 ? CALL_INVERT : CALL_FACTORED); call++) {
            trial t =
                trial_create(type, TEST_IDENTITY, n, call == CALL_INVERT ? n : 2, TEST_FAMILIES);
            t.call = call;
            t.options.method = (n + call) % METHODS;
            check_replays(&t);
            trial_destroy(&t);
        }
    }
}

static void two_launches(bfly_type type) {
    enum { LARGEST_N = 32, COUNT = 100 };
    for (int n = next_sample_size(0); n && n <= LARGEST_N; n = next_sample_size(n))
        for (int method = 0; method < METHODS; method++) {
            trial t = trial_create(type, TEST_IDENTITY, n, 1, COUNT);
            t.options.method = method;
            const size_t nodes = check_replays(&t);
            CHECK(nodes <= 2, "n=%d, method %d: %zu launches", n, method, nodes);
            trial_destroy(&t);
        }
}

static void graph_of_mixed_sizes(void) {
    static const int sizes[] = {3, 140, 0, 20, 3, 70, 20, 1, 140};
    trial t = trial_create(BFLY_Z, TEST_IDENTITY, 140, 2, TEST_LENGTH(sizes));
    t.options.sizes = sizes;
    check_replays(&t);
    trial_destroy(&t);
}

/* A queue's own stream is ordered with the default stream, so a plain cudaMemcpy waits for it. */
static void default_stream(void) {
    trial t = trial_create(BFLY_Z, TEST_GAUSSIAN, 64, 1, test.quick ? 3 : 500);
    const test_buffer *x = &t.staged.x.elements;
    trial_stage(&t);
    REQUIRE(trial_launch(&t));
    REQUIRE_CUDA(cudaMemcpy(t.X, x->data, x->bytes, cudaMemcpyDeviceToHost));
    double eta = test_worst_error(t.type, t.op, t.n, t.nrhs, t.A, t.B, t.X, t.count);
    CHECK(eta <= test_error_bound(t.type, t.n), "eta is %g", eta);
    trial_release(&t);
    REQUIRE(bfly_queue_create_on_stream(&t.queue, 0, NULL));
    trial_check(&t);
    bfly_queue_destroy(t.queue);
    trial_destroy(&t);
}

/* Queues a run behind slow work that spoils A and then restores it, and collects its results. */
static void run_behind_writes(trial *t, cudaStream_t stream) {
    enum { SPOILINGS = 50 };
    const test_buffer *a = &t->staged.a.elements;
    test_buffer sound = test_buffer_create(t->queue, a->host, a->bytes);
    for (int i = 0; i < SPOILINGS; i++)
        REQUIRE_CUDA(cudaMemsetAsync(a->data, TEST_GARBAGE, a->bytes, stream));
    REQUIRE_CUDA(cudaMemcpyAsync(a->data, sound.data, a->bytes, cudaMemcpyDefault, stream));
    REQUIRE(trial_launch(t));
    trial_collect(t);
    test_buffer_destroy(&sound);
}

/* Many large systems are shared with a second stream, which must keep in order with the caller's.
 * A graph does without it, and gives the same bits. The first `singular` systems leave their route
 * at once, which lets the caller's stream run ahead of the other. */
static void check_second_stream(trial_call call, int n, int nrhs, int64_t count, int64_t singular) {
    own_stream own = open_stream();
    trial both[2], *direct = both, *replayed = both + 1;
    for (trial *t = both; t <= replayed; t++) {
        *t = trial_create(BFLY_C, TEST_DOMINANT, n, nrhs, count);
        for (int64_t k = 0; k < singular; k++)
            trial_draw(t, k, TEST_ZERO_COLUMN, 0);
        t->options.method = BFLY_METHOD_NOPIV;
        t->queue = own.queue;
        t->call = call;
        trial_stage(t);
    }
    run_behind_writes(direct, own.stream);
    trial_judge(direct);
    for (int64_t k = singular; k < count; k++)
        CHECK(direct->details[k].route == BFLY_ROUTE_NOPIV, "system %d fell back", (int)k);
    size_t nodes = 0;
    cudaGraphExec_t graph = capture(replayed, own.stream, &nodes);
    REQUIRE_CUDA(cudaGraphLaunch(graph, own.stream));
    trial_collect(replayed);
    REQUIRE_CUDA(cudaGraphExecDestroy(graph));
    for (int64_t k = 0; k < count; k++)
        judge_same_bits(direct, k, replayed, k);
    for (trial *t = both; t <= replayed; t++) {
        trial_release(t);
        trial_destroy(t);
    }
    close_stream(own);
}

static void second_stream(void) {
    enum { N = 193, COLUMNS = 48, ONE_ROUND = 151, TWO_ROUNDS = 1601 }; /* on an H100 */
    if (!test_wants(N))
        return;
    check_second_stream(CALL_SOLVE, N, 1, test.quick ? ONE_ROUND : TWO_ROUNDS, 1);
    check_second_stream(CALL_SOLVE, N, COLUMNS, ONE_ROUND, ONE_ROUND / 2);
    check_second_stream(CALL_FACTORED, N, 1, ONE_ROUND, 1);
}

/* On an H100, half of the first batch is few enough for narrow sections, and half of the second for
 * crews. The whole of either is not. */
static void halves_that_are_few(void) {
    if (test.quick || !test_wants(531)) {
        test_skip("too large for this run");
        return;
    }
    check_second_stream(CALL_SOLVE, 400, 1, 121, 1);
    check_second_stream(CALL_SOLVE, 531, 4, 67, 1);
}

static void managed_memory(void) {
    trial t = trial_create(BFLY_C, TEST_GAUSSIAN, 9, 1, batch_count(9));
    test_buffer *a = &t.staged.a.elements;
    void *managed = NULL;
    trial_stage(&t);
    REQUIRE_CUDA(cudaMallocManaged(&managed, a->bytes, cudaMemAttachGlobal));
    t.staged.a.batch.data = memcpy(managed, t.A, a->bytes);
    REQUIRE(trial_launch(&t));
    trial_collect(&t);
    trial_judge(&t);
    REQUIRE_CUDA(cudaFree(managed));
    trial_release(&t);
    trial_destroy(&t);
}

/* With two devices or more, the caller's is another than the queue's. */
static void current_device(void) {
    int mine = bfly_device_count() - 1, now = -1;
    trial t = trial_create(BFLY_D, TEST_GAUSSIAN, 131, 1, 2);
    REQUIRE_CUDA(cudaSetDevice(mine));
    trial_check(&t);
    REQUIRE(test_gesv_batched(t.queue, t.type, t.n, t.nrhs, t.A, t.B, t.X, NULL, t.count));
    REQUIRE_CUDA(cudaGetDevice(&now));
    CHECK(now == mine, "the current device changed from %d to %d", mine, now);
    REQUIRE_CUDA(cudaSetDevice(0));
    trial_destroy(&t);
}

/* Waiting for a stream that is being captured is an error to CUDA, and so is every launch after
 * that until the capture ends. Unlike a fault in a kernel, it leaves the device usable. */
static void cuda_error(void) {
    if (test.quick) {
        test_skip("a sanitizer reports every CUDA error");
        return;
    }
    own_stream own = open_stream();
    cudaGraph_t graph = NULL;
    trial t = trial_create(BFLY_C, TEST_GAUSSIAN, 8, 1, 3);
    t.queue = own.queue;
    trial_stage(&t);
    REQUIRE_CUDA(cudaStreamBeginCapture(own.stream, cudaStreamCaptureModeGlobal));
    REFUSED(bfly_queue_sync(own.queue), BFLY_ERROR_DEVICE,
            cudaGetErrorString(cudaErrorStreamCaptureUnsupported));
    REFUSED(trial_launch(&t), BFLY_ERROR_DEVICE,
            cudaGetErrorString(cudaErrorStreamCaptureInvalidated));
    CHECK(cudaStreamEndCapture(own.stream, &graph) != cudaSuccess, "the capture survived");
    cudaGetLastError();
    REQUIRE(trial_launch(&t));
    trial_collect(&t);
    trial_judge(&t);
    trial_release(&t);
    trial_destroy(&t);
    close_stream(own);
}

int main(int argc, char **argv) {
    static const test_case cases[] = {
        {"graphs", .per_type = graphs},
        {"two_launches", .per_type = two_launches},
        {"graph_of_mixed_sizes", .once = graph_of_mixed_sizes},
        {"default_stream", .once = default_stream},
        {"second_stream", .once = second_stream},
        {"halves_that_are_few", .once = halves_that_are_few},
        {"managed_memory", .once = managed_memory},
        {"current_device", .once = current_device},
        {"cuda_error", .once = cuda_error},
    };
    return test_main(argc, argv, cases, TEST_LENGTH(cases));
}
