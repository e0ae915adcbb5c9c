// An implicit step of many small stiff ODEs, each in one thread's registers: Robertson's kinetics,
// by the Rosenbrock method ROS2, which factors I - gamma h J once and solves with it twice.
//
//     nvcc -I PREFIX/include stiff_step.cu
#include <bfly/device.cuh>
#include <cstdio>

constexpr int species = 3;

struct Cell {
    double y[species];
    double pace; // multiplies all the rates, as a temperature would
    int outcome; // of the step at which the cell stopped, or BFLY_SOLVED
};

constexpr double slow = 0.04, medium = 1e4, fast = 3e7;

__device__ void rates(double (&f)[species], const double (&y)[species], double pace) {
    f[0] = pace * (medium * y[1] * y[2] - slow * y[0]);
    f[2] = pace * fast * y[1] * y[1];
    f[1] = -f[0] - f[2];
}

__global__ void step(Cell *cells, int count, double h) {
    const int k = blockIdx.x * blockDim.x + threadIdx.x;
    if (k >= count || cells[k].outcome != BFLY_SOLVED)
        return; // which does its neighbours no harm
    const Cell cell = cells[k];
    const double(&y)[species] = cell.y;
    const double jacobian[species][species] = {
        {-slow, medium * y[2], medium * y[1]},
        {slow, -medium * y[2] - 2 * fast * y[1], -medium * y[1]},
        {0, 2 * fast * y[1], 0}};
    const double shift = (1 + sqrt(0.5)) * h * cell.pace;
    const auto a = [&](int i, int j) { return (i == j) - shift * jacobian[i][j]; };
    auto factors = bfly::device::solver<double, species, BFLY_GENERAL, 1>::factor(a);

    double first[species], second[species], trial[species];
    rates(first, y, cell.pace);
    int outcome = factors.solve(first, first);
    for (int i = 0; i < species; i++)
        trial[i] = y[i] + h * first[i];
    rates(second, trial, cell.pace);
    for (int i = 0; i < species; i++)
        second[i] -= 2 * first[i];
    outcome = max(outcome, factors.solve(second, second)); // outcomes go from good to bad

    cells[k].outcome = outcome;
    for (int i = 0; i < species && outcome == BFLY_SOLVED; i++)
        cells[k].y[i] = y[i] + h * (1.5 * first[i] + 0.5 * second[i]);
}

int main() {
    constexpr int count = 100, broken = 37, steps = 400, threads = 64;
    constexpr double first_time = 1e-6, end = 40;
    constexpr double known[species] = {0.7158270687, 9.185534765e-6, 0.2841637457}; // at pace 1

    int devices = 0;
    if (cudaGetDeviceCount(&devices) != cudaSuccess || devices == 0) {
        puts("there is no GPU");
        return 77;
    }
    Cell *cells = nullptr;
    cudaError_t error = cudaMallocManaged(&cells, count * sizeof *cells);
    for (int k = 0; k < count && error == cudaSuccess; k++)
        cells[k] = {{1, 0, 0}, k == broken ? NAN : 1 + 0.1 * k, BFLY_SOLVED};

    cudaLaunchConfig_t launch = {};
    launch.gridDim = (count + threads - 1) / threads;
    launch.blockDim = threads;
    double time = 0;
    for (int i = 0; i <= steps && error == cudaSuccess; i++) {
        const double next = first_time * pow(end / first_time, double(i) / steps);
        error = cudaLaunchKernelEx(&launch, step, cells, count, next - time);
        time = next;
    }
    if (error != cudaSuccess || (error = cudaDeviceSynchronize()) != cudaSuccess) {
        fprintf(stderr, "CUDA: %s\n", cudaGetErrorString(error));
        return 1;
    }

    int wrong = 0;
    for (int k = 0; k < count; k++) {
        const double mass = cells[k].y[0] + cells[k].y[1] + cells[k].y[2];
        wrong += cells[k].outcome != (k == broken ? BFLY_NOT_FINITE : BFLY_SOLVED) ||
                 !(fabs(mass - 1) < 1e-12);
    }
    for (int i = 0; i < species; i++) {
        printf("y%d(%g) = %.4e, known to be %.4e\n", i, end, cells[0].y[i], known[i]);
        wrong += !(fabs(cells[0].y[i] / known[i] - 1) < 1e-3);
    }
    printf("cell %d, whose pace is NaN, stopped with outcome %d\n", broken, cells[broken].outcome);
    cudaFree(cells);
    return wrong > 0;
}
