/* Lets one inline function serve C, C++ and CUDA device code. */
#ifndef BFLY_DEVICE_PORTABLE_H
#define BFLY_DEVICE_PORTABLE_H

#ifdef __CUDACC__
#define BFLY_INLINE static inline __host__ __device__
#else
#define BFLY_INLINE static inline
#endif

#endif
