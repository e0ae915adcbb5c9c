// The shared LU's kernels of one scalar type (BFLY_TYPE). Their problem is a round of systems, each
// with a place in the job's factors.
#include "cuda/engines/global/shared_lu.cuh"

#include "cuda/kernels/kernels.cuh"

namespace bfly::cuda {

// Lists the systems that have a part to be solved.
template <class T> __global__ void list_systems(const __grid_constant__ Problem problem) {
    __shared__ int listed;
    if (threadIdx.x == 0)
        listed = 0;
    __syncthreads();
    const bfly_job &job = problem.job;
    for (int k = threadIdx.x * problem.parts; k < job.count; k += blockDim.x * problem.parts) {
        int least = problem.only_pending ? 0 : -1;
#pragma unroll 8
        for (int part = 0; part < problem.parts && problem.only_pending; part++)
            least = min(least, job.info[bfly_job_system(&job, k + part)]);
        if (least < 0)
            ListedSystem::at<T>(problem, atomicAdd(&listed, 1)) = {k};
    }
    __syncthreads();
    if (threadIdx.x == 0)
        ListedSystem::at<T>(problem, 0).list = {listed};
}

// Systems go in groups, which are large enough that a task seldom waits, and small enough for the
// cache.
template <class T>
__global__ void __launch_bounds__(streaming_threads_in_all, 1)
    factor_shared(const __grid_constant__ Problem problem) {
    constexpr int kinds = 3;
    TaskList &list = ListedSystem::at<T>(problem, 0).list;
    const int systems = list.systems, panels = ceil_div(problem.n, panel_order);
    const int each = kinds * panels, group = ceil_div<int>(gridDim.x * 2, 3);
    if (blockIdx.x >= systems * panels)
        return;
    for (int task = list.drawn.draw(); task < systems * each; task = list.drawn.draw()) {
        const int first = task / (group * each) * group, members = min(group, systems - first);
        const int number = (task - first * each) / members;
        SharedLu<T> lu(problem,
                       ListedSystem::at<T>(problem, first + (task - first * each) % members),
                       number % panels);
        if (number < panels)
            lu.scale();
        else if (number < 2 * panels)
            lu.factor();
        else
            lu.permute();
    }
}

template <> Kernel kernel_for<BFLY_TYPE, Family::system_list>(int n) {
    return {list_systems<scalar_t<BFLY_TYPE>>, nullptr, nullptr, n, 0,
            streaming_threads_in_all,          1,       0};
}

template <> Kernel kernel_for<BFLY_TYPE, Family::shared_lu>(int n) {
    using T = scalar_t<BFLY_TYPE>;
    return {factor_shared<T>, nullptr, nullptr, n, 0, max_global_threads, 1, sizeof(PanelStep<T>)};
}

} // namespace bfly::cuda
