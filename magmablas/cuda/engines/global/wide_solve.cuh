// The wide engine's pass over the factors. Each block of rows takes all its updates in one product,
// and is then divided by its triangle.
#pragma once

#include "cuda/engines/global/inverse.cuh"
#include "cuda/engines/global/wide_product.cuh"

namespace bfly::cuda {

constexpr int warp_vectors = wide_slots * warp_size / max_global_threads; // that a warp serves

// Carries each slot's vector v into the order and the mixture of the factors, t, or back.
template <bool Back, class T>
BFLY_DEVICE void carry_slots(const GlobalInverse<T> &inverse, T *v, T *t, int width) {
    constexpr int runs = Preparation<T>::runs;
    const Problem &problem = inverse.problem;
    const Butterfly<T> butterfly = problem.butterfly<T>(Back != inverse.transposed);
    const short *const origin = (Back ? inverse.factors.cols : inverse.factors.rows).origin;
    const int first = uniform_warp() * warp_vectors, n = problem.n, unit = problem.unit;
    const Matrix<T, int> outer = {v + first * problem.order, 1, problem.order};
    const Matrix<T, int> inner = {t + first * problem.order, 1, problem.order};
    const int count = min(width - first, warp_vectors);
    const bool mixed = inverse.route == BFLY_ROUTE_RBT;
    __syncthreads();
    for (int p = threadIdx.x % warp_size; p < unit && count > 0; p += warp_size) {
        T x[warp_vectors][runs];
        int at[runs];
#pragma unroll
        for (int r = 0; r < runs; r++) {
            at[r] = origin[p + unit * r];
#pragma unroll
            for (int c = 0; c < warp_vectors; c++)
                x[c][r] = Back        ? inner(p + unit * r, min(c, count - 1))
                          : at[r] < n ? outer(at[r], min(c, count - 1))
                                      : T(0);
        }
#pragma unroll
        for (int c = 0; c < warp_vectors; c++) {
            if (mixed)
                mix_vector<Back>(x[c], butterfly, p);
#pragma unroll
            for (int r = 0; r < runs; r++)
                if (c < count && (!Back || at[r] < n))
                    (Back ? outer(at[r], c) : inner(p + unit * r, c)) = x[c][r];
        }
    }
    __syncthreads();
}

// Forward substitution through one block of rows of a lower triangle.
template <class T> class WideRows {
    using View = Matrix<T, int>;
    using Product = WideProduct<T>;
    static constexpr int halves = wide_rows / warp_size;

  public:
    // It takes the place of the product's ring.
    struct Diagonal {
        T triangle[wide_rows][wide_rows + 1], t[wide_slots][wide_rows + 1]; // by columns
    };

    BFLY_DEVICE WideRows(View lower, View t, int order, int top, int width)
        : lower_(corner(lower, top, 0)), t_(t), top_(top),
          rows_(min(wide_rows, order - top)), product_{width} {}

    // `solved` counts the blocks above that are done, or is null if they all are. It ends with a
    // barrier.
    BFLY_DEVICE void solve(bool unit, const Counter *solved) const {
        RowFeed<T, int> feed(lower_, 0, [&](int i) {
            return Span{0, i < rows_ ? top_ + rows_ : 0};
        });
        if (solved)
            prefetch_last_columns();
        update(feed, solved);
#pragma unroll 1
        for (int first = 0; first < rows_; first += wide_depth)
            feed.request(shared().triangle + first);
        finish_copies();
        __syncthreads();
        if (const int left = uniform_warp() * warp_vectors; left < product_.width)
            divide(unit, left);
        __syncthreads();
    }

  private:
    static BFLY_DEVICE Diagonal &shared() {
        return *dynamic_shared<Diagonal>();
    }

    // In a crew, all later blocks wait for what is done with these.
    BFLY_DEVICE void prefetch_last_columns() const {
        constexpr int run = 64 / sizeof(T); // entries that one prefetch serves
        const int first = max(top_ - wide_rows, 0);
        const View last = corner(lower_, 0, first);
        const bool down = last.row == 1 || last.row == -1;
        const int cols = top_ + rows_ - first, runs = (down ? rows_ : cols) / run;
        for (int e = threadIdx.x; e < rows_ * cols / run; e += blockDim.x)
            prefetch(&(down ? last : last.transposed())(e % runs * run, e / runs));
    }

    // Takes from the rows what the solved ones owe them, and leaves them in shared memory.
    BFLY_DEVICE void update(RowFeed<T, int> &feed, const Counter *solved) const {
        const Product &p = product_;
        Patch<wide_t<T>> sum[Product::patches] = {};
        p.for_each_patch([&](int f, int c) {
            sum[f] =
                Patch<T>::load(corner(t_, top_ + p.line, c), rows_ - p.line, p.width - c).wide();
        });
#pragma unroll 1
        for (Span ready = {0, 0}; ready.end < top_;) {
            ready = {ready.end,
                     solved ? solved->await(ready.end / wide_rows + 1) * wide_rows : top_};
            p.run(
                feed, ready,
                [&](WideStage<T> &stage, int first) {
                    request_vectors(stage.vectors, {&t_(first, 0), t_.row, t_.col}, wide_depth,
                                    p.width);
                },
                [&](const WideStage<T> &stage, int) {
#pragma unroll
                    for (int k = 0; k < wide_depth / patch_cols; k++) {
                        const auto l = -p.entries(stage, k);
                        p.for_each_patch([&](int f, int c) {
                            multiply_add(sum[f], l, stage.vectors.block(k, c));
                        });
                    }
                });
        }
        p.for_each_patch([&](int f, int c) {
            sum[f].store(View{&shared().t[c][p.line], 1, wide_rows + 1});
        });
    }

    // A warp takes its vectors, with a lane for two rows. Each row is first divided by its pivot.
    BFLY_DEVICE void divide(bool unit, int left) const {
        const auto &triangle = shared().triangle;
        const int lane = threadIdx.x % warp_size;
        T own[halves][warp_vectors], inverse[halves];
#pragma unroll
        for (int h = 0, i = lane; h < halves; h++, i += warp_size) {
            inverse[h] = unit || i >= rows_ ? T(1) : reciprocal(triangle[i][i]);
#pragma unroll
            for (int c = 0; c < warp_vectors; c++)
                own[h][c] = mul(shared().t[left + c][i], inverse[h]);
        }
#pragma unroll
        for (int half = 0; half < halves; half++)
#pragma unroll 4
            for (int k = 0; k < min(warp_size, rows_ - half * warp_size); k++) {
                T solved[warp_vectors];
#pragma unroll
                for (int c = 0; c < warp_vectors; c++)
                    solved[c] = shuffle(own[half][c], k);
#pragma unroll
                for (int h = half; h < halves; h++) {
                    const T entry = triangle[half * warp_size + k][h * warp_size + lane];
                    const T l = h > half || lane > k ? mul(entry, inverse[h]) : T(0);
#pragma unroll
                    for (int c = 0; c < warp_vectors; c++)
                        own[h][c] = minus_product(own[h][c], l, solved[c]);
                }
            }
#pragma unroll
        for (int h = 0, i = lane; h < halves; h++, i += warp_size)
#pragma unroll
            for (int c = 0; c < warp_vectors; c++)
                if (i < rows_ && left + c < product_.width)
                    t_(top_ + i, left + c) = own[h][c];
    }

    const View lower_, t_; // the first from the block's first row on
    const int top_, rows_;
    const Product product_;
};

} // namespace bfly::cuda
