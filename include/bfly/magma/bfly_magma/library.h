/* What libbfly exports for magma_v2.h: MAGMA's routines with the scalar type as an argument. Each
 * int returned is MAGMA's: 0, minus the position of a bad argument, or a MAGMA_ERR code. Programs
 * use the names in magma_v2.h instead. */
#ifndef BFLY_MAGMA_LIBRARY_H
#define BFLY_MAGMA_LIBRARY_H

#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum { BFLY_MAGMA_DEVICE, BFLY_MAGMA_PINNED, BFLY_MAGMA_HOST } bfly_magma_memory;

BFLY_API int bfly_magma_device(void);
BFLY_API void bfly_magma_select_device(int device);
BFLY_API void bfly_magma_queue_create(int device, bool own_stream, void *stream,
                                      bfly_queue **queue);
BFLY_API void bfly_magma_sync(bfly_queue *queue);

/* `memory` is the address of a pointer of any type. */
BFLY_API int bfly_magma_malloc(bfly_magma_memory kind, void *memory, size_t count, size_t size);
BFLY_API int bfly_magma_free(bfly_magma_memory kind, void *memory);
BFLY_API void bfly_magma_copy(int m, int n, int size, const void *from, int from_ld, void *to,
                              int to_ld, bool wait, bfly_queue *queue);
BFLY_API void bfly_magma_set_pointer(int size, void *dout, void *dbase, int ld, int row, int column,
                                     int stride, int count, bfly_queue *queue);

BFLY_API double bfly_magma_wtime(void);
BFLY_API const char *bfly_magma_strerror(int error);
BFLY_API double bfly_magma_hypot(double x, double y); /* so that a program needs no -lm */

BFLY_API void bfly_magma_prbt(bfly_type type, int n, bfly_batch dA, const void *du, const void *dv,
                              int count, bfly_queue *queue);
BFLY_API void bfly_magma_prbt_apply(bfly_type type, bool transposed, int n, int nrhs,
                                    const void *dw, bfly_batch dB, int count, bfly_queue *queue);
BFLY_API int bfly_magma_gerbt(bfly_type type, int gen, int n, int nrhs, const void *dA, int ldda,
                              const void *dB, int lddb, void *U, void *V, int *info, int count,
                              bfly_queue *queue);
BFLY_API int bfly_magma_gesv_rbt(bfly_type type, int n, int nrhs, const void *dA, int ldda,
                                 const void *dB, int lddb, int *dinfo, int count,
                                 bfly_queue *queue);
BFLY_API int bfly_magma_gesv_rbt_host(bfly_type type, int refine, int n, int nrhs, const void *A,
                                      int lda, void *B, int ldb, int *info);

/* Unless `pivoted`, these stand for the _nopiv routines, whose lists have no dipiv. */
BFLY_API int bfly_magma_getrf(bfly_type type, bool pivoted, int m, int n, const void *dA, int ldda,
                              int **dipiv, int *dinfo, int count, bfly_queue *queue);
BFLY_API int bfly_magma_getrs(bfly_type type, bool pivoted, int trans, int n, int nrhs,
                              const void *dA, int ldda, int **dipiv, const void *dB, int lddb,
                              int *dinfo, int count, bfly_queue *queue);
BFLY_API int bfly_magma_gesv(bfly_type type, bool pivoted, int n, int nrhs, const void *dA,
                             int ldda, int **dipiv, const void *dB, int lddb, int *dinfo, int count,
                             bfly_queue *queue);
BFLY_API int bfly_magma_getri(bfly_type type, int n, const void *dLU, int ldda, int **dipiv,
                              const void *dInv, int lddi, int *dinfo, int count, bfly_queue *queue);

BFLY_API int bfly_magma_potrf(bfly_type type, int uplo, int n, const void *dA, int ldda, int *dinfo,
                              int count, bfly_queue *queue);
/* If `factoring`, this stands for posv, whose list has dinfo too. */
BFLY_API int bfly_magma_potrs(bfly_type type, bool factoring, int uplo, int n, int nrhs,
                              const void *dA, int ldda, const void *dB, int lddb, int *dinfo,
                              int count, bfly_queue *queue);

#ifdef __cplusplus
}
#endif

#endif
