/* MAGMA's types, constants and scalar macros. */
#ifndef BFLY_MAGMA_TYPES_H
#define BFLY_MAGMA_TYPES_H

#include <math.h>
#include <stdbool.h>

#include "../../../bfly.h"

/* Programs count on MAGMA's header for CUDA's and cuBLAS's. Define BFLY_MAGMA_CUDA as 0 to do
 * without them. */
#if !defined(BFLY_MAGMA_CUDA) && __has_include(<cublas_v2.h>) && __has_include(<cuda_runtime_api.h>)
#define BFLY_MAGMA_CUDA 1
#elif !defined(BFLY_MAGMA_CUDA)
#define BFLY_MAGMA_CUDA 0
#endif

#if BFLY_MAGMA_CUDA
#include <cublas_v2.h>
#include <cuda.h>
#include <cuda_runtime_api.h>
#if __has_include(<cusparse_v2.h>)
#include <cusparse_v2.h>
#endif
typedef cuFloatComplex magmaFloatComplex;
typedef cuDoubleComplex magmaDoubleComplex;
typedef cudaStream_t bfly_magma_stream;
#else
typedef struct {
    float x, y;
} magmaFloatComplex;
typedef struct {
    double x, y;
} magmaDoubleComplex;
typedef void *bfly_magma_stream;
#endif

typedef int magma_int_t;
typedef int magma_device_t;
typedef bfly_queue *magma_queue_t; /* so one queue serves both interfaces */

typedef void *magma_ptr;
typedef magma_int_t *magmaInt_ptr;
typedef float *magmaFloat_ptr;
typedef double *magmaDouble_ptr;
typedef magmaFloatComplex *magmaFloatComplex_ptr;
typedef magmaDoubleComplex *magmaDoubleComplex_ptr;

typedef const void *magma_const_ptr;
typedef const magma_int_t *magmaInt_const_ptr;
typedef const float *magmaFloat_const_ptr;
typedef const double *magmaDouble_const_ptr;
typedef const magmaFloatComplex *magmaFloatComplex_const_ptr;
typedef const magmaDoubleComplex *magmaDoubleComplex_const_ptr;

typedef enum { MagmaFalse, MagmaTrue } magma_bool_t;
typedef enum { MagmaNoTrans = 111, MagmaTrans, MagmaConjTrans } magma_trans_t;
typedef enum { MagmaUpper = 121, MagmaLower, MagmaFull } magma_uplo_t;

/* The release of MAGMA whose interface this follows. */
#define MAGMA_VERSION_MAJOR 2
#define MAGMA_VERSION_MINOR 10
#define MAGMA_VERSION_MICRO 0

#define MAGMA_SUCCESS 0
#define MAGMA_ERR (-100)
#define MAGMA_ERR_NOT_INITIALIZED (-101)
#define MAGMA_ERR_REINITIALIZED (-102)
#define MAGMA_ERR_NOT_SUPPORTED (-103)
#define MAGMA_ERR_ILLEGAL_VALUE (-104)
#define MAGMA_ERR_NOT_FOUND (-105)
#define MAGMA_ERR_ALLOCATION (-106)
#define MAGMA_ERR_INTERNAL_LIMIT (-107)
#define MAGMA_ERR_HOST_ALLOC (-112)
#define MAGMA_ERR_DEVICE_ALLOC (-113)
#define MAGMA_ERR_INVALID_PTR (-115)
#define MAGMA_ERR_UNKNOWN (-116)
#define MAGMA_ERR_NOT_IMPLEMENTED (-117)
#define MAGMA_ERR_NAN (-118)

#define MAGMA_S_MAKE(re, im) ((float)(re))
#define MAGMA_S_REAL(a) (a)
#define MAGMA_S_IMAG(a) 0.0F
#define MAGMA_S_ADD(a, b) ((a) + (b))
#define MAGMA_S_SUB(a, b) ((a) - (b))
#define MAGMA_S_MUL(a, b) ((a) * (b))
#define MAGMA_S_DIV(a, b) ((a) / (b))
#define MAGMA_S_ABS(a) fabsf(a)
#define MAGMA_S_ABS1(a) fabsf(a)
#define MAGMA_S_NEGATE(a) (-(a))
#define MAGMA_S_EQUAL(a, b) ((a) == (b))
#define MAGMA_S_CONJ(a) (a)
#define MAGMA_S_ZERO 0.0F
#define MAGMA_S_ONE 1.0F
#define MAGMA_S_NEG_ONE (-1.0F)
#define MAGMA_S_HALF 0.5F
#define MAGMA_S_NEG_HALF (-0.5F)

#define MAGMA_D_MAKE(re, im) ((double)(re))
#define MAGMA_D_REAL(a) (a)
#define MAGMA_D_IMAG(a) 0.0
#define MAGMA_D_ADD(a, b) ((a) + (b))
#define MAGMA_D_SUB(a, b) ((a) - (b))
#define MAGMA_D_MUL(a, b) ((a) * (b))
#define MAGMA_D_DIV(a, b) ((a) / (b))
#define MAGMA_D_ABS(a) fabs(a)
#define MAGMA_D_ABS1(a) fabs(a)
#define MAGMA_D_NEGATE(a) (-(a))
#define MAGMA_D_EQUAL(a, b) ((a) == (b))
#define MAGMA_D_CONJ(a) (a)
#define MAGMA_D_ZERO 0.0
#define MAGMA_D_ONE 1.0
#define MAGMA_D_NEG_ONE (-1.0)
#define MAGMA_D_HALF 0.5
#define MAGMA_D_NEG_HALF (-0.5)

#define MAGMA_C_MAKE(re, im) bfly_magma_cmake(re, im)
#define MAGMA_C_REAL(a) ((a).x)
#define MAGMA_C_IMAG(a) ((a).y)
#define MAGMA_C_ADD(a, b) bfly_magma_cadd(a, b)
#define MAGMA_C_SUB(a, b) bfly_magma_csub(a, b)
#define MAGMA_C_MUL(a, b) bfly_magma_cmul(a, b)
#define MAGMA_C_DIV(a, b) bfly_magma_cdiv(a, b)
#define MAGMA_C_ABS(a) bfly_magma_cabs(a)
#define MAGMA_C_ABS1(a) bfly_magma_cabs1(a)
#define MAGMA_C_NEGATE(a) bfly_magma_cnegate(a)
#define MAGMA_C_EQUAL(a, b) bfly_magma_cequal(a, b)
#define MAGMA_C_CONJ(a) bfly_magma_cconj(a)
#define MAGMA_C_ZERO MAGMA_C_MAKE(0, 0)
#define MAGMA_C_ONE MAGMA_C_MAKE(1, 0)
#define MAGMA_C_NEG_ONE MAGMA_C_MAKE(-1, 0)
#define MAGMA_C_HALF MAGMA_C_MAKE(0.5F, 0)
#define MAGMA_C_NEG_HALF MAGMA_C_MAKE(-0.5F, 0)

#define MAGMA_Z_MAKE(re, im) bfly_magma_zmake(re, im)
#define MAGMA_Z_REAL(a) ((a).x)
#define MAGMA_Z_IMAG(a) ((a).y)
#define MAGMA_Z_ADD(a, b) bfly_magma_zadd(a, b)
#define MAGMA_Z_SUB(a, b) bfly_magma_zsub(a, b)
#define MAGMA_Z_MUL(a, b) bfly_magma_zmul(a, b)
#define MAGMA_Z_DIV(a, b) bfly_magma_zdiv(a, b)
#define MAGMA_Z_ABS(a) bfly_magma_zabs(a)
#define MAGMA_Z_ABS1(a) bfly_magma_zabs1(a)
#define MAGMA_Z_NEGATE(a) bfly_magma_znegate(a)
#define MAGMA_Z_EQUAL(a, b) bfly_magma_zequal(a, b)
#define MAGMA_Z_CONJ(a) bfly_magma_zconj(a)
#define MAGMA_Z_ZERO MAGMA_Z_MAKE(0, 0)
#define MAGMA_Z_ONE MAGMA_Z_MAKE(1, 0)
#define MAGMA_Z_NEG_ONE MAGMA_Z_MAKE(-1, 0)
#define MAGMA_Z_HALF MAGMA_Z_MAKE(0.5, 0)
#define MAGMA_Z_NEG_HALF MAGMA_Z_MAKE(-0.5, 0)

#endif
