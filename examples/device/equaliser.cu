// An MMSE equaliser in one kernel, from the channel H and the received Y to the users' symbols:
//
//     (H^H H + noise I) X = H^H Y
//
// Neither product leaves shared memory.
//
//     nvcc -I PREFIX/include equaliser.cu
#include <bfly/device.cuh>

using complex = bfly::complex<float>;

constexpr int antennas = 64, symbols = 14;

// Each subcarrier has its own H, Y and X, by columns, and a group of two threads for each user.
template <int Users> struct Equaliser {
    using Solver = bfly::device::solver<complex, Users, BFLY_POSITIVE_DEFINITE, 2 * Users>;
    static constexpr int threads = Solver::threads, block = 128, subcarriers = block / threads;

    // [H Y] passes through `columns`, a few antennas at a time, and two in each access. The pitches
    // keep neighbouring threads in different banks.
    static constexpr int width = Users + symbols, pairs = 8, pitch = Users + 2;
    struct alignas(16) Pair {
        complex at[2];
    };
    struct Shared {
        union {
            Pair columns[width][pairs + 1];
            complex product[width][pitch]; // H^H [H Y]
        };
        typename Solver::workspace work;
    };

    // A thread sums the entries (p + P i, q + Q j) of the product.
    static constexpr int rows = 4, P = Users / rows, Q = threads / P, cols = (width + Q - 1) / Q;
    static_assert(Users == 8 || Users == 16);

    // A thread's share of the next antennas, which is on its way while the last are multiplied.
    struct Share {
        static constexpr int step = threads / pairs, passes = (width + step - 1) / step;
        const int column = threadIdx.x % threads / pairs, pair = threadIdx.x % pairs;
        Pair held[passes];

        __device__ void fetch(const complex *H, const complex *Y) {
#pragma unroll
            for (int pass = 0; pass < passes; pass++) {
                const int j = min(column + pass * step, width - 1);
                const complex *line =
                    pass * step < Users ? H + j * antennas : Y + (j - Users) * antennas;
                held[pass] = reinterpret_cast<const Pair *>(line)[pair];
            }
        }

        __device__ void put(Shared &shared) const {
#pragma unroll
            for (int pass = 0; pass < passes; pass++)
                if (column + pass * step < width)
                    shared.columns[column + pass * step][pair] = held[pass];
        }
    };

    static __device__ void multiply(Shared &shared, const complex *H, const complex *Y,
                                    float noise) {
        const int p = threadIdx.x % P, q = threadIdx.x % threads / P;
        complex sum[rows][cols] = {};
        Share share;
        share.fetch(H, Y);
#pragma unroll 1
        for (int next = 2 * pairs; next <= antennas; next += 2 * pairs) {
            share.put(shared);
            __syncwarp();
            if (next < antennas)
                share.fetch(H + next, Y + next);
#pragma unroll
            for (int e = 0; e < pairs * rows * cols; e++) {
                const int i = e % rows, j = e / rows % cols, k = e / (rows * cols);
                if (P * (i + 1) <= Q * j && Q * (j + 1) <= Users)
                    continue; // the solver reads only the lower triangle
                const Pair left = shared.columns[p + P * i][k];
                const Pair right = shared.columns[min(q + Q * j, width - 1)][k];
                sum[i][j] = bfly::fma(bfly::conj(left.at[0]), right.at[0], sum[i][j]);
                sum[i][j] = bfly::fma(bfly::conj(left.at[1]), right.at[1], sum[i][j]);
            }
            __syncwarp();
        }
#pragma unroll
        for (int e = 0; e < rows * cols; e++)
            if (const int i = p + P * (e % rows), j = q + Q * (e / rows); j < width)
                shared.product[j][i] = sum[e % rows][e / rows] + (i == j ? noise : 0);
    }
};

template <int Users>
__global__ void __launch_bounds__(Equaliser<Users>::block, 4)
    equalise(const complex *H, const complex *Y, float noise, complex *X, int *outcomes,
             int count) {
    using E = Equaliser<Users>;
    using bfly::device::column_major;
    __shared__ typename E::Shared all[E::subcarriers];
    auto &shared = all[threadIdx.x / E::threads];
    const int64_t k = int64_t{blockIdx.x} * E::subcarriers + threadIdx.x / E::threads;
    if (k >= count)
        return;

    E::multiply(shared, H + k * antennas * Users, Y + k * antennas * symbols, noise);
    const complex *product = shared.product[0];
    auto factors = E::Solver::factor(column_major(product, E::pitch), shared.work);
    outcomes[k] = factors.solve(column_major(product + Users * E::pitch, E::pitch),
                                column_major(X + k * Users * symbols, Users), symbols);
}

template <int Users>
cudaError_t start_equaliser(cudaStream_t stream, const complex *H, const complex *Y, float noise,
                            complex *X, int *outcomes, int count) {
    using E = Equaliser<Users>;
    cudaLaunchConfig_t launch = {};
    launch.gridDim = (count + E::subcarriers - 1) / E::subcarriers;
    launch.blockDim = E::block;
    launch.stream = stream;
    return cudaLaunchKernelEx(&launch, equalise<Users>, H, Y, noise, X, outcomes, count);
}

#ifndef WITHOUT_MAIN // the benchmark times the kernel above

#include <cstdio>
#include <random>

// QPSK symbols through a Rayleigh channel. The channel estimate of one subcarrier is broken.
template <int Users> struct Slot {
    static constexpr int count = 21, broken = 4;
    static constexpr float noise = 0.01F;
    alignas(16) complex H[count][Users][antennas], Y[count][symbols][antennas];
    complex sent[count][symbols][Users], X[count][symbols][Users];
    int outcomes[count];

    void transmit() {
        std::mt19937 random;
        std::normal_distribution<float> part(0, std::sqrt(0.5F));
        const auto gaussian = [&] { return complex{part(random), part(random)}; };
        const auto bit = [&] { return std::copysign(std::sqrt(0.5F), part(random)); };
        for (int k = 0; k < count; k++) {
            for (auto &column : H[k])
                for (complex &h : column)
                    h = gaussian();
            for (int s = 0; s < symbols; s++) {
                for (complex &symbol : sent[k][s])
                    symbol = {bit(), bit()};
                for (int a = 0; a < antennas; a++) {
                    Y[k][s][a] = gaussian() * std::sqrt(noise);
                    for (int u = 0; u < Users; u++)
                        Y[k][s][a] += bfly::mul(H[k][u][a], sent[k][s][u]);
                }
            }
        }
        H[broken][1][2] = NAN;
    }

    bool is_received() const {
        double power = 0;
        int flagged = 0;
        for (int k = 0; k < count; k++) {
            flagged += outcomes[k] != BFLY_SOLVED;
            for (int e = 0; e < symbols * Users && outcomes[k] == BFLY_SOLVED; e++)
                power += bfly::norm(X[k][e / Users][e % Users] - sent[k][e / Users][e % Users]);
        }
        const double error = power / ((count - flagged) * symbols * Users);
        const double theory = noise / (antennas - Users);
        printf("%2d users: mean square error %.2e, in theory %.2e; %d of %d subcarriers flagged\n",
               Users, error, theory, flagged, count);
        return flagged == 1 && outcomes[broken] == BFLY_NOT_FINITE &&
               fabs(error / theory - 1) < 0.1;
    }
};

template <int Users> bool simulate() {
    Slot<Users> *slot = nullptr;
    cudaError_t error = cudaMallocManaged(&slot, sizeof *slot);
    if (error == cudaSuccess) {
        slot->transmit();
        error = start_equaliser<Users>(nullptr, slot->H[0][0], slot->Y[0][0], slot->noise,
                                       slot->X[0][0], slot->outcomes, slot->count);
    }
    if (error != cudaSuccess || (error = cudaDeviceSynchronize()) != cudaSuccess)
        fprintf(stderr, "CUDA: %s\n", cudaGetErrorString(error));
    const bool received = error == cudaSuccess && slot->is_received();
    cudaFree(slot);
    return received;
}

int main() {
    int devices = 0;
    if (cudaGetDeviceCount(&devices) != cudaSuccess || devices == 0) {
        puts("there is no GPU");
        return 77;
    }
    return simulate<8>() && simulate<16>() ? 0 : 1;
}

#endif
