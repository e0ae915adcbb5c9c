// Solves, probes, tests and refines, four columns at a time, for the warp and the block kernel.
//
// A System holds the block LU of one scaled matrix: -D^-1 on the diagonal, -L below it and U above
// it. Each of its warps has `runs` consecutive fragments of every vector, from fragment first().
// A `lone` one serves a checked solve with one column of B, and if it `holds_rhs`, has that column.
#pragma once

#include "cuda/solver/mma/fragment.cuh"

namespace bfly::cuda {

// Starts a row of the first column of B on its way to the cache.
template <class T> BFLY_DEVICE void prefetch_rhs(const Problem &problem, int64_t s, int row) {
    if (bfly_view_present(&problem.job.b) && row < problem.n)
        prefetch(&matrix_of<T>(problem.job.b, s)(row, 0));
}

template <class System> class FragmentColumns {
    using T = typename System::T;
    using V = work_t<T>;
    using Real = real_t<V>;
    using Wide = wide_t<T>;
    static constexpr int R = System::runs, columns = mma_columns;
    using Vector = V[R];

    const Problem &problem_;
    const System &system_;
    const int64_t number_;
    const int t_ = lane_pair();

    // The lane's present column: its number, the exponent of its scale, and its solution.
    int column_, exponent_;
    Vector y_;

    BFLY_DEVICE int row(int r) const { return own_row(system_.first() + r); }
    BFLY_DEVICE bool inside(int r) const { return r + 1 < R || row(r) < problem_.n; }
    BFLY_DEVICE Real row_scale(int r) const { return system_.row_scale[row(r)]; }
    BFLY_DEVICE Real col_scale(int r) const { return system_.col_scale[row(r)]; }
    static BFLY_DEVICE bool any(bool condition) { return __any_sync(whole_warp, condition); }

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
    BFLY_DEVICE void read_rhs(T (&entry)[R], bool solving) const {
        const bool has_b = System::lone || bfly_view_present(&problem_.job.b);
#pragma unroll
        for (int r = 0; r < R; r++)
            if constexpr (System::holds_rhs)
                entry[r] = system_.rhs(row(r));
            else
                entry[r] = T(row(r) == column_ && !has_b ? 1 : 0);
        if (System::holds_rhs || !solving || !has_b)
            return;
        const Matrix<T> given = matrix_of<T>(problem_.job.b, number_);
        const T *at = &given(row(0), column_);
#pragma unroll
        for (int r = 0; r < R; r++, at += fragment_order * given.row)
            if (inside(r))
                entry[r] = in_global(at);
    }

    // Reads the lane's column into b and scales it. Returns whether it is all zeros. Lanes with no
    // column of B take the probe.
    BFLY_DEVICE bool load_rhs(Vector &b, bool solving) {
        T entry[R];
        Vector probe;
#pragma unroll
        for (int r = 0; r < R; r++)
            probe[r] = static_cast<const V *>(problem_.probe)[row(r)];
        read_rhs(entry, solving);
        unsigned largest = 0;
#pragma unroll
        for (int r = 0; r < R; r++) {
            b[r] = V(conj_if(problem_.job.conjugate, entry[r])) * row_scale(r);
            largest = max(largest, key(b[r]) | !is_zero(entry[r])); // scaling may take b to zero
        }
        largest = column_peak(largest);
        exponent_ = largest != 0 ? key_exponent<Real>(largest) : 0;
        const Real scale = safe_power_of_two<Real>(-exponent_);
#pragma unroll
        for (int r = 0; r < R; r++)
            b[r] = solving ? b[r] * scale : probe[r];
        return largest == 0;
    }

    // A row of A times C y, and of |A| times the weights of common/rule.h and times C.
    struct Products {
        V sum;
        Real bound, size;
    };

    BFLY_DEVICE void multiply_all(const Real (&weight)[R], Products (&rows)[R]) const {
        Slot<double> *const x = system_.vectors, *const weights = x + system_.fragments();
#pragma unroll
        for (int r = 0; r < R; r++) {
            x[system_.first() + r].store(parts(y_[r] * col_scale(r)));
            weights[system_.first() + r].store({{weight[r], col_scale(r)}});
        }
        system_.sync();
#pragma unroll
        for (int r = 0; r < R; r++) {
            VectorSum<Wide> sum;
            Plane bound = {};
            system_.for_each_in_row(r, [&](int j, Fragment<T> a) {
                sum.add(a, x[j].transposed());
                accumulate(bound, {{abs1(a.at[0]), abs1(a.at[1])}}, weights[j].transposed());
            });
            rows[r] = {V(sum.total()), Real(bound.at[0]), Real(bound.at[1])};
        }
    }

    // The same for one column, which in single precision is quicker without converting A.
    BFLY_DEVICE void multiply_one(int column, const Real (&weight)[R], Products (&rows)[R]) const {
        struct alignas(16) Entry {
            V x;
            Real weight, scale;
        } *const entries = reinterpret_cast<Entry *>(system_.vectors);
#pragma unroll
        for (int r = 0; r < R; r++)
            if (t_ == column)
                entries[row(r)] = {y_[r] * col_scale(r), weight[r], col_scale(r)};
        system_.sync();
#pragma unroll
        for (int r = 0; r < R; r++) {
            V sum[2] = {};
            Real bound = 0, size = 0;
            system_.for_each_in_row(r, [&](int j, Fragment<T> a) {
#pragma unroll
                for (int e = 0; e < 2; e++) {
                    const Entry entry = entries[fragment_order * j + 2 * t_ + e];
                    sum[e] = bfly::fma(a.at[e], entry.x, sum[e]);
                    bound += abs1(a.at[e]) * entry.weight;
                    size += abs1(a.at[e]) * entry.scale;
                }
            });
            rows[r] = {row_sum(sum[0] + sum[1]), row_sum(bound), row_sum(size)};
        }
    }

    // The weights of common/rule.h, times C.
    BFLY_DEVICE void weigh(Real (&weight)[R]) const {
#pragma unroll
        for (int r = 0; r < R; r++)
            weight[r] = abs1(y_[r] * col_scale(r));
        if (!system_.pivoted())
            return;
        unsigned norms[] = {own_peak([&](int r) { return abs1(y_[r]); }),
                            own_peak([&](int r) { return weight[r]; })};
        system_.across_warps(norms);
#pragma unroll
        for (int r = 0; r < R; r++)
            weight[r] = ::fmin(from_key<Real>(norms[0]) * col_scale(r), from_key<Real>(norms[1]));
    }

    struct Measures {
        float error; // of common/rule.h
        Real probed; // by column: ||y||, ||A||, and the largest pivot squared
    };

    // t = b - R A C y for `width` columns from `first`.
    BFLY_DEVICE Measures residual(const Vector &b, Vector &t, int first, int width) const {
        Real weight[R];
        Products rows[R];
        weigh(weight);
        system_.sync();
        if constexpr (std::is_same_v<V, Wide>)
            multiply_all(weight, rows);
        else
            width == 1 ? multiply_one(first, weight, rows) : multiply_all(weight, rows);
#pragma unroll
        for (int r = 0; r < R; r++)
            t[r] = b[r] - rows[r].sum * row_scale(r);
        const unsigned probed =
            own_peak([&](int r) { return t_ == 0 ? abs1(y_[r]) : rows[r].size * row_scale(r); });
        unsigned keys[] = {own_peak([&](int r) {
                               return error_ratio(abs1(t[r]),
                                                  rows[r].bound * row_scale(r) + abs1(b[r]));
                           }),
                           t_ < 2 ? probed : system_.pivot_key};
        system_.across_warps(keys);
        return {from_key<float>(keys[0]), from_key<Real>(keys[1])};
    }

    // Judges the probe's solution, which is column 0.
    BFLY_DEVICE int judge_probe(Real probed) const {
        const Real pivot = sqrtf(shuffle(probed, 2)) * pivot_weight<T>(problem_.route);
        return problem_.judge_probe(system_.pivoted() ? Attempt::pivoted : Attempt::unpivoted,
                                    shuffle(probed, 1), pivot, shuffle(probed, 0));
    }

    // Stores the columns for which `solving` holds, if all are in range. Returns whether they are.
    BFLY_DEVICE bool store_answer(bool solving, bool zero_column) const {
        T x[R];
#pragma unroll
        for (int r = 0; r < R; r++)
            x[r] = T(y_[r] * col_scale(r) * power_of_two<Real>(exponent_));
        const unsigned largest = column_peak(own_peak([&](int r) { return x[r]; }));
        if (any(solving && !in_range<real_t<T>>(largest, zero_column)))
            return false;
        const Matrix<T> answer = matrix_of<T>(problem_.job.x, number_);
        T *at = &answer(row(0), column_);
#pragma unroll
        for (int r = 0; r < R; r++, at += fragment_order * answer.row)
            if (solving && inside(r))
                *at = conj_if(problem_.job.conjugate, x[r]);
        return true;
    }

    // Solves for `width` columns, beside the probe if `probing`, which then sets `outcome`. Stores
    // them if all pass, and returns whether they did.
    BFLY_DEVICE bool solve_round(int width, bool probing, Progress &progress, int &outcome) {
        const bool solving = t_ >= probing && t_ < probing + width;
        column_ = progress.column + t_ - probing;
        Vector b, t;
        const bool zero_column = load_rhs(b, solving);
#pragma unroll
        for (int r = 0; r < R; r++) {
            t[r] = b[r];
            y_[r] = V(0);
        }
        bool open = true; // whether the lane's y still changes
        float error = 0;
        int step = 0;
        for (;; step++) {
            system_.apply_inverse(t);
#pragma unroll
            for (int r = 0; r < R; r++)
                if (open && inside(r))
                    y_[r] = V(T(y_[r] + t[r])); // what is tested is what will be stored
            if (!System::lone && !problem_.check)
                break;
            const Measures measured = residual(b, t, probing, width);
            if (probing && step == 0 && any((outcome = judge_probe(measured.probed)) < 0))
                return false;
            error = open && solving ? measured.error : error;
            open = open && !(error <= problem_.limits.error(step));
            if (!any(open))
                break;
            if (step == problem_.max_refinements)
                return false;
        }
        if (!store_answer(solving, zero_column))
            return false;
        progress.error = fmaxf(progress.error, error);
        progress.refinements = max(progress.refinements, step);
        progress.column += width;
        return true;
    }

    BFLY_DEVICE void solve_rounds(Progress &progress, int &outcome) {
        for (bool probing = problem_.check; progress.column < problem_.job.nrhs; probing = false) {
            // The probe shares the round that would not be full anyway.
            const int left = problem_.job.nrhs - progress.column;
            if (!solve_round(probing ? left % columns : min(left, columns), probing, progress,
                             outcome))
                break;
        }
    }

  public:
    BFLY_DEVICE FragmentColumns(const Problem &problem, const System &system, int64_t number)
        : problem_(problem), system_(system), number_(number) {}

    // Solves from progress.column on, for as long as columns pass, and reports.
    BFLY_DEVICE void solve(Progress progress) {
        int outcome = problem_.check ? BFLY_SOLVED : BFLY_UNCHECKED;
        if constexpr (System::lone)
            solve_round(1, true, progress, outcome);
        else
            solve_rounds(progress, outcome);
        if (problem_.job.details)
            progress.error = from_key<float>(row_max(key(progress.error)));
        if (System::thread() == 0)
            problem_.report(number_, progress, outcome, problem_.route);
    }
};

} // namespace bfly::cuda
