// The global engine's passes over the caller's matrix. Loads in flight set their speed, so they are
// functions, which have all the registers to themselves.
#pragma once

#include "bfly/device/wide_sum.cuh"
#include "cuda/engines/global/hermitian.cuh"
#include "cuda/engines/global/substitute.cuh"

namespace bfly::cuda {

// A y = b for a round's columns. Each array of vectors has a column every `pitch` entries.
template <class T> struct ScaledSystem {
    GivenMatrix<T> a;
    const short *row_exponent, *col_exponent;
    const T *y;
    const T *weight; // w of bfly/device/rule.h, in the real parts
    T *r;            // b before a pass, and the residual after it
    int n, pitch;
    int top = 0, end = n; // the rows that a pass takes

    BFLY_DEVICE T y_at(int j, int c) const { return in_global(y + j + c * pitch); }
    BFLY_DEVICE real_t<T> weight_at(int j, int c) const {
        return bfly::real(in_global(weight + j + c * pitch));
    }

    // Entries of row i, from column `first` on.
    template <int Count> BFLY_DEVICE void load(T (&row)[Count], int i, int first) const {
        if (a.hermitian)
            load_hermitian_row(row, a.m, i, first);
        else
            load_row(row, &a.m(i, first), a.m.col);
    }

    // Calls visit(entry, j, k) along row i of the scaled matrix, with `Loads` in flight, of which
    // this is the k-th. The few at the end each count as the last.
    template <int Loads, class Visit> BFLY_DEVICE void for_each_in_row(int i, Visit visit) const {
        const int of_row = row_exponent[i];
        const auto take = [&](T entry, int j, int k) {
            visit(equilibrated(entry, of_row + in_global(col_exponent + j)), j, k);
        };
        // Each batch is loaded in the turn before its own, or ptxas would spread the loads among
        // the sums, and leave few in flight.
        T entry[Loads] = {};
        if (Loads <= n)
            load(entry, i, 0);
        int first = 0;
#pragma unroll 1
        while (first + Loads <= n) {
#pragma unroll
            for (int k = 0; k < Loads; k++)
                take(entry[k], first + k, k);
            first += Loads;
            if (first + Loads <= n)
                load(entry, i, first);
        }
#pragma unroll 1
        for (; first < n; first++)
            take(a(i, first), first, Loads - 1);
    }

    // Replaces b_i of column c by r_i, and returns the key of its error. `bound` is (|A| w)_i.
    BFLY_DEVICE unsigned note(int i, int c, T b, T residual, real_t<T> bound) const {
        r[i + c * pitch] = residual;
        return key(is_zero(residual) ? 0.0F
                                     : static_cast<float>(abs1(residual) / (bound + abs1(b))));
    }
};

struct ResidualMeasures {
    float error; // of the column that the thread asked for
    float norm;  // ||A||
};

// One pass for `width` columns, at most Width. With none, the first vector is read all the same.
//
// It sums a few terms at a time, and compensates the sum of those sums: in one long chain, terms
// that are all alike would round all one way, and fail a good answer.
template <int Width, class T>
__device__ __noinline__ ResidualMeasures find_residuals(const ScaledSystem<T> system, int width,
                                                        int own_column) {
    using Real = real_t<T>;
    constexpr int terms = 8, loads = Width > 1 || sizeof(T) > 8 ? terms : 2 * terms;
    unsigned worst[Width] = {}, norm = 0;
    for (int i = system.top + threadIdx.x; i < system.end; i += blockDim.x) {
        T sum[Width] = {}, carry[Width] = {};
        Real bound[Width] = {}, row_sum = 0;
        system.template for_each_in_row<loads>(i, [&](T entry, int j, int k) {
            row_sum += abs1(entry);
#pragma unroll
            for (int c = 0; c < Width; c++) {
                const int present = c == 0 ? 0 : min(c, width - 1);
                carry[c] = bfly::fma(entry, system.y_at(j, present), carry[c]);
                bound[c] += abs1(entry) * system.weight_at(j, present);
                if (k % terms == terms - 1) {
                    const T before = sum[c];
                    sum[c] = before + carry[c];
                    carry[c] = carry[c] - (sum[c] - before);
                }
            }
        });
        norm = max(norm, key(row_sum));
#pragma unroll
        for (int c = 0; c < Width; c++)
            if (c < width) {
                const T b = system.r[i + c * system.pitch];
                worst[c] = max(worst[c], system.note(i, c, b, b - sum[c], bound[c]));
            }
    }
    unsigned own = 0;
#pragma unroll
    for (int c = 0; c < Width; c++)
        if (c < width)
            if (const unsigned error = across_block(worst[c], Max{}); c == own_column)
                own = error;
    return {from_key<float>(own), static_cast<float>(from_key<Real>(across_block(norm, Max{})))};
}

// A pass for column c alone, in twice the precision. Returns its error, and writes
// |r| + eps (|A| |y| + |b|) to `noise`.
template <class T>
__device__ __noinline__ float find_wide_residual(const ScaledSystem<T> system, int c, float eps,
                                                 T *noise) {
    constexpr int loads = sizeof(T) > 8 ? 4 : 16;
    return from_key<float>(block_max(system.end - system.top, 0U, [&](int row) {
        const int i = system.top + row;
        WideSum<T> sum;
        real_t<T> bound = 0, size = 0;
        system.template for_each_in_row<loads>(i, [&](T entry, int j, int) {
            sum.add(entry, system.y_at(j, c));
            size += abs1(entry) * abs1(system.y_at(j, c));
            bound += abs1(entry) * system.weight_at(j, c);
        });
        const T b = system.r[i + c * system.pitch], residual = sum.taken_from(b, 1);
        noise[i] = T(abs1(residual) + eps * (size + abs1(b)));
        return system.note(i, c, b, residual, bound);
    }));
}

} // namespace bfly::cuda
