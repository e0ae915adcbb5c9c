// The wide engine's pass over the caller's matrix.
#pragma once

#include "cuda/engines/global/residual.cuh"
#include "cuda/engines/global/wide_product.cuh"

namespace bfly::cuda {

// A y and |A| w for one block of rows. The scales are applied as doubles.
template <class T, bool Hermitian> class WideResidual {
    using Real = real_t<T>;
    using Wide = wide_t<T>;
    using Product = WideProduct<T>;
    static constexpr int patches = Product::patches;
    // Double precision sums this many terms apart: in one long chain, terms that are all alike
    // would round all one way.
    static constexpr int terms = std::is_same_v<T, Wide> ? 2 * wide_depth : 0;

  public:
    BFLY_DEVICE WideResidual(const ScaledSystem<T> &system, int top, int width)
        : system_(system), top_(top), product_{uniform(width)} {}

    // A Hermitian matrix goes in two parts: its lower triangle, and then that one's adjoint.
    BFLY_DEVICE void multiply() {
#pragma unroll 1
        for (int upper = 0; upper <= Hermitian; upper++) {
            const Matrix<T> a = upper ? system_.a.m.transposed() : system_.a.m;
            const auto read = [&](int i) {
                const int end = top_ + i < n_ ? n_ : 0, past = min(top_ + i + 1, end);
                return upper ? Span{past, end} : Span{0, Hermitian ? past : end};
            };
            const Span all = {upper ? top_ : 0,
                              Hermitian && !upper ? min(top_ + wide_rows, n_) : n_};
            RowFeed<T, int64_t> feed(corner(a, top_, 0), all.begin, read);
            product_.run(
                feed, all, [&](WideStage<T> &stage, int first) { request(stage, first); },
                [&](const WideStage<T> &stage, int first) { use(stage, first, upper); });
        }
    }

    // Writes r, and raises the keys of the columns' errors. Returns that of the largest row sum.
    BFLY_DEVICE unsigned finish(unsigned *worst) {
        const int line = top_ + product_.line;
        double scale[2];
#pragma unroll
        for (int h = 0, i = line + lane_row(); h < 2; h++, i += fragment_order)
            scale[h] = power_of_two<double>(system_.row_exponent[min(i, n_ - 1)]);
        product_.for_each_patch([&](int f, int left) {
            const Matrix<T, int> r = {system_.r + line + left * system_.pitch, 1, system_.pitch};
            const Patch<T> b = Patch<T>::load(r, n_ - line, product_.width - left);
#pragma unroll
            for (int e = 0, c = left + lane_pair(); e < 2; e++, c += quad) {
                unsigned error = 0;
#pragma unroll
                for (int h = 0, i = line + lane_row(); h < 2; h++, i += fragment_order) {
                    const Wide sum = (settled_[f].half[h].at[e] + sum_[f].half[h].at[e]) * scale[h];
                    const T own = b.half[h].at[e];
                    if (i < n_ && c < product_.width)
                        error = max(error, system_.note(i, c, own, T(Wide(own) - sum),
                                                        Real(bound_[f].half[h].at[e] * scale[h])));
                }
                if (error = column_max(error); lane_row() == 0)
                    atomicMax(worst + c, error);
            }
        });
        return max(key(Real(row_sum(size_[0]) * scale[0])),
                   key(Real(row_sum(size_[1]) * scale[1])));
    }

  private:
    BFLY_DEVICE void request(WideStage<T> &stage, int first) const {
        constexpr int reals = sizeof(T) / sizeof(Real);
        const Real *weights = reinterpret_cast<const Real *>(system_.weight + first);
        request_vectors(stage.vectors, {system_.y + first, 1, system_.pitch}, n_ - first,
                        product_.width);
        request_vectors(stage.weights, {weights, reals, reals * system_.pitch}, n_ - first,
                        product_.width);
        if (threadIdx.x < wide_depth / 2)
            start_copy(
                stage.exponents[threadIdx.x],
                reinterpret_cast<const ExponentPair *>(system_.col_exponent + first)[threadIdx.x]);
    }

    BFLY_DEVICE void use(const WideStage<T> &stage, int first, bool conjugate) {
#pragma unroll
        for (int k = 0; k < wide_depth / patch_cols; k++) {
            Patch<Wide> a = product_.entries(stage, k);
            Patch<double> size;
            if constexpr (Hermitian && is_complex_v<T>)
                a.for_each([&](Wide &z, int i, int j) {
                    const bool diagonal = top_ + product_.line + i == first + k * patch_cols + j;
                    z.imag(diagonal ? 0 : conjugate ? -z.imag() : z.imag());
                });
#pragma unroll
            for (int e = 0, j = k * patch_cols + lane_pair(); e < 2; e++, j += quad) {
                const double scale = power_of_two<double>(stage.exponents[j / 2].at[j % 2]);
#pragma unroll
                for (int h = 0; h < 2; h++) {
                    a.half[h].at[e] = a.half[h].at[e] * scale;
                    size_[h] += size.half[h].at[e] = abs1(a.half[h].at[e]);
                }
            }
            product_.for_each_patch([&](int f, int c) {
                multiply_add(sum_[f], a, stage.vectors.block(k, c));
                multiply_add(bound_[f], size, stage.weights.block(k, c));
            });
        }
        if constexpr (terms > 0)
            if ((first + wide_depth) % terms == 0)
                settle();
    }

    BFLY_DEVICE void settle() {
#pragma unroll
        for (int f = 0; f < patches; f++) {
#pragma unroll
            for (int e = 0; e < Patch<T>::size; e++) {
                Wide &total = settled_[f].half[e / 2].at[e % 2];
                total = total + sum_[f].half[e / 2].at[e % 2];
            }
            sum_[f] = {};
        }
    }

    const ScaledSystem<T> &system_;
    const int n_ = uniform(system_.n), top_;
    const Product product_;
    Patch<Wide> sum_[patches] = {}, settled_[patches] = {};
    Patch<double> bound_[patches] = {};
    double size_[2] = {}; // the lane's share of the sums of its rows of |A| C
};

} // namespace bfly::cuda
