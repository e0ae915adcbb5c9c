/* The kernels in which <bfly/device.cuh> is tested. */
#ifndef TESTING_DEVICE_SHAPES_H
#define TESTING_DEVICE_SHAPES_H

#include <bfly.h>
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Packed batches in the device's memory. X may be B. */
typedef struct {
    const void *A, *B;
    void *X;
    int *info;
    bfly_detail *details;
    float *errors;
    int count, nrhs;
    double tolerance;
    bool one_by_one;    /* each column has a solve of its own, from the same factors */
    bool with_idlers;   /* some threads beside each group leave the kernel at once */
    bool with_deserter; /* so does a thread of each group */
} device_job;

typedef struct {
    int n; /* 0 ends a list */
    bfly_structure structure;
    int threads;
    bool by_vectors; /* it always takes columns one by one */
    /* Returns CUDA's error, or NULL once the kernel has ended. */
    const char *(*run)(const device_job *job);
} device_shape;

extern const device_shape *const device_shapes_S,
    *const device_shapes_D, *const device_shapes_C, *const device_shapes_Z;

#ifdef __cplusplus
}
#endif

#endif
