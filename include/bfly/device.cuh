// bfly's checked solver, for use inside your own kernels. It needs C++17 and compute
// capability 7.5, but no libbfly and nothing from the host. docs/device.md is the guide.
//
//     using Solver = bfly::device::solver<float, 16>;
//     __shared__ Solver::workspace work[systems_in_block];
//     auto factors = Solver::factor(bfly::device::column_major(a, 16), work[own]);
//     int outcome = factors.solve(b, x);
//
// This file is the whole interface. All else under bfly/device/ may change in any release.
#pragma once

#include "bfly/device/solver/routes.cuh"

namespace bfly::device {

// A matrix is any object m that can be copied, and whose entries are m(i, j), counted from 0. A
// lambda will do. These two make one of an array, with `ld` elements from one line to the next.
template <class T, class Index> __device__ auto column_major(T *data, Index ld) {
    return detail::Matrix<T, Index>{data, 1, ld};
}
template <class T, class Index> __device__ auto row_major(T *data, Index ld) {
    return detail::Matrix<T, Index>{data, ld, 1};
}

// What a solve did: the fields of bfly_detail, and the estimate that bfly_run gives. Both errors
// are the largest among the columns, and NaN if there is no answer.
struct report {
    float error, backward_error;
    int route, refinements;
};

// Solves A X = B, under the promise of bfly.h.
//
//   T          float, double, bfly::complex<float> or bfly::complex<double>. Your entries may be of
//              any type that converts to it and back, such as cuComplex.
//   N          the order of A, from 1 to 64.
//   Structure  with BFLY_POSITIVE_DEFINITE, A is Hermitian, and only a(i, j) with i >= j is read.
//   Threads    the size of the group that solves one system, or 0 to take the fastest:
//                1           one thread, for N <= 8. A, B and X may then be in its registers
//                2, 4 .. 32  consecutive threads of a warp, from a multiple of that number on
//                64 .. 256   the first threads of a block, all others of which have left the kernel
//
// All threads of a group make each call, with the same arguments, and get the same result. A call
// begins and ends with a barrier of the group. Other threads may be anywhere, or gone.
template <class T, int N, bfly_structure Structure = BFLY_GENERAL, int Threads = 0> class solver {
    using Layout = detail::Layout<T, N, Structure, Threads>;

  public:
    // These two may change from release to release, if Threads is 0 and if it is not 1.
    static constexpr int threads = Layout::threads;
    static constexpr size_t shared_bytes = threads == 1 ? 0 : sizeof(typename Layout::Workspace);

    // Each group needs one, in shared memory, for as long as it uses its factors.
    using workspace = typename Layout::Workspace;

    template <class A> class factors {
        friend solver;
        detail::Routes<Layout, A> routes_;
        BFLY_DEVICE factors(const A &a, workspace *work, double tolerance)
            : routes_(a, work, tolerance) {}

      public:
        // Sets x[i] from b[i], and returns the outcome, such as BFLY_SOLVED. x may be b.
        template <class B, class X>
        BFLY_DEVICE int solve(const B &b, X &&x, report *details = nullptr) {
            return routes_.solve_vector(b, x, details);
        }

        // Likewise for matrices B and X. The outcome is the worst among their columns.
        template <class B, class X>
        BFLY_DEVICE int solve(const B &b, X &&x, int columns, report *details = nullptr) {
            return routes_.solve_columns(b, x, columns, details);
        }
    };

    // Factors A, for any number of solves. A is never written, but each solve reads it again, so it
    // must stay as it is. `tolerance` is that of bfly_options. If a thread of the group is missing,
    // the kernel traps.
    template <class A>
    static BFLY_DEVICE factors<A> factor(const A &a, workspace &work, double tolerance = 0) {
        return {a, &work, tolerance};
    }

    // One thread needs no workspace.
    template <class A> static BFLY_DEVICE factors<A> factor(const A &a, double tolerance = 0) {
        static_assert(threads == 1, "bfly: a group of several threads needs a workspace");
        return {a, nullptr, tolerance};
    }
};

} // namespace bfly::device
