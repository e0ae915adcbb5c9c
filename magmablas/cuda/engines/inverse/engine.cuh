// The inverse engine, as bfly/device/engine.cuh describes an engine. It holds a rough inverse of
// the scaled and mixed matrix, in split halves, so a solve is one product. Residuals are in the
// type's own precision. Lane 4 g + t speaks for slot t, and has two rows of its vectors.
#pragma once

#include "cuda/device/slots.cuh"
#include "cuda/engines/inverse/invert.cuh"
#include "cuda/engines/inverse/prepare.cuh"

namespace bfly::cuda {

template <class Layout, bool SingleRhs>
class InverseEngine : public SlotsInEveryWarp<fragment_slots> {
    using T = typename Layout::T;
    using Real = real_t<T>;
    static constexpr int F = Layout::fragments, W = Layout::warps;

    const Problem &problem_;
    const int64_t number_;
    const KeptMatrix<Layout> a_{problem_, number_};
    BlockMaximum<Layout> across_block_;
    InverseScales scales_;
    LeftFactor inverse_[F];
    float norm_, inverse_norm_;
    Residual probe_ = {};

    // Of the lane's slot.
    T b_[2], y_[2];
    Single t_[2];
    unsigned peak_of_t_; // a key
    int exponent_;       // of b's scale
    bool zero_;          // whether b is all zeros

    static BFLY_DEVICE auto &vectors() { return Layout::store().vectors; }
    BFLY_DEVICE bool inside(int h) const { return h == 0 || Layout::row(h) < problem_.n; }
    BFLY_DEVICE Real column_scale(int h) const { return scales_.column<Layout>(Layout::row(h)); }

    // The largest of each magnitude over the slot's rows.
    template <class... Magnitude> BFLY_DEVICE auto peaks(Magnitude... magnitude) {
        struct {
            unsigned keys[sizeof...(Magnitude)];
        } found = {{max(key(magnitude(0)), key(magnitude(1)))...}};
        across_block_(found.keys);
        return found;
    }

    // Splits the inverse, and finds its norm and that of A.
    BFLY_DEVICE void keep(const FragmentPair (&m)[F]) {
        constexpr float of_butterflies = 2.83F; // three steps, each sqrt(2) times a unitary one
        float sums[2] = {};
#pragma unroll
        for (int j = 0; j < F; j++) {
            inverse_[j] = {split(m[j].half(0)), split(m[j].half(1))};
#pragma unroll
            for (int h = 0; h < 2; h++)
                sums[h] += abs1(m[j].get(h, 0)) + abs1(m[j].get(h, 1));
        }
        sums[1] = Layout::row(1) < Layout::order ? sums[1] : 0;
        unsigned keys[] = {key(scales_.row_sum), max(key(row_sum(sums[0])), key(row_sum(sums[1])))};
        across_block_(keys);
        norm_ = from_key<float>(keys[0]);
        inverse_norm_ = of_butterflies * from_key<float>(keys[1]);
    }

    // The lane's two entries of the inverse times the vectors that are in `right`.
    BFLY_DEVICE void multiply_by_inverse() {
        constexpr int chains = 4;
        float sums[chains][4] = {};
#pragma unroll
        for (int j = 0; j < F; j++)
            inverse_[j].add_to(sums[j % chains], vectors().right[j].right());
        const auto total = [&](int k) {
            return (sums[0][k] + sums[1][k]) + (sums[2][k] + sums[3][k]);
        };
        t_[0] = {total(0), total(1)};
        t_[1] = {total(2), total(3)};
    }

    // t = M^T t for the columns' butterflies, whose second level pairs the rows of two warps.
    BFLY_DEVICE void unmix() {
        const Butterfly<Single> butterfly = column_butterfly<Layout>();
        Single *const mixed = vectors().mixed[slot()];
        mixed[Layout::row(0)] = t_[0];
        mixed[Layout::row(1)] = t_[1];
        __syncthreads();
#pragma unroll
        for (int h = 0; h < 2; h++) {
            const int length = fragment_order * (h == 0 ? W : F - W), own = Layout::row(h);
            const int gap = fragment_order * ceil_div(length, 2 * fragment_order);
            if (const int along = Layout::row(0); along + gap < length)
                t_[h] = t_[h] + mixed[own + gap];
            else if (gap <= along && along < length)
                t_[h] = mul(butterfly.phase(1, own), mixed[own - gap] - t_[h]);
        }
        if (Layout::row(1) < Layout::order)
            mix_pair<true>(t_[0], t_[1], butterfly.phase(0, Layout::row(1)));
    }

    // t = A^-1 t.
    BFLY_DEVICE void solve() {
        constexpr int lifted = 11, least = -100; // exponents of t's largest entry
        const int shift = lifted - max(key_exponent<float>(peak_of_t_), least);
#pragma unroll
        for (int h = 0; h < 2; h++)
            t_[h] = t_[h] * safe_power_of_two<float>(shift - 1);
        mix_pair<false>(t_[0], t_[1], row_phase<Layout>());
#pragma unroll
        for (int h = 0; h < 2; h++) { // [re im] [t; i t] has a product's two parts side by side
            const float re = t_[h].real(), im = t_[h].imag();
            vectors().right[threadIdx.x / warp_size + h * W].store(split({{{re, -im}, {im, re}}}));
        }
        __syncthreads();
        multiply_by_inverse();
        unmix();
#pragma unroll
        for (int h = 0; h < 2; h++)
            t_[h] = inside(h) ? t_[h] * safe_power_of_two<float>(1 - shift) : Single(0);
    }

    BFLY_DEVICE void share_weights(Weights weights) {
        Real weight[] = {abs1(y_[0]) * column_scale(0), abs1(y_[1]) * column_scale(1)};
        if (rarely(weights.need_norms)) {
            const KnownWeights<Real> known = weights.given(norms(y_), [&] { return rhs_norms(); });
#pragma unroll
            for (int h = 0; h < 2; h++)
                weight[h] = known(weight[h], column_scale(h));
        }
#pragma unroll
        for (int h = 0; h < 2; h++)
            vectors().weights[slot()][Layout::row(h)] = weight[h];
    }

    // The products of the slots in use. Those of the others mean nothing.
    template <class Total, bool Bounded> BFLY_DEVICE RowProducts<Total> multiply(Round round) {
        const int used = round.probing + round.width;
#pragma unroll
        for (int h = 0; h < 2; h++)
            vectors().x[slot()][Layout::row(h)] = y_[h] * column_scale(h);
        __syncthreads();
        if constexpr (std::is_same_v<Total, Single>) {
            return used <= 2 ? multiply_rows<Total, 2, Bounded>(a_, 0)
                             : multiply_rows<Total, slots, Bounded>(a_, 0);
        } else {
            if constexpr (compiled_with_fp64 && std::is_same_v<T, Total>)
                if (!rarely(!problem_.fast_fp64))
                    return multiply_fragments<Bounded>(a_);
            RowProducts<Total> rows;
#pragma unroll 1
            for (int s = 0; s < used; s++)
                if (const auto one = multiply_rows<Total, 1, Bounded>(a_, s); s == slot())
                    rows = one;
            return rows;
        }
    }

    // t = b - A y. Returns the residual test's errors, from before t is rounded, which could take a
    // tiny row to zero.
    template <class Total, bool Bounded> BFLY_DEVICE Fragment<float> subtract(Round round) {
        const RowProducts<Total> rows = multiply<Total, Bounded>(round);
        Fragment<float> errors;
#pragma unroll
        for (int h = 0; h < 2; h++) {
            const real_t<Total> scale = scales_.row[h];
            const Total r = Total(b_[h]) - rows.sum[h] * scale;
            t_[h] = slot() < round.probing + round.width ? Single(r) : Single(0);
            errors.at[h] = error_ratio(Real(abs1(r)), Real(rows.bound[h] * scale) + abs1(b_[h]));
        }
        return errors;
    }

    // The probe needs no error, so its slot finds ||z|| instead.
    template <class Total> BFLY_DEVICE float measure_in(Round round, Weights weights) {
        share_weights(weights);
        const Fragment<float> errors = subtract<Total, true>(round);
        const bool solving = round.solves(slot());
        const auto found = peaks([&](int h) { return solving ? errors.at[h] : float(abs1(y_[h])); },
                                 [&](int h) { return abs1(t_[h]); });
        peak_of_t_ = found.keys[1];
        probe_ = {from_key<float>(shuffle(found.keys[1], 0)),
                  from_key<float>(shuffle(found.keys[0], 0))};
        return from_key<float>(found.keys[0]);
    }

    // Of a vector under the diagonal matrix whose entries are scale(h).
    template <class V, class Scale>
    BFLY_DEVICE Norms<Real> norms(const V (&v)[2], Scale scale, bool identity) {
        const auto plain = [&](int h) { return Real(abs1(v[h])); };
        if (identity) {
            const Real norm = from_key<Real>(peaks(plain).keys[0]);
            return {norm, norm, 1};
        }
        const auto found = peaks(plain, [&](int h) { return plain(h) * scale(h); });
        const auto of_scales = peaks([&](int h) { return inside(h) ? scale(h) : 0; });
        return {from_key<Real>(found.keys[0]), from_key<Real>(found.keys[1]),
                from_key<Real>(of_scales.keys[0])};
    }

    template <class V> BFLY_DEVICE Norms<Real> norms(const V (&v)[2]) {
        return norms(
            v, [&](int h) { return column_scale(h); }, scales_.balanced);
    }

    // Of b under R^-1.
    BFLY_DEVICE Norms<Real> rhs_norms() {
        return norms(
            b_, [&](int h) { return Real(inside(h) ? rough_reciprocal(scales_.row[h]) : 0); },
            false);
    }

  public:
    static constexpr bool single_rhs = SingleRhs, has_rowwise = false, has_adjoint = false;
    static constexpr bool has_wide_steps = std::is_same_v<T, Single>;

    BFLY_DEVICE InverseEngine(const Problem &problem, int64_t number)
        : problem_(problem), number_(number) {}

    // Calls loaded() once A has arrived.
    template <class Loaded> BFLY_DEVICE void invert(Loaded loaded) {
        FragmentPair m[F];
        a_.copy();
        scales_ = InversePreparation<Layout>(m, across_block_).run(a_);
        loaded();
        const bool whole = Inversion<Layout>(m).run();
        keep(m);
        inverse_norm_ = whole ? inverse_norm_ : INFINITY;
    }

    static BFLY_DEVICE bool fresh() {
        return true;
    }
    static BFLY_DEVICE bfly_attempt attempt() {
        return {false, false, true, false};
    }

    // Slots with no column of B take the probe.
    BFLY_DEVICE void load(Round round) {
        const bool solving = round.solves(slot());
        unsigned peak[] = {0};
#pragma unroll
        for (int h = 0; h < 2; h++) {
            T entry(0);
            if (inside(h))
                entry = solving ? problem_.rhs<T>(number_, Layout::row(h), round.column(slot()))
                                : T(Layout::store().probe[Layout::row(h)]);
            b_[h] = entry * Real(solving ? scales_.row[h] : 1);
            peak[0] = max(peak[0], key(b_[h]) | !is_zero(entry)); // scaling may take b to zero
        }
        across_block_(peak);
        zero_ = peak[0] == 0;
        exponent_ = zero_ || !solving ? 0 : key_exponent<Real>(peak[0]);
        peak_of_t_ = key(1.0F);
#pragma unroll
        for (int h = 0; h < 2; h++) {
            b_[h] = b_[h] * safe_power_of_two<Real>(-exponent_);
            t_[h] = Single(b_[h]);
            y_[h] = T(0);
        }
    }

    BFLY_DEVICE void improve(Round round, int, bool open) {
        solve();
        add(round, open);
    }

    BFLY_DEVICE void add(Round, bool open) {
#pragma unroll
        for (int h = 0; h < 2; h++)
            y_[h] = open ? y_[h] + T(t_[h]) : y_[h];
    }

    BFLY_DEVICE Residual find_residual(Round round) {
        subtract<T, false>(round);
        const auto found =
            peaks([&](int h) { return abs1(t_[h]); }, [&](int h) { return float(abs1(y_[h])); });
        peak_of_t_ = found.keys[0];
        return {from_key<float>(found.keys[0]), from_key<float>(found.keys[1])};
    }

    BFLY_DEVICE InverseMeasures measure_factors() const {
        return {norm_, inverse_norm_, probe_};
    }

    BFLY_DEVICE float measure(Round round, Weights weights) {
        return measure_in<T>(round, weights);
    }

    BFLY_DEVICE float measure_wide(Round round, Weights weights) {
        return measure_in<wide_t<T>>(round, weights);
    }

    BFLY_DEVICE Norms<Real> correct(Round) {
        solve();
        return norms(t_);
    }

    BFLY_DEVICE Norms<Real> answer_norms(Round) {
        return norms(y_);
    }

    BFLY_DEVICE int range(Round, Norms<Real> of_y) const {
        return of_y.range(false, exponent_, zero_);
    }

    BFLY_DEVICE void store(Round round, bool wanted) const {
#pragma unroll
        for (int h = 0; h < 2; h++)
            if (wanted && inside(h))
                JobOperand<T>{problem_, number_}.set_x(Layout::row(h), round.column(slot()),
                                                       y_[h] * column_scale(h) *
                                                           power_of_two<Real>(exponent_));
    }
};

} // namespace bfly::cuda

namespace bfly::device::detail {
template <class Layout, bool SingleRhs>
constexpr bool has_rough_inverse<cuda::InverseEngine<Layout, SingleRhs>> = true;
} // namespace bfly::device::detail
