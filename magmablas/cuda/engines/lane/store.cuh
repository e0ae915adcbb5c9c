// A system of a job in shared memory, as an operand of the lane engine.
#pragma once

#include "bfly/device/engines/lane/engine.cuh"
#include "cuda/device/problem.cuh"
#include "cuda/engines/lane/copy.cuh"

namespace bfly::cuda {

// Columns of B and X pass through the store W at a time, so that a row of them fills a sector.
template <class Scalar, int Order, int LaneCount, int Registers, bool Hermitian, bool SingleRhs>
struct LaneShape {
    using T = Scalar;
    using Group = Lanes<LaneCount, true>;
    using Factors =
        std::conditional_t<Hermitian, LaneCholesky<T, Order, Group>, LaneLu<T, Order, Group>>;
    static constexpr int N = Order, P = LaneCount, C = N / P;
    static constexpr int W = SingleRhs ? 1 : sizeof(T) > 8 ? 2 : 4;
    static constexpr bool hermitian = Hermitian, single_rhs = SingleRhs;
    static constexpr int threads = 128, systems = threads / P;
    static constexpr int resident_blocks = 65536 / (threads * Registers);

    struct alignas(16) Store {
        T a[N][N];       // by columns, padded
        T columns[W][N]; // of B on their way in, and of X on their way out
    };

    // Eight lanes read their runs of a column at once. Whether those then lie in different banks.
    static constexpr bool spreads(int packets) {
        unsigned banks = 0;
        for (int lane = 0; lane < 8; lane++)
            banks |= 1U << (lane / P * packets + lane % P * C / Packet<T>::size) % 8;
        return banks == 0xff;
    }
    static constexpr int find_stride() {
        constexpr int least = sizeof(Store) / sizeof(Packet<T>);
        for (int packets = least; packets < least + 8; packets++)
            if (spreads(packets))
                return packets;
        return least | 1;
    }
    static constexpr int stride = find_stride() * sizeof(Packet<T>); // bytes between stores
};

// Every lane of the warp takes part in each call that copies.
template <class Shape> class LaneOperand {
    using T = typename Shape::T;
    using Store = typename Shape::Store;
    static constexpr int N = Shape::N, P = Shape::P, C = Shape::C, W = Shape::W;
    static constexpr unsigned alignment = alignof(Store);
    template <class Unit, int Count, int Unroll>
    using Copy = WarpCopy<Unit, Count, P, Shape::stride, Unroll>;

    const Problem &problem_;
    const int64_t system_;
    const int rank_ = threadIdx.x % P;
    unsigned offset_ = threadIdx.x / P * Shape::stride;
    const bool has_b_ = Shape::single_rhs || bfly_view_present(&problem_.job.b);
    int column_ = 0; // the same in all systems, whether or not they have been handed down

    BFLY_DEVICE Store &store() const {
        return *reinterpret_cast<Store *>(dynamic_shared<char>() + offset_);
    }

    // Whether a line of A has none of the entries from `first` to `last` that are read.
    BFLY_DEVICE bool is_unread(int line, int first, int last) const {
        return Shape::hermitian && (is_by_rows() ? first > line : last < line);
    }
    BFLY_DEVICE bool is_by_rows() const { return problem_.job.a.row != 1; }

    BFLY_DEVICE void transpose() const {
        T rows[C][N];
#pragma unroll
        for (int j = 0; j < N; j++)
#pragma unroll
            for (int c = 0; c < C; c++)
                rows[c][j] = store().a[j][rank_ * C + c];
        __syncwarp();
#pragma unroll
        for (int c = 0; c < C; c++)
#pragma unroll
            for (int j = 0; j < N; j++)
                store().a[rank_ * C + c][j] = rows[c][j];
    }

    // Copies the lines of A as they lie, be they columns or rows.
    BFLY_DEVICE void fetch_matrix() const {
        constexpr int packet = Packet<T>::size;
        const Matrix<T> a = matrix_of<T>(problem_.job.a, system_);
        const int64_t pitch = is_by_rows() ? a.row : a.col;
        const int n = problem_.n;
        if (n == N && pitch == N &&
            !__any_sync(whole_warp, reinterpret_cast<uintptr_t>(a.data) % sizeof(Packet<T>)))
            Copy<Packet<T>, N * N / packet, 8>([&](unsigned u) {
                const int line = u * packet / N, along = u * packet % N;
                const bool unread =
                    along + packet <= N && is_unread(line, along, along + packet - 1);
                return Place{u, static_cast<int>(u), unread ? never_copied : 0};
            }).fetch(a.data);
        else
            Copy<T, N * N, 2>([&](unsigned u) {
                const int line = u / N, along = u % N;
                const bool unread = line >= n || along >= n || is_unread(line, along, along);
                return Place{line * pitch + along, static_cast<int>(u), unread ? never_copied : 0};
            }).fetch(a.data);
    }

    // For the W columns from `first` on.
    BFLY_DEVICE auto copy_of_columns(const bfly_view &view, int first) const {
        return Copy < T, W * N,
               Shape::single_rhs ? 8
                                 : 4 > ([&](unsigned u) {
                                       const bool by_rows = W > 1 && view.row != 1;
                                       const int i = by_rows ? u / W : u % N, w = W == 1    ? 0
                                                                                  : by_rows ? u % W
                                                                                            : u / N;
                                       const bool there = i < problem_.n &&
                                                          (W == 1 || w < problem_.job.nrhs - first);
                                       return Place{i * view.row + (first + w) * view.col,
                                                    N * N + w * N + i, there ? w : never_copied};
                                   });
    }

    BFLY_DEVICE void fetch_columns() const {
        if (!has_b_)
            return;
        const Matrix<T> b = matrix_of<T>(problem_.job.b, system_);
        copy_of_columns(problem_.job.b, column_).fetch(b.data);
#pragma unroll
        for (int w = W; w < 2 * W && !Shape::single_rhs; w += P)
            if (w + rank_ < problem_.job.nrhs - column_)
                prefetch(&b(0, column_ + w + rank_));
    }

  public:
    BFLY_DEVICE LaneOperand(const Problem &problem, int64_t system)
        : problem_(problem), system_(system) {}

    // Brings A, and the first columns of B.
    BFLY_DEVICE void fetch() const {
        fetch_matrix();
        fetch_columns();
        finish_copies();
        __syncwarp();
#pragma unroll 1
        for (int i = problem_.n; i < N && rank_ == 0; i++)
            store().a[i][i] = T(1);
        __syncwarp();
        if (is_by_rows())
            transpose();
        __syncwarp();
    }

    // Brings the next columns of B, once the last have all been used.
    BFLY_DEVICE void begin_column() const {
        if (column_ > 0 && column_ % W == 0) {
            fetch_columns();
            finish_copies();
            __syncwarp();
        }
    }

    // Of the system's columns, `stored` have been set, this one included.
    BFLY_DEVICE void end_column(int stored) {
        if (++column_ % W == 0)
            put_columns(column_ - W, stored);
    }
    BFLY_DEVICE void finish(int stored) const {
        if (column_ % W != 0)
            put_columns(column_ - column_ % W, stored);
    }
    BFLY_DEVICE void put_columns(int first, int stored) const {
        copy_of_columns(problem_.job.x, first)
            .put(matrix_of<T>(problem_.job.x, system_).data, stored - first);
    }

    // The record of the factors takes the place of A, and leaves in whole sectors.
    BFLY_DEVICE void save(const typename Shape::Factors &lu, int64_t k, FactorStatus status,
                          bool wanted) const {
        constexpr int sector = 32, tail = 4 * N * sizeof(short) + sizeof(FactorStatus);
        constexpr int packets = ceil_div<int>(sizeof(Store::a) + tail, sector) * 2;
        static_assert(packets * sizeof(Packet<T>) <= sizeof(Store));
        const Factors<T> record(&store(), N);
        __syncwarp();
#pragma unroll
        for (int u = packets - 2; u < packets && rank_ == 0; u++)
            reinterpret_cast<Packet<T> *>(&store())[u] = {};
        __syncwarp();
#pragma unroll
        for (int c = 0; c < C; c++) {
            const int j = lu.unknown(c);
#pragma unroll
            for (int i = 0; i < N; i++)
                store().a[j][i] = lu.entry(i, c);
            record.rows.exponent[lu.equation(c)] = key_exponent<real_t<T>>(key(lu.row_scale[c]));
            record.cols.exponent[j] = key_exponent<real_t<T>>(key(lu.col_scale[c]));
            record.rows.origin[j] = lu.origin(c);
            record.cols.origin[j] = j;
        }
        if (rank_ == 0)
            *record.status = status;
        Copy<Packet<T>, packets, 4>([](unsigned u) {
            return Place{u, static_cast<int>(u), 0};
        }).put(problem_.factors<T>(k).lu.data, wanted);
    }

    // Makes the compiler read A again, rather than keep it in registers.
    BFLY_DEVICE void forget() {
        offset_ = opaque(offset_ / alignment) * alignment;
    }

    // ---- The operand

    BFLY_DEVICE int order() const {
        return problem_.n;
    }

    BFLY_DEVICE T a(int i, int j) const {
        if (!Shape::hermitian)
            return store().a[j][i];
        const T lower = store().a[min(i, j)][max(i, j)];
        return either(i == j, T(bfly::real(lower)), either(i > j, lower, bfly::conj(lower)));
    }

    BFLY_DEVICE T probe(int i) const {
        return JobOperand<T>{problem_, system_}.probe(i);
    }
    BFLY_DEVICE T trial(int i) const {
        return JobOperand<T>{problem_, system_}.trial(i);
    }

    BFLY_DEVICE T b(int i, int) const {
        return has_b_ ? conj_if(problem_.job.conjugate, store().columns[column_ % W][i])
                      : T(i == column_ ? 1 : 0);
    }
    BFLY_DEVICE void set_x(int i, int, T x) const {
        store().columns[column_ % W][i] = conj_if(problem_.job.conjugate, x);
    }
};

} // namespace bfly::cuda
