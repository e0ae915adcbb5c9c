// LU without pivoting for matrices too large for a tile: by the kernels of global/crout.cuh, or
// with its products on cuBLAS.
#include "cuda/solver/blocked_lu.cuh"

#include <cublas_v2.h>
#include <dlfcn.h>

#include <cstdio>
#include <mutex>

#include "cuda/device/problem.cuh"
#include "cuda/solver/card.cuh"

namespace bfly::cuda {
namespace {

constexpr int wide_panel = 128; // the columns after which cuBLAS updates all the rest
constexpr size_t cublas_workspace = 4 << 20;

// cuBLAS is loaded only when it is needed, and stays. All plans on a device share one handle,
// under the lock, each with its own stream and workspace.
struct Cublas {
    using Gemm = cublasStatus_t (*)(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int,
                                    int, const void *, const void *, int, long long, const void *,
                                    int, long long, const void *, void *, int, long long, int);
    std::mutex lock;
    void *library;
    decltype(&cublasCreate_v2) create;
    decltype(&cublasSetStream_v2) set_stream;
    decltype(&cublasSetWorkspace_v2) set_workspace;
    decltype(&cublasSetMathMode) set_math_mode;
    decltype(&cublasGetStatusString) status_string;
    Gemm gemm[4]; // by bfly_type
    cublasHandle_t handles[max_devices];
} cublas;

template <class Function> bool find(void *library, const char *name, Function &function) {
    return (function = reinterpret_cast<Function>(dlsym(library, name))) != nullptr;
}

bfly_status load_cublas() {
    char name[32];
    snprintf(name, sizeof name, "libcublas.so.%d", CUBLAS_VER_MAJOR);
    void *library = dlopen(name, RTLD_NOW | RTLD_LOCAL);
    if (!library || !find(library, "cublasCreate_v2", cublas.create) ||
        !find(library, "cublasSetStream_v2", cublas.set_stream) ||
        !find(library, "cublasSetWorkspace_v2", cublas.set_workspace) ||
        !find(library, "cublasSetMathMode", cublas.set_math_mode) ||
        !find(library, "cublasGetStatusString", cublas.status_string) ||
        !find(library, "cublasSgemmStridedBatched", cublas.gemm[BFLY_S]) ||
        !find(library, "cublasDgemmStridedBatched", cublas.gemm[BFLY_D]) ||
        !find(library, "cublasCgemmStridedBatched", cublas.gemm[BFLY_C]) ||
        !find(library, "cublasZgemmStridedBatched", cublas.gemm[BFLY_Z]))
        return bfly_fail(BFLY_ERROR_NO_DEVICE, "systems this large need cuBLAS: %s", dlerror());
    cublas.library = library;
    return BFLY_SUCCESS;
}

bfly_status check_cublas(cublasStatus_t status, const char *doing) {
    if (status == CUBLAS_STATUS_SUCCESS)
        return BFLY_SUCCESS;
    return bfly_fail(status == CUBLAS_STATUS_ALLOC_FAILED ? BFLY_ERROR_MEMORY : BFLY_ERROR_DEVICE,
                     "cuBLAS failed while %s: %s", doing, cublas.status_string(status));
}

// A tile kernel factors each diagonal block, a panel kernel solves beside it, and cuBLAS forms the
// products: inside a wide panel just before each block needs them, and for the rest of the matrix
// once per wide panel.
struct CublasLu {
    bfly_context context;
    bfly_type type;
    int order;
    bfly_view a;
    int count;

    char *at(int i, int j) const {
        return static_cast<char *>(a.data) + (i + j * a.col) * bfly_scalar_size(type);
    }

    // The m x n block at (i, j) -= L(its rows, from:to) U(from:to, its columns).
    bfly_status update(int i, int j, int m, int n, int from, int to) const {
        static constexpr float single[] = {-1, 0, 1, 0};
        static constexpr double twice[] = {-1, 0, 1, 0};
        if (m <= 0 || n <= 0 || from == to)
            return BFLY_SUCCESS;
        const void *minus_one = bfly_is_double(type) ? static_cast<const void *>(twice) : single;
        const void *one = bfly_is_double(type) ? static_cast<const void *>(twice + 2) : single + 2;
        return check_cublas(cublas.gemm[type](cublas.handles[context.device], CUBLAS_OP_N,
                                              CUBLAS_OP_N, m, n, to - from, minus_one, at(i, from),
                                              order, a.stride, at(from, j), order, a.stride, one,
                                              at(i, j), order, a.stride, count),
                            "multiplying");
    }

    bfly_status factor_diagonal(int k) const {
        const int size = std::min(panel_order, order - k), rest = order - k - size;
        bfly_view corner = a;
        corner.data = at(k, k);
        BFLY_TRY(bfly_cuda_lu.getrf(context, type, size, size, corner, {}, nullptr, count));
        if (rest == 0)
            return BFLY_SUCCESS;
        const RawProblem panels = {order - k, order - k, 0,       BFLY_NO_TRANS, corner, {},
                                   {},        {},        nullptr, count,         false};
        return launch(context, {dim3(count, ceil_div(rest, panel_threads), 2), dim3(panel_threads)},
                      global_kernels(type).solve_panels, panels);
    }

    bfly_status run() const {
        for (int first = 0; first < order; first += wide_panel) {
            const int end = std::min(first + wide_panel, order);
            for (int k = first; k < end; k += panel_order) {
                const int size = std::min(panel_order, order - k);
                BFLY_TRY(update(k, k, order - k, size, first, k));
                BFLY_TRY(update(k, k + size, size, order - k - size, first, k));
                BFLY_TRY(factor_diagonal(k));
            }
            BFLY_TRY(update(end, end, order - end, order - end, first, end));
        }
        return BFLY_SUCCESS;
    }
};

bfly_status start_cublas(bfly_context context) {
    const std::lock_guard guard(cublas.lock);
    if (!cublas.library)
        BFLY_TRY(load_cublas());
    if (cublas.handles[context.device])
        return BFLY_SUCCESS;
    const OnDevice scope(context.device);
    cublasHandle_t handle = nullptr;
    BFLY_TRY(check_cublas(cublas.create(&handle), "starting"));
    cublas.handles[context.device] = handle;
    // Or environment variables could make it round its factors to TF32, or emulate them.
    return check_cublas(cublas.set_math_mode(handle, CUBLAS_PEDANTIC_MATH),
                        "setting its math mode");
}

bfly_status factor_on_cublas(const CublasLu &lu, void *workspace) {
    const bfly_context context = lu.context;
    const std::lock_guard guard(cublas.lock);
    const OnDevice scope(context.device);
    const cublasHandle_t handle = cublas.handles[context.device];
    // In this order, since setting the stream forgets the workspace.
    BFLY_TRY(check_cublas(cublas.set_stream(handle, stream_of(context)), "setting its stream"));
    BFLY_TRY(check_cublas(cublas.set_workspace(handle, workspace, cublas_workspace),
                          "setting its workspace"));
    return lu.run();
}

// Takes the steps up to column `end`.
bfly_status factor_section(bfly_context context, const GlobalKernels &kernels, CroutStep step,
                           int end, int count) {
    for (; step.first < end; step.first += leaf_order) {
        Launch shape = {dim3(1, count), dim3(leaf_threads), leaf_feed_bytes};
        BFLY_TRY(launch(context, shape, kernels.factor_leaf, step));
        shape.blocks.x = (step.leaves == Leaves::all ? 2 : 1) *
                         (ceil_div(step.order - step.first, leaf_order) - 1);
        if (shape.blocks.x > 0)
            BFLY_TRY(launch(context, shape, kernels.solve_leaves, step));
    }
    return BFLY_SUCCESS;
}

bfly_status factor_by_leaves(bfly_context context, bfly_type type, CroutStep step, int section,
                             int count) {
    const GlobalKernels &kernels = global_kernels(type);
    const size_t down = section * bfly_scalar_size(type);
    while (step.order >= 2 * section) {
        BFLY_TRY(factor_section(context, kernels, step, section, count));
        CroutStep after = step;
        after.first = section;
        const int side = ceil_div(step.order - section, leaf_order);
        BFLY_TRY(launch(context, {dim3(side * side, count), dim3(leaf_threads), leaf_feed_bytes},
                        kernels.update_leaves, after));
        step.lu = static_cast<char *>(step.lu) + down * (step.pitch + 1);
        step.columns = static_cast<char *>(step.columns) + down;
        step.order -= section;
    }
    return factor_section(context, kernels, step, step.order, count);
}

} // namespace

size_t BlockedLu::workspace_bytes(int64_t count) const {
    return on_cublas ? cublas_workspace : count * leaf_inverse_bytes;
}

bfly_status BlockedLu::start(bfly_context context) const {
    return on_cublas ? start_cublas(context) : BFLY_SUCCESS;
}

bfly_status BlockedLu::factor(bfly_context context, const Problem &problem, void *workspace) const {
    void *const lu = problem.job.factors;
    const auto stride = static_cast<int64_t>(problem.factor_size / bfly_scalar_size(type));
    const auto count = static_cast<int>(problem.job.count / problem.parts);
    if (on_cublas)
        return factor_on_cublas({context, type, order, {lu, nullptr, stride, 1, order}, count},
                                workspace);
    const int width = round_width(global_slots, problem.job.nrhs, problem.check) + problem.check;
    const bool few = int64_t{count} * order * order <= BFLY_NARROW_SECTION_ENTRIES;
    const int section = few ? BFLY_SECTION / 2 : BFLY_SECTION;
    return factor_by_leaves(context, type,
                            {lu, stride, workspace, problem.scratch, width, order, order, 0,
                             leaves_for(problem, origin())},
                            section, count);
}

} // namespace bfly::cuda
