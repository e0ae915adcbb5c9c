// LU in global memory, and substitution with it, by one block at any size.
#pragma once

#include "cuda/solver/kernels.cuh"

namespace bfly::cuda {

enum class Pivoting { none, partial, complete };

// Factors a column-major m x n matrix in place, as LAPACK does, in panels. Thread 0 is told each
// interchange, as record(k, row, col).
template <class T> struct BlockElimination {
    static constexpr int panel = block_panel;
    static constexpr int tile_rows = sizeof(T) > 8 ? 2 : 4, tile_cols = 4; // a thread's, in updates

    T *const data;
    const int64_t ld;
    const int m, n;

    BFLY_DEVICE T &a(int i, int j) const { return data[i + j * ld]; }

    // The first largest entry in rows k onwards of columns k to end - 1, as row + BFLY_MAX_N col.
    BFLY_DEVICE int find_pivot(int k, int end) const {
        unsigned long long best = 0;
        int position = 0;
        for (int j = k; j < end; j++)
            for (int i = k + threadIdx.x; i < m; i += blockDim.x)
                if (const auto own = __double_as_longlong(abs1(a(i, j))) + 1ULL; own > best) {
                    best = own;
                    position = i + BFLY_MAX_N * j;
                }
        const bool wins = across_block(best, Max{}) == best;
        return -across_block(wins ? -position : INT_MIN, Max{});
    }

    // Step k on a matrix no wider than a panel.
    BFLY_DEVICE void eliminate(int k, int pivot_row) const {
        for (int j = threadIdx.x; j < n && pivot_row != k; j += blockDim.x)
            exchange(a(k, j), a(pivot_row, j));
        __syncthreads();
        const T inverse = is_zero(a(k, k)) ? T(1) : reciprocal(a(k, k));
        for (int i = k + 1 + threadIdx.x; i < m; i += blockDim.x) {
            const T l = mul(a(i, k), inverse);
            T row[panel - 1];
#pragma unroll
            for (int j = 1; j < panel; j++)
                if (k + j < n)
                    row[j - 1] = minus_product(a(i, k + j), l, a(k, k + j));
            a(i, k) = l;
#pragma unroll
            for (int j = 1; j < panel; j++)
                if (k + j < n)
                    a(i, k + j) = row[j - 1];
        }
        __syncthreads();
    }

    BFLY_DEVICE void copy_from(const BlockElimination &other) const {
        for (int i = threadIdx.x; i < m; i += blockDim.x) {
            T row[panel];
#pragma unroll
            for (int j = 0; j < panel; j++)
                row[j] = other.a(i, min(j, n - 1));
#pragma unroll
            for (int j = 0; j < panel; j++)
                if (j < n)
                    a(i, j) = row[j];
        }
        __syncthreads();
    }

    // Factors columns [first, end), in shared memory if they fit, and notes each step's pivot row.
    BFLY_DEVICE void factor_panel(int first, int end, bool pivoting, int *pivot_rows) const {
        const int height = m - first, width = end - first;
        const bool fits = height * panel * sizeof(T) <= max_panel_bytes;
        const BlockElimination in_place = {&a(first, first), ld, height, width};
        const BlockElimination work = {fits ? dynamic_shared<T>() : in_place.data,
                                       fits ? height : ld, height, width};
        if (fits)
            work.copy_from(in_place);
        for (int k = 0; k < width; k++) {
            const int row = pivoting ? work.find_pivot(k, k + 1) % BFLY_MAX_N : k;
            if (threadIdx.x == 0)
                pivot_rows[k] = first + row;
            work.eliminate(k, row);
        }
        if (fits)
            in_place.copy_from(work);
    }

    // Carries the panel's interchanges to the other columns.
    BFLY_DEVICE void swap_rows(int first, int end, const int *pivot_rows) const {
        for (int j = threadIdx.x; j < n; j += blockDim.x)
            for (int k = first; k < end && (j < first || j >= end); k++)
                exchange(a(k, j), a(pivot_rows[k - first], j));
        __syncthreads();
    }

    // Brings the column of the largest entry that is left to position k, and returns where it was.
    BFLY_DEVICE int swap_columns(int k) const {
        const int col = find_pivot(k, n) / BFLY_MAX_N;
        for (int i = threadIdx.x; i < m; i += blockDim.x)
            exchange(a(i, k), a(i, col));
        __syncthreads();
        return col;
    }

    // The rows of U to the right of the panel [first, end).
    BFLY_DEVICE void solve_right(int first, int end) const {
        for (int j = end + threadIdx.x; j < n; j += blockDim.x) {
            T u[panel];
#pragma unroll
            for (int i = 0; i < panel; i++)
                u[i] = first + i < end ? a(first + i, j) : T(0);
#pragma unroll
            for (int i = 1; i < panel; i++)
                if (first + i < end) {
#pragma unroll
                    for (int k = 0; k < i; k++)
                        u[i] = minus_product(u[i], a(first + i, first + k), u[k]);
                    a(first + i, j) = u[i];
                }
        }
        __syncthreads();
    }

    // A22 -= L21 U12 on the thread's tile at (top, left), whose rows are a warp apart. Positions
    // past the edge read the edge, and are not written.
    BFLY_DEVICE void update_tile(int first, int end, int top, int left) const {
        T c[tile_rows][tile_cols];
        const auto row = [&](int i) { return min(top + warp_size * i, m - 1); };
        const auto col = [&](int j) { return min(left + j, n - 1); };
        const auto inside = [&](int i, int j) { return top + warp_size * i < m && left + j < n; };
#pragma unroll
        for (int e = 0; e < tile_rows * tile_cols; e++) {
            const int i = e % tile_rows, j = e / tile_rows;
            c[i][j] = inside(i, j) ? a(row(i), col(j)) : T(0);
        }
#pragma unroll 4
        for (int k = first; k < end; k++)
#pragma unroll
            for (int e = 0; e < tile_rows * tile_cols; e++) {
                const int i = e % tile_rows, j = e / tile_rows;
                c[i][j] = minus_product(c[i][j], a(row(i), k), a(k, col(j)));
            }
#pragma unroll
        for (int e = 0; e < tile_rows * tile_cols; e++)
            if (const int i = e % tile_rows, j = e / tile_rows; inside(i, j))
                a(row(i), col(j)) = c[i][j];
    }

    BFLY_DEVICE void update(int first, int end) const {
        const int lane = threadIdx.x % warp_size, warp = threadIdx.x / warp_size;
        const int across = tile_cols * (blockDim.x / warp_size);
        for (int top = end + lane; top < m; top += warp_size * tile_rows)
            for (int left = end + tile_cols * warp; left < n; left += across)
                update_tile(first, end, top, left);
        __syncthreads();
    }

    template <class Record> BFLY_DEVICE void run(Pivoting pivoting, Record record) const {
        __shared__ int pivot_rows[panel];
        const bool complete = pivoting == Pivoting::complete;
        const int steps = min(m, n), width = complete ? 1 : panel;
        for (int first = 0; first < steps; first += width) {
            const int end = min(first + width, steps), col = complete ? swap_columns(first) : first;
            factor_panel(first, end, pivoting != Pivoting::none, pivot_rows);
            if (pivoting != Pivoting::none) {
                for (int k = first; k < end && threadIdx.x == 0; k++)
                    record(k, pivot_rows[k - first], complete ? col : k);
                swap_rows(first, end, pivot_rows);
            }
            solve_right(first, end);
            update(first, end);
        }
    }
};

// Solves with the diagonal block at `first` of a lower triangle: a warp for each column of t.
template <class T>
BFLY_DEVICE void solve_diagonal_block(Matrix<T> lower, bool unit, int first, int size, Matrix<T> t,
                                      int width) {
    __shared__ T triangle[warp_size][warp_size + 1];
    const int lane = threadIdx.x % warp_size, warp = threadIdx.x / warp_size;
    const int warps = blockDim.x / warp_size;
#pragma unroll 4
    for (int k = warp; k < warp_size; k += warps)
        triangle[k][lane] = lower(first + min(lane, size - 1), first + min(k, size - 1));
    __syncthreads();
    for (int c = warp; c < width; c += warps) {
        const T inverse = unit || lane >= size ? T(1) : reciprocal(triangle[lane][lane]);
        T own = lane < size ? t(first + lane, c) : T(0);
#pragma unroll 4
        for (int k = 0; k < size; k++) {
            const T x = shuffle(mul(own, inverse), k);
            own = lane > k ? minus_product(own, triangle[k][lane], x) : own;
        }
        if (lane < size)
            t(first + lane, c) = mul(own, inverse);
    }
    __syncthreads();
}

template <class T>
BFLY_DEVICE void solve_lower(Matrix<T> lower, bool unit, int n, Matrix<T> t, int width) {
    constexpr int batch = sizeof(T) > 8 ? 8 : 16; // loads in flight
    for (int first = 0; first < n; first += warp_size) {
        // What lies below the diagonal block is on its way while that is solved.
        for (int i = first + warp_size + threadIdx.x; i < n; i += blockDim.x)
            for (int k = i % batch; k < warp_size; k += batch)
                prefetch(&lower(i, first + k));
        solve_diagonal_block(lower, unit, first, min(warp_size, n - first), t, width);
        for (int i = first + warp_size + threadIdx.x; i < n; i += blockDim.x) {
#pragma unroll 1
            for (int from = first; from < first + warp_size; from += batch) {
                T l[batch];
#pragma unroll
                for (int k = 0; k < batch; k++)
                    l[k] = lower(i, from + k);
                for (int c = 0; c < width; c++) {
                    T sum = t(i, c);
#pragma unroll
                    for (int k = 0; k < batch; k++)
                        sum = minus_product(sum, l[k], t(from + k, c));
                    t(i, c) = sum;
                }
            }
        }
    }
}

// t = U^-1 L^-1 t for `width` columns. If `lu` is a transpose, its upper triangle has the unit
// diagonal. Backward substitution is forward substitution with all indices reversed.
template <class T>
BFLY_DEVICE void block_substitute(Matrix<T> lu, bool transposed, int n, Matrix<T> t, int width) {
    __syncthreads();
#pragma unroll 1
    for (int sweep = 0; sweep < 2; sweep++) {
        solve_lower(lu, transposed == (sweep == 1), n, t, width);
        lu = {&lu(n - 1, n - 1), -lu.row, -lu.col};
        t = {&t(n - 1, 0), -t.row, t.col};
    }
}

} // namespace bfly::cuda
