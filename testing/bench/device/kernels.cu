// The plain kernels of one scalar type (LETTER), or else the equalisers.
#include "kernels.h"

#include "plain_kernel.cuh"

// As any user would, we cap each kernel's registers with __launch_bounds__.
template <class T, int N, int Registers>
constexpr device_kernel plain = {N, start_plainly<T, N, Registers>};

#if LETTER == 's'
using T = float;
const device_kernel PLAIN_S[] = {plain<T, 4, 80>,   plain<T, 8, 168>,  plain<T, 16, 255>,
                                 plain<T, 32, 128>, plain<T, 64, 128>, {}};
#elif LETTER == 'd'
using T = double;
const device_kernel PLAIN_D[] = {plain<T, 8, 255>, plain<T, 32, 168>, plain<T, 64, 168>, {}};
#elif LETTER == 'c'
using T = bfly::complex<float>;
const device_kernel PLAIN_C[] = {plain<T, 4, 128>,  plain<T, 8, 255>,  plain<T, 16, 168>,
                                 plain<T, 32, 168>, plain<T, 64, 168>, {}};
#elif LETTER == 'z'
using T = bfly::complex<double>;
const device_kernel PLAIN_Z[] = {plain<T, 8, 255>, plain<T, 32, 255>, plain<T, 64, 255>, {}};
#else

#define WITHOUT_MAIN
#include "../../../examples/device/equaliser.cu"

static_assert(antennas == ANTENNAS && symbols == SYMBOLS);

// Without noise, so that the peer need not add it.
template <int Users>
cudaError_t start(cudaStream_t stream, const void *H, const void *Y, void *X, int *info,
                  int count) {
    return start_equaliser<Users>(stream, static_cast<const complex *>(H),
                                  static_cast<const complex *>(Y), 0, static_cast<complex *>(X),
                                  info, count);
}

const device_kernel EQUALISERS[] = {{8, start<8>}, {16, start<16>}, {}};
#endif
