// The kernels' sine and cosine in double precision: see device_functions.h.
#include <device_functions.h>

double sin(double x) noexcept {
    return static_cast<double>(sinl(x));
}

double cos(double x) noexcept {
    return static_cast<double>(cosl(x));
}

void sincos(double x, double *sine, double *cosine) noexcept {
    *sine = static_cast<double>(sinl(x));
    *cosine = static_cast<double>(cosl(x));
}
