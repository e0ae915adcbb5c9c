/* cuSolverDx as a peer, in the kernels that build.py has left in the folder BFLY_CUSOLVERDX.
 * Without that variable it suits nothing. */
#ifndef BENCH_CUSOLVERDX_PEER_H
#define BENCH_CUSOLVERDX_PEER_H

#include <cuda_runtime_api.h>

#include "../platform.h"

/* `function` is "gesv" or "posv". */
bool cusolverdx_suits(const char *function, const peer_arrays *p);

/* Runs the kernel that suited last. */
cudaError_t cusolverdx_run(const peer_arrays *p, cudaStream_t stream);

#endif
