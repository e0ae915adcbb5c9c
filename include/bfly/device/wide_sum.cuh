// Sums of products in twice the precision of their type, for the residuals of wide steps.
#pragma once

#include "bfly/device/scalar.cuh"

namespace bfly::device::detail {

template <class T> class WideSum;

template <> class WideSum<float> {
    double sum_ = 0;

  public:
    BFLY_DEVICE void add(float a, float x) { sum_ = ::fma(double{a}, double{x}, sum_); }

    // b - scale sum, for a scale that is a power of two.
    BFLY_DEVICE float taken_from(float b, float scale) const {
        return static_cast<float>(b - scale * sum_);
    }
};

// The errors of each product and each addition are found exactly, and summed apart.
template <> class WideSum<double> {
    double sum_ = 0, errors_ = 0;

  public:
    BFLY_DEVICE void add(double a, double x) {
        const double term = __dmul_rn(a, x), before = sum_; // which no addition may absorb
        sum_ = before + term;
        const double taken = sum_ - before;
        errors_ += ::fma(a, x, -term) + ((before - (sum_ - taken)) + (term - taken));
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

    BFLY_DEVICE complex<Real> taken_from(complex<Real> b, Real scale) const {
        return {re_.taken_from(b.real(), scale), im_.taken_from(b.imag(), scale)};
    }
};

} // namespace bfly::device::detail
