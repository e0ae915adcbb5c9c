// The block LU of a system of F x F fragments in one warp. L and the inverses of the diagonal stay
// in its registers, and U goes to shared memory.
#pragma once

#include "cuda/engines/fragment/invert.cuh"

namespace bfly::cuda {

// Where the elimination finds the matrix above its diagonal fragments. If that is mirrored from the
// store, so is what lies below them, and L is not kept: it is U^H D^-1.
enum class Upper { in_registers, in_store, mirrored };

template <class Scalar, class Held, int F, Upper From> class WarpFactors {
  public:
    using T = Scalar;
    static constexpr int runs = F;

  protected:
    using Work = work_t<T>;
    using Real = real_t<Work>;
    using Wide = wide_t<T>;
    static constexpr int N = fragment_order * F;

    struct Store {
        Slot<Held> upper[F * (F - 1) / 2]; // by columns
        Slot<double> vectors[2 * F];
        Real row_scale[N], col_scale[N];
    };

  private:
    Store &store_;
    Fragment<Wide> inverse_[F];

    // A band of fragments from (i, j) down, after steps 0 to k - 1.
    template <int Height>
    BFLY_DEVICE void catch_up(int i, int j, int k, Band<Height> band, Fragment<Wide> *to) const {
        ProductSum<Wide> sum[Height];
#pragma unroll
        for (int h = 0; h < Height; h++)
            sum[h] = From == Upper::in_store && i + h < j   ? upper(i + h, j).load()
                     : From == Upper::mirrored && i + h > j ? upper(j, i + h).adjoint()
                                                            : lu_[i + h][j];
#pragma unroll
        for (int m = 0; m < k; m++)
            add_to_band(
                sum, band, [&](int h) { return lu_[i + h][m]; }, upper(m, j).transposed());
#pragma unroll
        for (int h = 0; h < Height; h++)
            to[h] = k == 0 ? sum[h].by_real : sum[h].total();
    }

    // A vector as a factor in products, by way of one of the vectors' places.
    BFLY_DEVICE Plane operand(int place, Wide x) const {
        vectors[place].store(parts(x));
        __syncwarp();
        return vectors[place].transposed();
    }

  protected:
    Fragment<Held> lu_[F][F];

    explicit BFLY_DEVICE WarpFactors(Store &store) : store_(store) {}

    BFLY_DEVICE Slot<Held> &upper(int i, int j) const {
        return store_.upper[j * (j - 1) / 2 + i];
    }

    // Crout's order, up to row n.
    BFLY_DEVICE void eliminate(int n) {
        Slot<Wide> &in_transit = *reinterpret_cast<Slot<Wide> *>(vectors);
        auto &scratch = *reinterpret_cast<InversionScratch<T> *>(vectors);
        static_assert(sizeof scratch <= sizeof store_.vectors);
#pragma unroll
        for (int k = 0; k < F; k++) {
            Fragment<Wide> row, column[F];
            const bool has_row = From == Upper::mirrored || (From == Upper::in_store && k == 0);
#pragma unroll
            for (int j = k + 1; j < F && !has_row; j++) {
                catch_up(k, j, k, Band<1>{}, &row);
                upper(k, j).store(converted<Held>(row));
            }
            // Only a fragment that shares the diagonal's band comes before the inversion.
            const int rest = k + (!is_complex_v<T> && (F - k) % 2 == 0 ? 2 : 1);
            for_each_band<Wide, F>(k, rest,
                                   [&](int i, auto band) { catch_up(i, k, k, band, column + i); });
            inverse_[k] = column[k];
            Fragment<Wide> right;
            pivots.invert(inverse_[k], right, scratch,
                          k + 1 < F ? fragment_order : n - k * fragment_order);
            __syncwarp();
            if (k + 1 == F)
                break;
            if constexpr (is_complex_v<T>) {
                in_transit.store(inverse_[k]);
                __syncwarp();
                right = in_transit.transposed();
            }
            for_each_band<Wide, F>(k + 1, F, [&](int i, auto band) {
                if (i >= rest)
                    catch_up(i, k, k, band, column + i);
                ProductSum<Wide> sum[band.value];
                add_to_band(
                    sum, band, [&](int h) { return column[i + h]; }, right);
#pragma unroll
                for (int h = 0; h < band.value; h++) {
                    if (From == Upper::mirrored && k > 0)
                        upper(k, i + h).store_adjoint(converted<Held>(column[i + h]));
                    lu_[i + h][k] = sum[h].template total<Held>();
                }
            });
            if constexpr (From == Upper::mirrored || is_complex_v<T>)
                __syncwarp();
        }
    }

    BFLY_DEVICE void substitute(Work (&t)[F]) const {
        VectorSum<Wide> sum[F];
#pragma unroll
        for (int k = 0; k < F; k++)
            sum[k] = {{{t[k], Wide(0)}}};
#pragma unroll
        for (int k = 0; k + 1 < F; k++) {
            Plane x = operand(k, sum[k].total());
            if constexpr (From == Upper::mirrored)
                x = operand(F + k, VectorSum<Wide>{}.add(inverse_[k], x).total());
            for_each_band<Wide, F>(k + 1, F, [&](int i, auto band) {
                const auto lower = [&](int h) {
                    return From == Upper::mirrored ? upper(k, i + h).adjoint() : lu_[i + h][k];
                };
                add_to_band(sum + i, band, lower, x);
            });
        }
#pragma unroll
        for (int k = F - 1; k >= 0; k--) {
            const Wide negated =
                VectorSum<Wide>{}.add(inverse_[k], operand(k, sum[k].total())).total();
            t[k] = -Work(negated);
            const Plane x = k > 0 ? operand(F + k, negated) : Plane{};
            for_each_band<Wide, F>(0, k, [&](int i, auto band) {
                add_to_band(
                    sum + i, band, [&](int h) { return upper(i + h, k).load(); }, x);
            });
        }
    }

    // t = -L^-T U^-T t.
    BFLY_DEVICE void substitute_transposed(Work (&t)[F]) const {
        VectorSum<Wide> sum[F];
#pragma unroll
        for (int k = 0; k < F; k++)
            sum[k] = {{{t[k], Wide(0)}}};
#pragma unroll
        for (int k = 0; k < F; k++) {
            sum[k] = VectorSum<Wide>{}.add(transposed(inverse_[k]), operand(k, sum[k].total()));
            const Plane x = operand(F + k, sum[k].total());
#pragma unroll
            for (int i = k + 1; i < F; i++)
                sum[i].add(upper(k, i).transposed(), x);
        }
#pragma unroll
        for (int k = F - 1; k >= 0; k--) {
            t[k] = Work(sum[k].total());
            const Plane x = operand(k, sum[k].total());
#pragma unroll
            for (int i = k - 1; i >= 0; i--)
                sum[i].add(transposed(lu_[k][i]), x);
        }
    }

  public:
    Slot<double> *const vectors = store_.vectors;
    Real *const row_scale = store_.row_scale, *const col_scale = store_.col_scale;
    PivotKeys pivots;

    static BFLY_DEVICE int fragments() {
        return F;
    }
    static BFLY_DEVICE int thread() {
        return threadIdx.x % warp_size;
    }
    static BFLY_DEVICE int first() {
        return 0;
    }
    static BFLY_DEVICE bool pivoted() {
        return false;
    }
    static BFLY_DEVICE void sync() {
        __syncwarp();
    }

    template <int Keys> static BFLY_DEVICE void across_warps(unsigned (&keys)[Keys]) {
        __syncwarp();
#pragma unroll
        for (unsigned &value : keys)
            value = column_max(value);
    }
};

} // namespace bfly::cuda
