// A caller's system inside a kernel, as the driver and the engines read it.
#pragma once

#include "bfly/device/engine.cuh"
#include "bfly/device/random.h"

namespace bfly::device::detail {

// The compiler works it out wherever i is a constant.
template <class T> BFLY_DEVICE T probe_entry(int i) {
    const bfly_pair z = bfly_probe(i);
    if constexpr (is_complex_v<T>)
        return T(static_cast<real_t<T>>(z.re), static_cast<real_t<T>>(z.im));
    else
        return static_cast<T>(z.re);
}

// The problem of bfly/device/checked.cuh.
template <class T, int N> struct CallProblem {
    static constexpr int n = N, resumable_columns = INT32_MAX;
    static constexpr int max_refinements = bfly_options BFLY_OPTIONS_INIT.max_refinements;

    const bfly_rule rule;
    const int nrhs;
    const bool reporting;
    const float probe_scale = 1 / probe_norm();

    BFLY_DEVICE CallProblem(double tolerance, int count, bool wants_report)
        : rule(bfly_rule_for(type_of<T>, N, max_refinements, tolerance, false)), nrhs(count),
          reporting(wants_report) {}

    BFLY_DEVICE int columns() const { return nrhs; }
    BFLY_DEVICE bool wants_estimate() const { return reporting; }
    BFLY_DEVICE bool wants_details() const { return reporting; }

  private:
    static BFLY_DEVICE float probe_norm() {
        float norm = 0;
#pragma unroll
        for (int i = 0; i < N; i++)
            norm = fmaxf(norm, static_cast<float>(abs1(probe_entry<T>(i))));
        return norm;
    }
};

// The entries of A, in full.
template <class T, bool Hermitian, class A> struct Entries {
    A given;

    BFLY_DEVICE T operator()(int i, int j) const {
        if constexpr (Hermitian) {
            const T lower = given(max(i, j), min(i, j));
            return i == j ? T(bfly::real(lower)) : conj_if(i < j, lower);
        } else {
            return given(i, j);
        }
    }
};

// A vector, as a matrix of one column.
template <class Vector> struct OneColumn {
    Vector &vector;

    BFLY_DEVICE decltype(auto) operator()(int i, int) const { return vector[i]; }
};

// As much of an operand as factoring needs.
template <class T, int N, class Full> struct MatrixOperand {
    const Full &entries;

    static BFLY_DEVICE int order() { return N; }
    BFLY_DEVICE T a(int i, int j) const { return entries(i, j); }
    BFLY_DEVICE const Full &matrix() const { return entries; }
};

// The operand of bfly/device/engine.cuh, with what the tile engine adds to it.
template <class T, int N, class Full, class B, class X>
struct CallOperand : MatrixOperand<T, N, Full> {
    const B &rhs;
    X &answer;

    BFLY_DEVICE T b(int i, int j) const { return rhs(i, j); }
    static BFLY_DEVICE T probe(int i) { return probe_entry<T>(i); }
    static BFLY_DEVICE T trial(int i) { return probe(i); } // no factors are stored
    BFLY_DEVICE void set_x(int i, int j, T x) const { answer(i, j) = x; }

    // The same system, with A read from elsewhere.
    template <class Other> BFLY_DEVICE auto with_matrix(const Other &other) const {
        return CallOperand<T, N, Other, B, X>{{other}, rhs, answer};
    }

    static BFLY_DEVICE bool checked() { return true; }
    static BFLY_DEVICE bool storing() { return false; }
    static BFLY_DEVICE int route() { return BFLY_ROUTE_PARTIAL_PIVOTING; }

    BFLY_DEVICE auto writer() const {
        return [&](int i, int j, T x) { set_x(i, j, x); };
    }

    template <int R, class Row>
    BFLY_DEVICE void read(T (&to)[R], int column, bool given, bool, Row row) const {
#pragma unroll
        for (int i = 0; i < R; i++)
            to[i] = row(i) >= N ? T(0) : given ? b(row(i), column) : probe(row(i));
    }
};

} // namespace bfly::device::detail
