// The kernels' sine and cosine in double precision: see device_functions.h.
#include <cfenv>

#include <device_functions.h>

// A switch between fibres leaves the x87 unit's flags as they are, so they must not be raised.
static double quietly(long double (*function)(long double), double x) {
    std::fenv_t before;
    std::feholdexcept(&before);
    const volatile double result = static_cast<double>(function(x));
    std::fesetenv(&before);
    return result;
}

double sin(double x) noexcept {
    return quietly(sinl, x);
}

double cos(double x) noexcept {
    return quietly(cosl, x);
}

void sincos(double x, double *sine, double *cosine) noexcept {
    *sine = quietly(sinl, x);
    *cosine = quietly(cosl, x);
}
