// Scales and transforms one matrix into the place of its factors, with a whole block. Scaling goes
// by exponents, so it is exact for entries anywhere in the range, subnormal ones included.
#pragma once

#include "bfly/device/lines.cuh"
#include "cuda/engines/global/crew.cuh"

namespace bfly::cuda {

// The largest of value(i) over i < n, in every thread.
template <class Int, class Value> BFLY_DEVICE Int block_max(int n, Int least, Value value) {
    for (int i = threadIdx.x; i < n; i += blockDim.x)
        least = max(least, value(i));
    return across_block(least, Max{});
}

template <class T, class Given = Matrix<T>> struct Preparation {
    static constexpr int runs = 4; // the butterflies of a matrix too large for a tile
    const Problem &problem;
    const Given a;
    const Factors<T> &factors;

    BFLY_DEVICE T entry(int i, int j) const {
        return i < problem.n && j < problem.n ? a(i, j) : T(i == j ? 1 : 0);
    }

    // The rows, or columns, of a tile are this far apart.
    BFLY_DEVICE int step() const { return ceil_div(problem.order, runs); }

    BFLY_DEVICE int scale_rows(int top, int end) const {
        constexpr int loads = sizeof(T) > 8 ? 8 : 16; // in flight
        int outcome = BFLY_SOLVED;
        for (int i = top + threadIdx.x; i < end; i += blockDim.x) {
            int largest = i < problem.n ? zero_exponent : 0;
            for (int first = 0; first < problem.n && i < problem.n; first += loads) {
                T row[loads];
#pragma unroll
                for (int k = 0; k < loads; k++)
                    row[k] = a(i, min(first + k, problem.n - 1));
#pragma unroll
                for (int k = 0; k < loads; k++)
                    largest = max(largest, exponent(row[k]));
            }
            outcome = max(outcome, line_outcome(largest));
            factors.rows.exponent[i] = scale_exponent(largest);
            factors.rows.origin[i] = factors.cols.origin[i] = i;
        }
        return outcome;
    }

    // Entries (p + step r, q + step c), which are closed under the butterflies. Where the order is
    // no multiple of `runs`, the last row and column are repeated to fill the tile.
    struct Tile {
        T at[runs][runs];

        template <class Visit> BFLY_DEVICE void for_each(Visit visit) {
#pragma unroll
            for (int e = 0; e < runs * runs; e++)
                visit(at[e % runs][e / runs], e % runs, e / runs);
        }
    };

    BFLY_DEVICE int line(int first, int run) const {
        return min(first + step() * run, problem.order - 1);
    }

    BFLY_DEVICE Tile read(int p, int q) const {
        Tile tile;
        tile.for_each([&](T &z, int r, int c) { z = entry(line(p, r), line(q, c)); });
        return tile;
    }

    BFLY_DEVICE void write(Tile &tile, int p, int q, bool mixed) const {
        if (mixed)
            mix_tile(tile.at, problem.butterfly<T>(false), problem.butterfly<T>(true), p, q);
        tile.for_each([&](T z, int r, int c) { factors.lu(line(p, r), line(q, c)) = z; });
    }

    // A warp finds the exponents of the columns of its tiles.
    BFLY_DEVICE int scale_columns(int q, int (&scale)[runs]) const {
        const int lane = threadIdx.x % warp_size;
        int outcome = BFLY_SOLVED;
#pragma unroll
        for (int c = 0; c < runs; c++)
            scale[c] = zero_exponent;
        for (int p = lane; p < step(); p += warp_size)
            read(p, q).for_each([&](T z, int r, int c) {
                scale[c] = max(scale[c], exponent(z) + factors.rows.exponent[line(p, r)]);
            });
#pragma unroll
        for (int c = 0; c < runs; c++) {
            const int largest = across_lanes<1, warp_size>(scale[c], Max{});
            outcome = max(outcome, line_outcome(largest));
            scale[c] = scale_exponent(largest);
            if (lane == 0)
                factors.cols.exponent[line(q, c)] = scale[c];
        }
        return outcome;
    }

    // Each warp takes a column of tiles at a time, and reads it a second time from the cache.
    BFLY_DEVICE int write_columns(bool mixed, int left, int end) const {
        int outcome = BFLY_SOLVED;
        for (int q = left + threadIdx.x / warp_size; q < end; q += blockDim.x / warp_size) {
            int scale[runs];
            outcome = max(outcome, scale_columns(q, scale));
            for (int p = threadIdx.x % warp_size; p < step(); p += warp_size) {
                Tile tile = read(p, q);
                tile.for_each([&](T &z, int r, int c) {
                    z = equilibrated(z, factors.rows.exponent[line(p, r)] + scale[c]);
                });
                write(tile, p, q, mixed);
            }
        }
        return outcome;
    }

    // Reads A only once, and scales it all by the power of two that suits its first column. Returns
    // whether that will do: whether all is then below a ceiling, beside which the matrix is
    // balanced.
    BFLY_DEVICE bool write_evenly(bool mixed) const {
        using Real = real_t<T>;
        constexpr Real ceiling = 4;
        const unsigned enough = key(bfly_least_balanced(ceiling));
        // For each tile's rows, and for its columns, a bit for each that has an entry large enough.
        __shared__ unsigned reached[2][BFLY_MAX_N / runs];
        const int unit = problem.unit;
        for (int p = threadIdx.x; p < unit; p += blockDim.x)
            reached[0][p] = reached[1][p] = 0;
        const int top =
            block_max(problem.n, zero_exponent, [&](int i) { return exponent(a(i, 0)); });
        const Real scale = safe_power_of_two<Real>(-top);
        bool even = true;
        for (int at = threadIdx.x; at < unit * unit && even; at += blockDim.x) {
            const int p = at % unit, q = at / unit;
            unsigned rows[runs] = {}, cols[runs] = {}, row_bits = 0, col_bits = 0;
            Tile tile = read(p, q);
            tile.for_each([&](T &z, int r, int c) {
                z = z * (line(p, r) < problem.n ? scale : 1);
                rows[r] = max(rows[r], key(z));
                cols[c] = max(cols[c], key(z));
            });
            write(tile, p, q, mixed);
#pragma unroll
            for (int r = 0; r < runs; r++) {
                even &= rows[r] < key(ceiling);
                row_bits |= (rows[r] >= enough) << r;
                col_bits |= (cols[r] >= enough) << r;
            }
            atomicOr(&reached[0][p], row_bits);
            atomicOr(&reached[1][q], col_bits);
        }
        __syncthreads();
        for (int i = threadIdx.x; i < problem.order; i += blockDim.x) {
            even &= (reached[0][i % unit] & reached[1][i % unit]) >> (i / unit) & 1;
            factors.rows.exponent[i] = i < problem.n ? -top : 0;
            factors.cols.exponent[i] = 0;
            factors.rows.origin[i] = factors.cols.origin[i] = i;
        }
        return __syncthreads_and(even);
    }

    // Returns BFLY_SOLVED, or the outcome of a matrix that has a zero line, or is not finite.
    BFLY_DEVICE int run(bool mixed) const {
        const int of_rows = scale_rows(0, problem.order);
        __syncthreads();
        return across_block(max(of_rows, write_columns(mixed, 0, step())), Max{});
    }

    struct Pass {
        bool of_rows;
        int outcome;
    };

    // The same by a crew. Returns -1 to all but its leader.
    BFLY_DEVICE int run(bool mixed, Crew<Pass> &crew) const {
        constexpr int rows = 2 * warp_size, cols = max_global_threads / warp_size; // of a task
        const auto work = [&](Pass &pass, int task) {
            const int outcome =
                pass.of_rows ? scale_rows(task * rows, min((task + 1) * rows, problem.order))
                             : write_columns(mixed, task * cols, min((task + 1) * cols, step()));
            if (outcome != BFLY_SOLVED)
                atomicMax(&pass.outcome, outcome);
        };
        if (!crew.join(work))
            return -1;
        Pass pass = {true, BFLY_SOLVED};
#pragma unroll 1
        for (const int tasks : {ceil_div(problem.order, rows), ceil_div(step(), cols)})
            pass = {false, crew.share(pass, tasks, work).outcome};
        crew.dismiss();
        return pass.outcome;
    }
};

} // namespace bfly::cuda
