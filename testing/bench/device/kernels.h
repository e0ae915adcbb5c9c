/* The kernels on <bfly/device.cuh> that are timed. */
#ifndef BENCH_DEVICE_KERNELS_H
#define BENCH_DEVICE_KERNELS_H

#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { ANTENNAS = 64, SYMBOLS = 14 };

/* Queues a kernel on packed batches. An equaliser has H for A, and Y for B. */
typedef cudaError_t kernel_start(cudaStream_t stream, const void *A, const void *B, void *X,
                                 int *info, int count);

typedef struct {
    int n; /* 0 ends a list */
    kernel_start *start;
} device_kernel;

extern const device_kernel PLAIN_S[], PLAIN_D[], PLAIN_C[], PLAIN_Z[], EQUALISERS[];

#ifdef __cplusplus
}
#endif

#endif
