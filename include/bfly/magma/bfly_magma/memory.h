/* MAGMA's memory routines for one type of element. The includer defines BFLY_MAGMA_T, and
 * BFLY_MAGMA(prefix, name), which puts the type's letter between the two. */

static inline magma_int_t BFLY_MAGMA(magma_, malloc)(BFLY_MAGMA_T **memory, size_t count) {
    return bfly_magma_malloc(BFLY_MAGMA_DEVICE, memory, count, sizeof **memory);
}

static inline magma_int_t BFLY_MAGMA(magma_, malloc_cpu)(BFLY_MAGMA_T **memory, size_t count) {
    return bfly_magma_malloc(BFLY_MAGMA_HOST, memory, count, sizeof **memory);
}

static inline magma_int_t BFLY_MAGMA(magma_, malloc_pinned)(BFLY_MAGMA_T **memory, size_t count) {
    return bfly_magma_malloc(BFLY_MAGMA_PINNED, memory, count, sizeof **memory);
}

static inline void BFLY_MAGMA(magma_, setmatrix)(magma_int_t m, magma_int_t n,
                                                 const BFLY_MAGMA_T *from, magma_int_t from_ld,
                                                 BFLY_MAGMA_T *to, magma_int_t to_ld,
                                                 magma_queue_t queue) {
    bfly_magma_copy(m, n, sizeof *to, from, from_ld, to, to_ld, true, queue);
}

static inline void BFLY_MAGMA(magma_, setvector)(magma_int_t n, const BFLY_MAGMA_T *from,
                                                 magma_int_t from_inc, BFLY_MAGMA_T *to,
                                                 magma_int_t to_inc, magma_queue_t queue) {
    bfly_magma_copy(1, n, sizeof *to, from, from_inc, to, to_inc, true, queue);
}

static inline void BFLY_MAGMA(magma_, setmatrix_async)(magma_int_t m, magma_int_t n,
                                                       const BFLY_MAGMA_T *from,
                                                       magma_int_t from_ld, BFLY_MAGMA_T *to,
                                                       magma_int_t to_ld, magma_queue_t queue) {
    bfly_magma_copy(m, n, sizeof *to, from, from_ld, to, to_ld, false, queue);
}

static inline void BFLY_MAGMA(magma_, setvector_async)(magma_int_t n, const BFLY_MAGMA_T *from,
                                                       magma_int_t from_inc, BFLY_MAGMA_T *to,
                                                       magma_int_t to_inc, magma_queue_t queue) {
    bfly_magma_copy(1, n, sizeof *to, from, from_inc, to, to_inc, false, queue);
}

static inline void BFLY_MAGMA(magma_, getmatrix)(magma_int_t m, magma_int_t n,
                                                 const BFLY_MAGMA_T *from, magma_int_t from_ld,
                                                 BFLY_MAGMA_T *to, magma_int_t to_ld,
                                                 magma_queue_t queue) {
    bfly_magma_copy(m, n, sizeof *to, from, from_ld, to, to_ld, true, queue);
}

static inline void BFLY_MAGMA(magma_, getvector)(magma_int_t n, const BFLY_MAGMA_T *from,
                                                 magma_int_t from_inc, BFLY_MAGMA_T *to,
                                                 magma_int_t to_inc, magma_queue_t queue) {
    bfly_magma_copy(1, n, sizeof *to, from, from_inc, to, to_inc, true, queue);
}

static inline void BFLY_MAGMA(magma_, getmatrix_async)(magma_int_t m, magma_int_t n,
                                                       const BFLY_MAGMA_T *from,
                                                       magma_int_t from_ld, BFLY_MAGMA_T *to,
                                                       magma_int_t to_ld, magma_queue_t queue) {
    bfly_magma_copy(m, n, sizeof *to, from, from_ld, to, to_ld, false, queue);
}

static inline void BFLY_MAGMA(magma_, getvector_async)(magma_int_t n, const BFLY_MAGMA_T *from,
                                                       magma_int_t from_inc, BFLY_MAGMA_T *to,
                                                       magma_int_t to_inc, magma_queue_t queue) {
    bfly_magma_copy(1, n, sizeof *to, from, from_inc, to, to_inc, false, queue);
}

/* dout[k] = dbase + k stride + row + column ld. */
static inline void BFLY_MAGMA(magma_, set_pointer)(BFLY_MAGMA_T **dout, BFLY_MAGMA_T *dbase,
                                                   magma_int_t ld, magma_int_t row,
                                                   magma_int_t column, magma_int_t stride,
                                                   magma_int_t count, magma_queue_t queue) {
    bfly_magma_set_pointer(sizeof *dbase, dout, dbase, ld, row, column, stride, count, queue);
}
