// What the solver's kernels are given, the format of factors, and how a system passes from one
// kernel to the next.
#pragma once

#include "cuda/solver/butterfly.cuh"
#include "cuda/solver/memory.cuh"

namespace bfly::cuda {

// One matrix of a view.
template <class T, class Index = int64_t> struct Matrix {
    T *data;
    Index row, col;

    BFLY_DEVICE T &operator()(int i, int j) const { return data[i * row + j * col]; }
    BFLY_DEVICE Matrix transposed() const { return {data, col, row}; }
};

// The part of m whose first entry is m(i, j).
template <class M> BFLY_DEVICE M corner(M m, int i, int j) {
    return {&m(i, j), m.row, m.col};
}

template <class T> BFLY_DEVICE Matrix<T> matrix_of(const bfly_view &view, int64_t s) {
    T *data = static_cast<T *>(bfly_view_matrix(&view, s, sizeof(T)));
    __builtin_assume(__isGlobal(data));
    return {data, view.row, view.col};
}

// The factors of one system, padded with an identity block to order N:
//     (M_U R A C M_V^T)(rows.origin[i], cols.origin[j]) = (L U)(i, j),
// with R = diag(2^rows.exponent), C likewise, and butterflies only on the route BFLY_ROUTE_RBT.
struct FactorStatus {
    int route, outcome;
};
struct FactorSide {
    short *exponent, *origin;
};
template <class T> struct Factors {
    Matrix<T> lu; // as LAPACK leaves it
    FactorSide rows, cols;
    FactorStatus *status;

    BFLY_DEVICE Factors(void *memory, int order) {
        lu = {static_cast<T *>(memory), 1, order};
        short *shorts = reinterpret_cast<short *>(lu.data + order * order);
        rows = {shorts, shorts + order};
        cols = {shorts + 2 * order, shorts + 3 * order};
        status = reinterpret_cast<FactorStatus *>(shorts + 4 * order);
    }

    // Makes these the factors of A^T, whose upper triangle has the unit diagonal.
    BFLY_DEVICE void transpose() {
        const FactorSide side = rows;
        rows = cols;
        cols = side;
        lu = lu.transposed();
    }
};

inline size_t factor_size(bfly_type type, size_t order) {
    const size_t alignment = order < 64 ? 32 : 128; // a sector, or a cache line
    const size_t bytes =
        order * order * bfly_scalar_size(type) + 4 * order * sizeof(short) + sizeof(FactorStatus);
    return ceil_div(bytes, alignment) * alignment;
}

// Whether a system with this outcome has neither factors nor an answer.
BFLY_DEVICE bool is_hopeless(int outcome) {
    return outcome == BFLY_SINGULAR || outcome == BFLY_NOT_FINITE;
}

// common/rule.h, in the form that kernels compare with.
struct Limits {
    float first_error, refined_error, stored_error;
    float fast_suspicion, final_suspicion; // times ||p|| / eps
    float growth;

    BFLY_DEVICE float error(int refinements) const {
        return refinements == 0 ? first_error : refined_error;
    }
};

// A kernel stores only columns that pass its tests. If some are left, it leaves info negative,
// naming the first of them, and the next kernel in the stream resumes there. So X may be B, and
// the host never needs to know whether anything fell back. An outcome, once written, is final: the
// host may be watching info in pinned memory.
BFLY_DEVICE int pending_from(int column) {
    return -1 - column;
}

// Whether an attempt may hand a system on, or must give it its outcome.
enum class Attempt { unpivoted, pivoted, last };

// How far one system has come.
struct Progress {
    int column = 0; // the first that is not stored
    float error = 0;
    int refinements = 0;
};

// What a family of kernels pads a system to, and the random values and limits at that order.
struct Tables {
    int order, unit; // the order with padding, and the butterflies' unit
    Limits limits;
    const void *phases, *probe, *trial;
};

struct Problem : Tables {
    bfly_job job;
    int n;
    int max_refinements;
    bool check;
    bool factoring;    // solve for the trial vector, store no answer, and keep the factors
    bool only_pending; // take only the systems that an earlier kernel left
    int route;         // of the factors that this kernel makes
    int window;        // consecutive systems that a block takes at a time
    size_t factor_size;
    char *scratch, *spare_factors; // one share of each per block, for the block kernels

    template <class T> BFLY_DEVICE Butterfly<T> butterfly(bool columns) const {
        const auto *all = static_cast<const complex<real_t<T>> *>(phases);
        return {all + (columns ? butterfly_levels * order : 0), order, unit};
    }

    template <class T> BFLY_DEVICE Factors<T> factors(int64_t k) const {
        return {static_cast<char *>(job.factors) + (job.shared_factors ? 0 : k * factor_size),
                order};
    }

    // Entry (i, j) of the right-hand sides of system s, or of the identity.
    template <class T> BFLY_DEVICE T rhs(int64_t s, int i, int j) const {
        if (!bfly_view_present(&job.b))
            return T(i == j ? 1 : 0);
        return conj_if(job.conjugate, matrix_of<T>(job.b, s)(i, j));
    }

    // Whether stored factors can give an answer: a checked one needs factors that were probed.
    BFLY_DEVICE bool can_use(FactorStatus status) const {
        return check ? status.outcome <= BFLY_ILL_CONDITIONED : !is_hopeless(status.outcome);
    }

    // Whether the largest pivot is so far past ||A|| that partial pivoting proves nothing.
    template <class Real> BFLY_DEVICE bool has_grown(Real pivot, Real size) const {
        return !(pivot <= limits.growth * size);
    }

    // The outcome that good columns will have, or -1 if the factors are not to be trusted, from
    // ||A||, the largest pivot and the norm of the probe's solution. Factors that have grown are
    // not stored, since a later solve may be unable to refine.
    template <class Real>
    BFLY_DEVICE int judge_probe(Attempt attempt, Real size, Real pivot, Real solution) const {
        const Real suspicion = ::fmax(size, pivot) * solution;
        if (attempt == Attempt::unpivoted)
            return suspicion <= limits.fast_suspicion ? BFLY_SOLVED : -1;
        const bool sound = suspicion <= limits.final_suspicion;
        const bool grown = has_grown(pivot, size);
        if (attempt == Attempt::pivoted &&
            (!is_finite(suspicion) || (grown && (factoring || !sound))))
            return -1;
        return sound ? BFLY_SOLVED : BFLY_ILL_CONDITIONED;
    }

    // Whether factors that give this error are too rough to store for solves that cannot refine.
    BFLY_DEVICE bool too_rough(float error) const {
        return factoring && !(error <= limits.stored_error);
    }

    BFLY_DEVICE Progress resume(int64_t s) const {
        Progress progress;
        if (only_pending)
            progress.column = pending_from(job.info[s]);
        if (job.details && progress.column > 0) {
            progress.error = job.details[s].backward_error;
            progress.refinements = job.details[s].refinements;
        }
        return progress;
    }

    // One thread reports for its system: `outcome`, or where to resume if columns are left.
    BFLY_DEVICE void report(int64_t s, const Progress &progress, int outcome, int by_route) const {
        job.info[s] = progress.column < job.nrhs ? pending_from(progress.column) : outcome;
        if (job.details)
            job.details[s] = {check && !is_hopeless(outcome) ? progress.error : NAN,
                              static_cast<int16_t>(by_route),
                              static_cast<int16_t>(progress.refinements)};
    }

    // Ends system s with a hopeless outcome, which it returns. `threads` threads, of which this is
    // number `thread`, set X to NaN.
    template <class T>
    BFLY_DEVICE int give_up(int64_t s, int outcome, Progress &progress, int thread,
                            int threads) const {
        for (int j = 0; j < job.nrhs && !factoring; j++)
            for (int i = thread; i < n; i += threads)
                matrix_of<T>(job.x, s)(i, j) = not_a_number<T>();
        progress.column = job.nrhs;
        return outcome;
    }
};

constexpr int max_window = 32 * warp_size; // a bit of one word for each system that a thread scans

// The systems that a block takes from the window that starts at the job's `first`-th.
class Worklist {
  public:
    // Every thread of the block takes part.
    BFLY_DEVICE Worklist(const Problem &problem, int64_t first) : first_(first) {
        __shared__ unsigned short offsets[max_window];
        __shared__ int found;
        size_ =
            static_cast<int>(min(static_cast<int64_t>(problem.window), problem.job.count - first));
        if (!problem.only_pending)
            return;
        unsigned pending = scan(problem.job);
        if (!block_any(pending != 0)) {
            size_ = 0;
            return;
        }
        if (threadIdx.x == 0)
            found = 0;
        __syncthreads();
        for (int at = threadIdx.x; at < size_; at += blockDim.x, pending >>= 1)
            if (pending & 1)
                offsets[atomicAdd(&found, 1)] = static_cast<unsigned short>(at);
        __syncthreads();
        size_ = found;
        offsets_ = offsets;
    }

    BFLY_DEVICE int size() const { return size_; }
    BFLY_DEVICE int64_t operator[](int at) const { return first_ + (offsets_ ? offsets_[at] : at); }

  private:
    // Bit r says whether the system at threadIdx.x + r blockDim.x is pending. No branch stands
    // between the loads of a batch, so that they wait for memory together.
    BFLY_DEVICE unsigned scan(const bfly_job &job) const {
        constexpr int batch = 8;
        unsigned pending = 0;
#pragma unroll 1
        for (int r = 0; r * blockDim.x < size_; r += batch) {
            int64_t system[batch];
#pragma unroll
            for (int k = 0; k < batch; k++)
                system[k] = bfly_job_system(
                    &job, first_ + min(threadIdx.x + (r + k) * blockDim.x, size_ - 1));
#pragma unroll
            for (int k = 0; k < batch; k++)
                pending |= (job.info[system[k]] < 0 ? 1U : 0U) << (r + k);
        }
        return pending;
    }

    int64_t first_;
    int size_;
    const unsigned short *offsets_ = nullptr;
};

// Calls visit(list) for each of the block's windows.
template <class Visit> BFLY_DEVICE void for_each_window(const Problem &problem, Visit visit) {
    const int64_t stride = static_cast<int64_t>(gridDim.x) * problem.window;
    for (int64_t first = static_cast<int64_t>(blockIdx.x) * problem.window;
         first < problem.job.count; first += stride)
        visit(Worklist(problem, first));
}

// Calls visit(k, s) for each of the block's systems, with the block in sync.
template <class Visit> BFLY_DEVICE void for_each_system(const Problem &problem, Visit visit) {
    for_each_window(problem, [&](const Worklist &list) {
        for (int at = 0; at < list.size(); at++) {
            visit(list[at], bfly_job_system(&problem.job, list[at]));
            __syncthreads();
        }
    });
}

// The arguments of the raw LU kernels, as backend.h describes them.
struct RawProblem {
    int m, n, nrhs;
    bfly_op op;
    bfly_view lu, pivots, b, x;
    int *info;
    int64_t count;
};

// The row that step k of getrf chose, kept within the matrix whatever the caller's array holds.
BFLY_DEVICE int pivot_row(const int *pivots, int k, int n) {
    return min(max(pivots[k], 1), n) - 1;
}

// The position, from 1, of the first zero among lu's first `steps` pivots, or 0.
template <class Lu> BFLY_DEVICE int first_zero_pivot(Lu lu, int steps) {
    int info = 0;
    for (int k = steps - 1; k >= 0; k--)
        info = is_zero(lu(k, k)) ? k + 1 : info;
    return info;
}

} // namespace bfly::cuda
