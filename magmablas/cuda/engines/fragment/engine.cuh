// The fragment engine, as bfly/device/engine.cuh describes an engine. Lane 4 g + t speaks for slot
// t.
//
// A System holds the block LU of one scaled matrix: -D^-1 on the diagonal, -L below it and U above
// it. Each of its warps has `runs` consecutive fragments of every vector, from fragment first().
// One that `holds_rhs` has the single column of B in its shared memory.
#pragma once

#include "cuda/device/fragment.cuh"
#include "cuda/device/problem.cuh"
#include "cuda/device/slots.cuh"

namespace bfly::cuda {

// Starts a row of the first column of B on its way to the cache.
template <class T> BFLY_DEVICE void prefetch_rhs(const Problem &problem, int64_t s, int row) {
    if (bfly_view_present(&problem.job.b) && row < problem.n)
        prefetch(&matrix_of<T>(problem.job.b, s)(row, 0));
}

template <class System> class FragmentEngine : public SlotsInEveryWarp<fragment_slots> {
    using T = typename System::T;
    using V = work_t<T>;
    using Real = real_t<V>;
    using Wide = wide_t<T>;
    static constexpr int R = System::runs;
    using Vector = V[R];
    static constexpr bool tests_probe = std::is_same_v<V, Wide>; // every slot has its residual

    const Problem &problem_;
    const System &system_;
    const int64_t number_;

    // Of the lane's slot.
    Vector b_, t_, y_;
    int exponent_; // of b's scale
    bool zero_;    // whether b is all zeros
    // After a residual, by slot: ||y||, ||A||, the largest pivot, and the largest entry of
    // the diagonal fragments' inverses.
    float probed_;
    float probe_residual_; // ||p - A z||, in slot 0

    BFLY_DEVICE int row(int r) const { return own_row(system_.first() + r); }
    BFLY_DEVICE bool inside(int r) const { return r + 1 < R || row(r) < problem_.n; }
    BFLY_DEVICE Real row_scale(int r) const { return system_.row_scale[row(r)]; }
    BFLY_DEVICE Real col_scale(int r) const { return system_.col_scale[row(r)]; }

    // The key of the largest magnitude among the lane's own entries.
    template <class Magnitude> BFLY_DEVICE unsigned own_peak(Magnitude magnitude) const {
        unsigned largest = 0;
#pragma unroll
        for (int r = 0; r < R; r++)
            largest = max(largest, key(magnitude(r)));
        return largest;
    }

    // The largest of a key over the lane's column. It is the same in every warp.
    BFLY_DEVICE unsigned column_peak(unsigned own) const {
        unsigned keys[] = {own};
        system_.across_warps(keys);
        return keys[0];
    }

    // The lane's entries of its column of B, or of the identity.
    BFLY_DEVICE void read_rhs(T (&entry)[R], int column, bool solving) const {
        const bool has_b = System::single_rhs || bfly_view_present(&problem_.job.b);
#pragma unroll
        for (int r = 0; r < R; r++)
            if constexpr (System::holds_rhs)
                entry[r] = system_.rhs(row(r));
            else
                entry[r] = T(row(r) == column && !has_b ? 1 : 0);
        if (System::holds_rhs || !solving || !has_b)
            return;
        const Matrix<T> given = matrix_of<T>(problem_.job.b, number_);
        const T *at = &given(row(0), column);
#pragma unroll
        for (int r = 0; r < R; r++, at += fragment_order * given.row)
            if (inside(r))
                entry[r] = in_global(at);
    }

    // A row of A times C y, and of |A| times the weights of bfly/device/rule.h and times C.
    template <class Total> struct Products {
        Total sum;
        Real bound, size;
    };

    template <class Total>
    BFLY_DEVICE void multiply_all(const Real (&weight)[R], Products<Total> (&rows)[R]) const {
        Slot<double> *const x = system_.vectors, *const weights = x + system_.fragments();
#pragma unroll
        for (int r = 0; r < R; r++) {
            x[system_.first() + r].store(parts(y_[r] * col_scale(r)));
            weights[system_.first() + r].store({{weight[r], col_scale(r)}});
        }
        system_.sync();
        for_each_band<V, R>(0, R, [&](int r, auto band) {
            VectorSum<Wide> sum[band.value];
            VectorSum<double> bound[band.value];
            system_.for_each_in_row([&](int j, auto given) {
                const Fragment<T> both[] = {given(r), given(r + band.value - 1)};
                const auto a = [&](int h) { return both[h]; };
                const auto size = [&](int h) {
                    return Plane{{abs1(both[h].at[0]), abs1(both[h].at[1])}};
                };
                add_to_band(sum, band, a, x[j].transposed());
                add_to_band(bound, band, size, weights[j].transposed());
            });
#pragma unroll
            for (int h = 0; h < band.value; h++)
                rows[r + h] = {Total(sum[h].total()), Real(bound[h].by_part.at[0]),
                               Real(bound[h].by_part.at[1])};
        });
    }

    // The same for one column, which in single precision is quicker without converting A.
    BFLY_DEVICE void multiply_one(int column, const Real (&weight)[R],
                                  Products<V> (&rows)[R]) const {
        struct alignas(16) Entry {
            V x;
            Real weight, scale;
        } *const entries = reinterpret_cast<Entry *>(system_.vectors);
#pragma unroll
        for (int r = 0; r < R; r++)
            if (slot() == column)
                entries[row(r)] = {y_[r] * col_scale(r), weight[r], col_scale(r)};
        system_.sync();
#pragma unroll
        for (int r = 0; r < R; r++) {
            V sum[2] = {};
            Real bound = 0, size = 0;
            system_.for_each_in_row([&](int j, auto given) {
                const Fragment<T> a = given(r);
#pragma unroll
                for (int e = 0; e < 2; e++) {
                    const Entry entry = entries[fragment_order * j + 2 * slot() + e];
                    sum[e] = bfly::fma(a.at[e], entry.x, sum[e]);
                    bound += abs1(a.at[e]) * entry.weight;
                    size += abs1(a.at[e]) * entry.scale;
                }
            });
            rows[r] = {row_sum(sum[0] + sum[1]), row_sum(bound), row_sum(size)};
        }
    }

    // The weights of bfly/device/rule.h, times C.
    BFLY_DEVICE void weigh(Real (&weight)[R], Weights weights) const {
#pragma unroll
        for (int r = 0; r < R; r++)
            weight[r] = abs1(y_[r] * col_scale(r));
        if (!rarely(weights.need_norms))
            return;
        const KnownWeights<Real> known = weights.given(norms(y_), [&] { return rhs_norms(); });
#pragma unroll
        for (int r = 0; r < R; r++)
            weight[r] = known(weight[r], col_scale(r));
    }

    // t = b - A y. Returns the key of the lane's own error.
    template <class Total> BFLY_DEVICE unsigned subtract(const Products<Total> (&rows)[R]) {
#pragma unroll
        for (int r = 0; r < R; r++)
            t_[r] = V(Total(b_[r]) - rows[r].sum * real_t<Total>(row_scale(r)));
        return own_peak([&](int r) {
            return error_ratio(abs1(t_[r]), rows[r].bound * row_scale(r) + abs1(b_[r]));
        });
    }

    BFLY_DEVICE Norms<Real> norms(const Vector &v) const {
        unsigned of_scales = 0;
#pragma unroll 1
        for (int j = threadIdx.x % warp_size; j < fragment_order * system_.fragments();
             j += warp_size)
            of_scales = max(of_scales, key(system_.col_scale[j])); // the padding's is the least
        unsigned keys[] = {own_peak([&](int r) { return abs1(v[r]); }),
                           own_peak([&](int r) { return abs1(v[r]) * col_scale(r); })};
        system_.across_warps(keys);
        return {from_key<Real>(keys[0]), from_key<Real>(keys[1]),
                from_key<Real>(warp_max(of_scales))};
    }

    // Of b under R^-1.
    BFLY_DEVICE Norms<Real> rhs_norms() const {
        const auto size = [&](int r) { return inside(r) ? rough_reciprocal(row_scale(r)) : 0; };
        return {from_key<Real>(column_peak(own_peak([&](int r) { return abs1(b_[r]); }))),
                from_key<Real>(column_peak(own_peak([&](int r) { return abs1(b_[r]) * size(r); }))),
                from_key<Real>(column_peak(own_peak(size)))};
    }

    template <class Value> BFLY_DEVICE Value unscaled(Value entry) const {
        return entry * power_of_two<Real>(exponent_);
    }

    // The key of a Real, from those of doubles in all the warp's lanes.
    static BFLY_DEVICE unsigned largest_in_warp(unsigned own) {
        return key(Real(from_key<double>(warp_max(own))));
    }

  public:
    static constexpr bool single_rhs = System::single_rhs, has_rowwise = false;
    // The tensor cores sum single precision in double. Real matrices are suspects or in doubt far
    // more often than complex ones, whose kernel for one column has no registers to spare.
    static constexpr bool has_adjoint = std::is_same_v<T, float>;
    static constexpr bool has_wide_steps = has_adjoint || (!std::is_same_v<T, Wide> && !single_rhs);

    BFLY_DEVICE FragmentEngine(const Problem &problem, const System &system, int64_t number)
        : problem_(problem), system_(system), number_(number) {}

    static BFLY_DEVICE bool fresh() {
        return true;
    }
    BFLY_DEVICE bfly_attempt attempt() const {
        return {system_.pivoted(), false, single_rhs || problem_.check, false};
    }

    // Slots with no column of B take the probe.
    BFLY_DEVICE void load(Round round) {
        const bool solving = round.solves(slot());
        T entry[R];
        Vector probe;
#pragma unroll
        for (int r = 0; r < R; r++)
            probe[r] = static_cast<const V *>(problem_.probe)[row(r)];
        read_rhs(entry, round.column(slot()), solving);
        unsigned peak = 0;
#pragma unroll
        for (int r = 0; r < R; r++) {
            b_[r] = V(conj_if(problem_.job.conjugate, entry[r])) * row_scale(r);
            peak = max(peak, key(b_[r]) | !is_zero(entry[r])); // scaling may take b to zero
        }
        peak = column_peak(peak);
        zero_ = peak == 0;
        exponent_ = zero_ ? 0 : key_exponent<Real>(peak);
        const Real scale = safe_power_of_two<Real>(-exponent_);
#pragma unroll
        for (int r = 0; r < R; r++) {
            t_[r] = b_[r] = solving ? b_[r] * scale : probe[r];
            y_[r] = V(0);
        }
    }

    BFLY_DEVICE void improve(Round round, int, bool open) {
        system_.apply_inverse(t_);
        add(round, open);
    }

    BFLY_DEVICE void add(Round, bool open) {
#pragma unroll
        for (int r = 0; r < R; r++)
            if (open && inside(r))
                y_[r] = V(T(y_[r] + t_[r])); // what is tested is what will be stored
    }

    BFLY_DEVICE float measure(Round round, Weights weights) {
        Real weight[R];
        Products<V> rows[R];
        weigh(weight, weights);
        system_.sync();
        if constexpr (std::is_same_v<V, Wide>)
            multiply_all(weight, rows);
        else
            round.width == 1 ? multiply_one(round.probing, weight, rows)
                             : multiply_all(weight, rows);
        const unsigned probed = own_peak(
            [&](int r) { return slot() == 0 ? abs1(y_[r]) : rows[r].size * row_scale(r); });
        const unsigned pivot = largest_in_warp(system_.pivots.largest_pivot);
        const unsigned inverse = largest_in_warp(system_.pivots.largest_inverse);
        unsigned error = subtract(rows);
        if (tests_probe && round.probing && slot() == 0)
            error = key(float(from_key<Real>(own_peak([&](int r) { return abs1(t_[r]); }))));
        unsigned keys[] = {error, slot() < 2 ? probed : slot() == 2 ? pivot : inverse};
        system_.across_warps(keys);
        probed_ = from_key<Real>(keys[1]);
        return probe_residual_ = from_key<float>(keys[0]);
    }

    BFLY_DEVICE float measure_wide(Round, Weights weights) {
        Real weight[R];
        Products<Wide> rows[R];
        weigh(weight, weights);
        system_.sync();
        multiply_all(weight, rows);
        return from_key<float>(column_peak(subtract(rows)));
    }

    BFLY_DEVICE Norms<Real> correct(Round) {
        system_.apply_inverse(t_);
#pragma unroll
        for (int r = 0; r < R; r++)
            t_[r] = inside(r) ? t_[r] : V(0);
        return norms(t_);
    }

    BFLY_DEVICE float largest_pivot() const {
        return from_key<Real>(column_peak(largest_in_warp(system_.pivots.largest_pivot))) *
               pivot_weight<T>(problem_.route);
    }

    BFLY_DEVICE FactorMeasures measure_factors() const {
        const float weight = pivot_weight<T>(problem_.route);
        return {shuffle(probed_, 1), weight * rough_reciprocal(shuffle(probed_, 3)),
                weight * shuffle(probed_, 2), shuffle(probed_, 0),
                tests_probe ? shuffle(probe_residual_, 0) : 0};
    }

    BFLY_DEVICE float inverse_row_norm() const {
        constexpr unsigned rows = 256;
        unsigned best = 0;
#pragma unroll
        for (int r = 0; r < R; r++)
            best = max(best, key(y_[r]) / rows * rows + row(r));
        const int place = shuffle(column_peak(best), 0) % rows;
        Vector unit;
#pragma unroll
        for (int r = 0; r < R; r++)
            unit[r] = V(row(r) == place ? 1 : 0);
        return system_.transposed_solution_norm(unit);
    }

    BFLY_DEVICE Norms<Real> answer_norms(Round) const {
        return norms(y_);
    }

    BFLY_DEVICE int range(Round, Norms<Real> of_y) const {
        return of_y.template range<real_t<T>>(false, exponent_, zero_);
    }

    BFLY_DEVICE void store(Round round, bool wanted) const {
        const Matrix<T> answer = matrix_of<T>(problem_.job.x, number_);
        T *at = &answer(row(0), round.column(slot()));
#pragma unroll
        for (int r = 0; r < R; r++, at += fragment_order * answer.row)
            if (wanted && inside(r))
                *at = conj_if(problem_.job.conjugate, T(unscaled(y_[r] * col_scale(r))));
    }
};

} // namespace bfly::cuda
