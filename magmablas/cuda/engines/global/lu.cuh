// LU in global memory, by one block at any size.
#pragma once

#include "cuda/engines/global/product.cuh"

namespace bfly::cuda {

// An entry that may become the pivot: its magnitude's bits, and the complement of its position, so
// that the greatest in the order of the words is the first largest entry.
struct Candidate {
    unsigned high, low, place;

    BFLY_DEVICE Candidate best_in_warp() const {
        const unsigned top = warp_max(high), next = warp_max(high == top ? low : 0);
        return {top, next, warp_max(high == top && low == next ? place : 0)};
    }

    // The best position in the block. It is a barrier, and another must come before the next call.
    BFLY_DEVICE int choose() const {
        __shared__ Candidate of_warp[warp_size];
        const Candidate best = best_in_warp();
        const unsigned lane = threadIdx.x % warp_size;
        if (lane == 0)
            of_warp[threadIdx.x / warp_size] = best;
        __syncthreads();
        return ~(lane < blockDim.x / warp_size ? of_warp[lane] : Candidate{}).best_in_warp().place;
    }
};

// Factors a column-major m x n matrix in place, as LAPACK does.
template <class T> struct GlobalLu {
    static constexpr int panel = pivoted_panel;

    T *const data;
    const int64_t ld;
    const int m, n;
    const bool fast_fp64 = false;

    BFLY_DEVICE T &a(int i, int j) const { return data[i + j * ld]; }
    BFLY_DEVICE Matrix<T> from(int i, int j) const { return {&a(i, j), 1, ld}; }

    // The thread's first row from k on. It keeps its rows from step to step, which saves a barrier.
    BFLY_DEVICE int own_row(int k) const {
        int i = threadIdx.x;
        while (i < k)
            i += blockDim.x;
        return i;
    }

    // The first largest entry in rows k onwards of columns k to end - 1, as row + BFLY_MAX_N col.
    BFLY_DEVICE int find_pivot(int k, int end) const {
        unsigned long long best = 0;
        unsigned place = 0;
        for (int j = k; j < end; j++)
            for (int i = own_row(k); i < m; i += blockDim.x)
                if (const auto own = __double_as_longlong(abs1(a(i, j))) + 1ULL; own > best) {
                    best = own;
                    place = ~(i + BFLY_MAX_N * j);
                }
        return Candidate{static_cast<unsigned>(best >> 32), static_cast<unsigned>(best), place}
            .choose();
    }

    // Brings the pivot's row to position k, and eliminates below it in all columns.
    BFLY_DEVICE void eliminate(int k, int pivot_row) const {
        constexpr int batch = 8; // loads in flight
        for (int j = threadIdx.x; j < n && pivot_row != k; j += blockDim.x)
            exchange(a(k, j), a(pivot_row, j));
        __syncthreads();
        const T inverse = is_zero(a(k, k)) ? T(1) : reciprocal(a(k, k));
        for (int i = own_row(k + 1); i < m; i += blockDim.x) {
            const T l = a(i, k) = mul(a(i, k), inverse);
#pragma unroll 1
            for (int left = k + 1; left < n; left += batch) {
                T row[batch];
#pragma unroll
                for (int j = 0; j < batch; j++)
                    row[j] =
                        minus_product(a(i, min(left + j, n - 1)), l, a(k, min(left + j, n - 1)));
#pragma unroll
                for (int j = 0; j < batch; j++)
                    if (left + j < n)
                        a(i, left + j) = row[j];
            }
        }
    }

    BFLY_DEVICE void copy_from(const GlobalLu &other) const {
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
        const GlobalLu in_place = {&a(first, first), ld, height, width};
        const GlobalLu work = {fits ? dynamic_shared<T>() : in_place.data, fits ? height : ld,
                               height, width};
        if (fits)
            work.copy_from(in_place);
        for (int k = 0; k < width; k++) {
            const int row = pivoting ? work.find_pivot(k, k + 1) % BFLY_MAX_N : k;
            if (threadIdx.x == 0)
                pivot_rows[k] = first + row;
            work.eliminate(k, row);
        }
        __syncthreads();
        if (fits)
            in_place.copy_from(work);
    }

    // Carries the panel's interchanges to the other columns, and to `origin`. A warp moves all the
    // rows that they touch at once: half its lanes fill the panel's rows, and half the rows that
    // pivots came from.
    BFLY_DEVICE void swap_rows(int first, int end, const int *pivot_rows, short *origin) const {
        static_assert(2 * panel == warp_size);
        constexpr int batch = sizeof(T) > 8 ? 8 : 16; // loads in flight
        const int lane = threadIdx.x % warp_size, step = min(lane % panel, end - first - 1);
        const int to = lane < panel ? first + step : pivot_rows[step];
        int source = to;
        for (int k = end - 1; k >= first; k--) {
            const int other = pivot_rows[k - first];
            source = source == k ? other : source == other ? k : source;
        }
        if (origin && threadIdx.x < warp_size) {
            const short moved = origin[source];
            __syncwarp();
            origin[to] = moved;
        }
        for (int left = threadIdx.x / warp_size * batch; left < n;
             left += blockDim.x / warp_size * batch) {
            T moved[batch];
#pragma unroll
            for (int j = 0; j < batch; j++)
                moved[j] = a(source, min(left + j, n - 1));
            __syncwarp();
#pragma unroll
            for (int j = 0; j < batch; j++)
                if ((left + j < n) & ((left + j < first) | (left + j >= end)))
                    a(to, left + j) = moved[j];
        }
        __syncthreads();
    }

    // Divides the rows to the right of the panel [first, end) by its unit triangle. Half a warp
    // takes a few columns at a time, with a lane for each row.
    BFLY_DEVICE void solve_right(int first, int end) const {
        constexpr int batch = 4;
        const int row = threadIdx.x % panel, i = min(first + row, end - 1);
        const int half = threadIdx.x / panel, halves = blockDim.x / panel;
        T l[panel - 1];
#pragma unroll
        for (int k = 0; k < panel - 1; k++)
            l[k] = first + k < i ? a(i, first + k) : T(0);
        for (int left = end; left < n; left += batch * halves) {
            const auto inside = [&](int c) {
                return first + row < end && left + half + halves * c < n;
            };
            T u[batch];
#pragma unroll
            for (int c = 0; c < batch; c++)
                u[c] = inside(c) ? a(i, left + half + halves * c) : T(0);
#pragma unroll
            for (int e = 0; e < (panel - 1) * batch; e++) {
                const int k = e / batch, c = e % batch;
                const T above = shuffle(u[c], k, panel);
                u[c] = k < row ? minus_product(u[c], l[k], above) : u[c];
            }
#pragma unroll
            for (int c = 0; c < batch; c++)
                if (inside(c))
                    a(i, left + half + halves * c) = u[c];
        }
    }

    // Gives the columns [first, end), or the rows to their right, the updates of all earlier steps.
    BFLY_DEVICE void update(int first, int end, bool rows) const {
        const Matrix<T> lu = rows ? from(0, 0).transposed() : from(0, 0);
        const int top = rows ? end : first;
        if (first > 0)
            subtract_product<panel>(fast_fp64, corner(lu, top, first), corner(lu, top, 0),
                                    corner(lu, 0, first), (rows ? n : m) - top, end - first, first);
        __syncthreads();
    }

    // In panels, and in Crout's order. It pivots if it has `pivots` to fill as LAPACK does, or an
    // `origin` to permute with the rows.
    BFLY_DEVICE void factor(int *pivots, short *origin) const {
        __builtin_assume(__isGlobal(data));
        const bool pivoting = pivots || origin;
        __shared__ int pivot_rows[panel];
        for (int first = 0; first < min(m, n); first += panel) {
            const int end = min(first + panel, min(m, n));
            update(first, end, false);
            factor_panel(first, end, pivoting, pivot_rows);
            if (const int k = first + threadIdx.x; pivots && k < end)
                pivots[k] = pivot_rows[k - first] + 1;
            if (pivoting)
                swap_rows(first, end, pivot_rows, origin);
            update(first, end, true);
            solve_right(first, end);
            __syncthreads();
        }
    }

    BFLY_DEVICE void factor_completely(short *row_origin, short *col_origin) const {
        for (int k = 0; k < min(m, n); k++) {
            const int position = find_pivot(k, n);
            const int row = position % BFLY_MAX_N, col = position / BFLY_MAX_N;
            for (int i = threadIdx.x; i < m; i += blockDim.x)
                exchange(a(i, k), a(i, col));
            if (threadIdx.x == 0) {
                exchange(row_origin[k], row_origin[row]);
                exchange(col_origin[k], col_origin[col]);
            }
            __syncthreads();
            eliminate(k, row);
        }
        __syncthreads();
    }
};

} // namespace bfly::cuda
