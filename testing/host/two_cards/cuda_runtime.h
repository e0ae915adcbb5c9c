/* The few CUDA calls that OnDevice makes, which test_on_device.cpp plays for two cards. */
#ifndef TESTING_TWO_CARDS_H
#define TESTING_TWO_CARDS_H

#define CUDART_VERSION 13000

enum cudaError_t { cudaSuccess };
enum { cudaEnableDefault };

cudaError_t cudaGetDevice(int *device);
cudaError_t cudaSetDevice(int device);
cudaError_t cudaGetLastError();
cudaError_t cudaGetDriverEntryPointByVersion(const char *name, void **address, unsigned version,
                                             unsigned long long flags, void *result);

#endif
