/* The functions behind MAGMA_C_MUL and its kin, in one precision, on the host and in kernels. The
 * includer defines what memory.h needs, and BFLY_MAGMA_REAL. */

#ifdef __CUDACC__
#define BFLY_MAGMA_INLINE static inline __host__ __device__
#else
#define BFLY_MAGMA_INLINE static inline
#endif

BFLY_MAGMA_INLINE BFLY_MAGMA_T BFLY_MAGMA(bfly_magma_, make)(BFLY_MAGMA_REAL re,
                                                             BFLY_MAGMA_REAL im) {
    BFLY_MAGMA_T a = {re, im};
    return a;
}

BFLY_MAGMA_INLINE BFLY_MAGMA_T BFLY_MAGMA(bfly_magma_, conj)(BFLY_MAGMA_T a) {
    return BFLY_MAGMA(bfly_magma_, make)(a.x, -a.y);
}

BFLY_MAGMA_INLINE BFLY_MAGMA_T BFLY_MAGMA(bfly_magma_, negate)(BFLY_MAGMA_T a) {
    return BFLY_MAGMA(bfly_magma_, make)(-a.x, -a.y);
}

BFLY_MAGMA_INLINE bool BFLY_MAGMA(bfly_magma_, equal)(BFLY_MAGMA_T a, BFLY_MAGMA_T b) {
    return a.x == b.x && a.y == b.y;
}

BFLY_MAGMA_INLINE BFLY_MAGMA_REAL BFLY_MAGMA(bfly_magma_, abs1)(BFLY_MAGMA_T a) {
    return (a.x < 0 ? -a.x : a.x) + (a.y < 0 ? -a.y : a.y);
}

BFLY_MAGMA_INLINE BFLY_MAGMA_T BFLY_MAGMA(bfly_magma_, add)(BFLY_MAGMA_T a, BFLY_MAGMA_T b) {
    return BFLY_MAGMA(bfly_magma_, make)(a.x + b.x, a.y + b.y);
}

BFLY_MAGMA_INLINE BFLY_MAGMA_T BFLY_MAGMA(bfly_magma_, sub)(BFLY_MAGMA_T a, BFLY_MAGMA_T b) {
    return BFLY_MAGMA(bfly_magma_, make)(a.x - b.x, a.y - b.y);
}

BFLY_MAGMA_INLINE BFLY_MAGMA_T BFLY_MAGMA(bfly_magma_, mul)(BFLY_MAGMA_T a, BFLY_MAGMA_T b) {
    return BFLY_MAGMA(bfly_magma_, make)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

BFLY_MAGMA_INLINE BFLY_MAGMA_REAL BFLY_MAGMA(bfly_magma_, abs)(BFLY_MAGMA_T a) {
#ifdef __CUDA_ARCH__
    return hypot(a.x, a.y);
#else
    return (BFLY_MAGMA_REAL)bfly_magma_hypot(a.x, a.y);
#endif
}

/* a conj(u) / |b| with u = b / |b|, which squares nothing that could overflow. */
BFLY_MAGMA_INLINE BFLY_MAGMA_T BFLY_MAGMA(bfly_magma_, div)(BFLY_MAGMA_T a, BFLY_MAGMA_T b) {
    BFLY_MAGMA_REAL size = BFLY_MAGMA(bfly_magma_, abs)(b), c = b.x / size, s = b.y / size;
    return BFLY_MAGMA(bfly_magma_, make)((a.x * c + a.y * s) / size, (a.y * c - a.x * s) / size);
}

#undef BFLY_MAGMA_INLINE
