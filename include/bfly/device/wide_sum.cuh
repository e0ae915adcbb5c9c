// Sums of products in twice the precision of their type, for the residuals of wide steps.
#pragma once

#include "bfly/device/scalar.cuh"

namespace bfly::device::detail {

template <class T> class WideSum;

template <> class WideSum<float> {
    double sum_ = 0;

  public:
    BFLY_DEVICE void add(float a, float x) { sum_ = ::fma(double{a}, double{x}, sum_); }

    // Adds another thread's sum, whose doubles fetch(own) gives.
    template <class Fetch> BFLY_DEVICE void join(Fetch fetch) { sum_ += fetch(sum_); }

    // b - scale sum, for a scale that is a power of two.
    BFLY_DEVICE float taken_from(float b, float scale) const {
        return static_cast<float>(b - scale * sum_);
    }
};

// The errors of each product and each addition are found exactly, and summed apart.
template <> class WideSum<double> {
    double sum_ = 0, errors_ = 0;

    BFLY_DEVICE void add_term(double term, double error) {
        const double before = sum_;
        sum_ = before + term;
        const double taken = sum_ - before;
        errors_ += error + ((before - (sum_ - taken)) + (term - taken));
    }

  public:
    BFLY_DEVICE void add(double a, double x) {
        const double term = __dmul_rn(a, x); // which no addition may absorb
        add_term(term, ::fma(a, x, -term));
    }

    template <class Fetch> BFLY_DEVICE void join(Fetch fetch) {
        const double term = fetch(sum_);
        add_term(term, fetch(errors_));
    }

    BFLY_DEVICE double taken_from(double b, double scale) const {
        return (b - scale * sum_) - scale * errors_;
    }
};

template <class Real> class WideSum<complex<Real>> {
    WideSum<Real> re_, im_;

  public:
    BFLY_DEVICE void add(complex<Real> a, complex<Real> x) {
        re_.add(a.real(), x.real());
        re_.add(-a.imag(), x.imag());
        im_.add(a.real(), x.imag());
        im_.add(a.imag(), x.real());
    }

    template <class Fetch> BFLY_DEVICE void join(Fetch fetch) {
        re_.join(fetch);
        im_.join(fetch);
    }

    BFLY_DEVICE complex<Real> taken_from(complex<Real> b, Real scale) const {
        return {re_.taken_from(b.real(), scale), im_.taken_from(b.imag(), scale)};
    }
};

} // namespace bfly::device::detail
