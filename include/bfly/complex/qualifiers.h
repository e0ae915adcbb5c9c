/* Lets the complex functions serve both host and CUDA device code. */
#ifndef BFLY_COMPLEX_QUALIFIERS_H
#define BFLY_COMPLEX_QUALIFIERS_H

#ifdef __CUDACC__
#define BFLY_HOST_DEVICE __host__ __device__
#else
#define BFLY_HOST_DEVICE
#endif

#endif
