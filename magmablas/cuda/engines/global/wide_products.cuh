// The wide engine's two passes, over the factors and over the caller's matrix. They are functions,
// which have all the registers to themselves. Both begin and end with a barrier.
#pragma once

#include "cuda/engines/global/inverse.cuh"
#include "cuda/engines/global/panel.cuh"
#include "cuda/engines/global/residual.cuh"

namespace bfly::cuda {

constexpr int slot_lanes = max_global_threads / wide_slots;

// Carries each slot's vector v into the order and the mixture of the factors, t, or back.
template <bool Back, class T>
BFLY_DEVICE void carry_slots(const GlobalInverse<T> &inverse, T *v, T *t, int width) {
    constexpr int runs = Preparation<T>::runs;
    const Problem &problem = inverse.problem;
    const Butterfly<T> butterfly = problem.butterfly<T>(Back != inverse.transposed);
    const short *const origin = (Back ? inverse.factors.cols : inverse.factors.rows).origin;
    const int slot = threadIdx.x / slot_lanes, unit = problem.unit;
    v += slot * problem.order;
    t += slot * problem.order;
    __syncthreads();
    for (int p = threadIdx.x % slot_lanes; p < unit && slot < width; p += slot_lanes) {
        T x[runs];
        int at[runs];
#pragma unroll
        for (int r = 0; r < runs; r++) {
            at[r] = origin[p + unit * r];
            x[r] = Back ? t[p + unit * r] : at[r] < problem.n ? v[at[r]] : T(0);
        }
        if (inverse.route == BFLY_ROUTE_RBT)
            mix_vector<Back>(x, butterfly, p);
#pragma unroll
        for (int r = 0; r < runs; r++)
            if (!Back)
                t[p + unit * r] = x[r];
            else if (at[r] < problem.n)
                v[at[r]] = x[r];
    }
    __syncthreads();
}

// v = A^-1 v for `width` vectors, by way of as many `spare` ones. If the first is the probe, that
// many of its last entries are `raised` between the sweeps.
template <class T>
__device__ __noinline__ void solve_by_panels(const GlobalInverse<T> inverse, T *v, T *spare,
                                             int width, int raised) {
    __builtin_assume(__isGlobal(v));
    __builtin_assume(__isGlobal(spare));
    PanelStep<T> &step = *dynamic_shared<PanelStep<T>>();
    const int order = inverse.problem.order;
    Matrix<T, int> lu = {inverse.factors.lu.data, 1, order}, t = {spare, 1, order};
    lu = inverse.transposed ? lu.transposed() : lu;
    carry_slots<false>(inverse, v, spare, width);
#pragma unroll 1
    for (int sweep = 0; sweep < 2; sweep++) {
        for (int i = threadIdx.x; !is_complex_v<T> && sweep == 1 && i < raised; i += blockDim.x)
            t(i, 0) = raised_if(true, t(i, 0));
#pragma unroll 1
        for (int top = 0; top < order; top += panel_order) {
            const int depth = min(panel_order, order - top);
            step.read(corner(lu, top, top), depth);
            __syncthreads();
            step.template take<panel_order>(true, corner(lu, top, top),
                                            inverse.transposed == (sweep == 1), depth,
                                            corner(t, top, 0), order - top, width);
        }
        lu = {&lu(order - 1, order - 1), -lu.row, -lu.col};
        t = {&t(order - 1, 0), -t.row, t.col};
    }
    carry_slots<true>(inverse, v, spare, width);
}

// A warp's share of A y and |A| w: 16 rows, and `patches` times 8 columns.
//
// Double precision sums a panel's terms apart: in one long chain, terms that are all alike would
// round all one way.
template <class T> class ResidualTile {
    using Wide = wide_t<T>;
    static constexpr int steps = panel_order / patch_cols;

  public:
    struct Shared {
        RightPanel<Wide> y;
        RightPanel<double> weight;
    };
    static constexpr int patches = is_complex_v<T> ? 2 : 4;
    static constexpr int warps_abreast = wide_slots / patch_cols / patches;

    BFLY_DEVICE ResidualTile(const ScaledSystem<T> &system, int top, int left, int width)
        : system_(system), top_(top), left_(left), width_(width) {}

    // The whole block takes the panel that starts at column `first` of A.
    BFLY_DEVICE void take_panel(int first) {
        Patch<T> a[steps];
#pragma unroll
        for (int k = 0, j = first; k < steps; k++, j += patch_cols)
            a[k] = Patch<T>::load([&](int r, int c) { return system_.a(top_ + r, j + c); },
                                  system_.n - top_, system_.n - j);
        share_vectors(first);
        if (top_ >= system_.n || left_ >= width_)
            return;
        Patch<Wide> apart[patches] = {};
        Patch<Wide>(&sum)[patches] = std::is_same_v<T, Wide> ? apart : sum_;
#pragma unroll
        for (int k = 0; k < steps; k++) {
            const Patch<double> size = scale(a[k], first + k * patch_cols);
#pragma unroll
            for (int f = 0, c = left_; f < patches; f++, c += patch_cols)
                if (c < width_) {
                    multiply_add(sum[f], a[k].wide(), shared().y.block(k, c));
                    multiply_add(bound_[f], size, shared().weight.block(k, c));
                }
        }
#pragma unroll
        for (int e = 0; std::is_same_v<T, Wide> && e < patches * Patch<T>::size; e++)
            entry(sum_, e) = entry(sum_, e) + entry(apart, e);
    }

    // Writes r, and raises the keys of the columns' errors. Returns that of the largest row sum.
    BFLY_DEVICE unsigned finish(unsigned *worst) {
#pragma unroll
        for (int e = 0; e < patches * Patch<T>::size; e++) {
            const int i = top_ + lane_row() + fragment_order * (e / 2 % 2);
            const int c = left_ + e / Patch<T>::size * patch_cols + lane_pair() + quad * (e % 2);
            unsigned error = 0;
            if (i < system_.n && c < width_) {
                const T b = system_.r[i + c * system_.pitch];
                error = system_.note(i, c, b, T(Wide(b) - entry(sum_, e)),
                                     static_cast<real_t<T>>(entry(bound_, e)));
            }
            if (error = across_lanes<quad, warp_size>(error, Max{}); lane_row() == 0)
                atomicMax(worst + c, error);
        }
        return max(key(across_lanes<1, quad>(row_sum_[0], Sum{})),
                   key(across_lanes<1, quad>(row_sum_[1], Sum{})));
    }

  private:
    static BFLY_DEVICE Shared &shared() {
        return *dynamic_shared<Shared>();
    }

    template <class V> static BFLY_DEVICE V &entry(Patch<V> (&of)[patches], int e) {
        return of[e / Patch<V>::size].half[e / 2 % 2].at[e % 2];
    }

    BFLY_DEVICE void share_vectors(int first) const {
        constexpr int batch = panel_order / slot_lanes;
        const int c = threadIdx.x / slot_lanes, lane = threadIdx.x % slot_lanes;
        T y[batch] = {};
        real_t<T> weight[batch] = {};
#pragma unroll
        for (int e = 0; e < batch; e++)
            if (const int j = first + lane + e * slot_lanes; j < system_.n && c < width_) {
                y[e] = system_.y_at(j, c);
                weight[e] = system_.weight_at(j, c);
            }
        __syncthreads();
#pragma unroll
        for (int e = 0; e < batch; e++) {
            shared().y.column(c)[lane + e * slot_lanes] = Wide(y[e]);
            shared().weight.column(c)[lane + e * slot_lanes] = weight[e];
        }
        __syncthreads();
    }

    // Scales the patch that starts at column `first`, and returns its magnitudes.
    BFLY_DEVICE Patch<double> scale(Patch<T> &a, int first) {
        const int last = system_.n - 1;
        Patch<double> size;
#pragma unroll
        for (int e = 0; e < Patch<T>::size; e++) {
            const int i = min(top_ + lane_row() + fragment_order * (e / 2), last);
            const int j = min(first + lane_pair() + quad * (e % 2), last);
            T &z = a.half[e / 2].at[e % 2];
            z = equilibrated(z, in_global(system_.row_exponent + i) +
                                    in_global(system_.col_exponent + j));
            row_sum_[e / 2] += abs1(z);
            size.half[e / 2].at[e % 2] = abs1(z);
        }
        return size;
    }

    const ScaledSystem<T> &system_;
    const int top_, left_, width_;
    Patch<Wide> sum_[patches] = {};
    Patch<double> bound_[patches] = {};
    real_t<T> row_sum_[2] = {};
};

// The error is that of the thread's slot.
template <class T>
__device__ __noinline__ ResidualMeasures find_residuals_by_products(const ScaledSystem<T> system,
                                                                    int width) {
    using Tile = ResidualTile<T>;
    constexpr int rows = max_global_threads / warp_size / Tile::warps_abreast * patch_rows;
    __shared__ unsigned worst[wide_slots];
    const int warp = uniform_warp();
    unsigned norm = 0;
    __syncthreads();
    if (threadIdx.x < wide_slots)
        worst[threadIdx.x] = 0;
#pragma unroll 1
    for (int top = 0; top < system.n; top += rows) {
        Tile tile(system, top + warp * patch_rows % rows,
                  warp * patch_rows / rows * Tile::patches * patch_cols, width);
#pragma unroll 1
        for (int first = 0; first < system.n; first += panel_order)
            tile.take_panel(first);
        norm = max(norm, tile.finish(worst));
    }
    norm = across_block(norm, Max{});
    return {from_key<float>(worst[threadIdx.x / slot_lanes]),
            static_cast<float>(from_key<real_t<T>>(norm))};
}

} // namespace bfly::cuda
