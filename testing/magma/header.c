/* magma_v2.h's scalars and runtime, in a program that is C, C++ and CUDA at once and links with
 * libbfly alone. Like any MAGMA program it runs on device 0, which is the CPU if there is no GPU.
 */
#include <magma_v2.h>

#include <stdio.h>
#include <string.h>

static int failures;

static void expect(bool passed, const char *what, int line) {
    if (!passed)
        printf("line %d: not %s; the last error is \"%s\"\n", line, what, bfly_last_error());
    failures += !passed;
}
#define EXPECT(condition) expect(condition, #condition, __LINE__)

static bool near(magmaDoubleComplex a, double re, double im) {
    return MAGMA_Z_ABS(MAGMA_Z_SUB(a, MAGMA_Z_MAKE(re, im))) < 1e-14;
}

static void scalars(void) {
    magmaDoubleComplex a = MAGMA_Z_MAKE(3, 4), b = MAGMA_Z_MAKE(1, -2);
    EXPECT(MAGMA_Z_REAL(a) == 3 && MAGMA_Z_IMAG(a) == 4 && MAGMA_Z_ABS(a) == 5);
    EXPECT(near(MAGMA_Z_ADD(a, b), 4, 2) && near(MAGMA_Z_CONJ(a), 3, -4));
    EXPECT(near(MAGMA_Z_MUL(a, b), 11, -2) && near(MAGMA_Z_DIV(a, b), -1, 2));
    EXPECT(near(MAGMA_Z_ZERO, 0, 0) && near(MAGMA_Z_ONE, 1, 0) && near(MAGMA_Z_NEG_ONE, -1, 0));
    magmaFloatComplex huge = MAGMA_C_MAKE(0, 1e30F), c = MAGMA_C_DIV(huge, MAGMA_C_CONJ(huge));
    EXPECT(c.x == -1 && c.y == 0);
    c = MAGMA_C_SUB(MAGMA_C_MUL(c, MAGMA_C_NEG_ONE), MAGMA_C_ADD(MAGMA_C_ONE, MAGMA_C_ZERO));
    EXPECT(MAGMA_C_ABS(c) == 0 && MAGMA_C_REAL(c) == 0 && MAGMA_C_IMAG(huge) == 1e30F);
    EXPECT(MAGMA_D_ABS(MAGMA_D_DIV(MAGMA_D_MAKE(6, 1), MAGMA_D_NEG_ONE)) == 6);
    EXPECT(MAGMA_S_MUL(MAGMA_S_ADD(MAGMA_S_ONE, 2), 3) == 9 && MAGMA_S_IMAG(1) == MAGMA_S_ZERO);
    EXPECT(MAGMA_Z_ABS1(b) == 3 && near(MAGMA_Z_NEGATE(b), -1, 2) && near(MAGMA_Z_HALF, 0.5, 0));
    EXPECT(MAGMA_Z_EQUAL(a, a) && !MAGMA_Z_EQUAL(a, MAGMA_Z_CONJ(a)) &&
           near(MAGMA_Z_NEG_HALF, -0.5, 0));
    EXPECT(MAGMA_C_EQUAL(MAGMA_C_NEGATE(MAGMA_C_HALF), MAGMA_C_NEG_HALF) &&
           MAGMA_C_ABS1(huge) == 1e30F);
    EXPECT(MAGMA_S_EQUAL(MAGMA_S_ABS1(MAGMA_S_NEG_HALF), MAGMA_S_HALF) && MAGMA_S_NEGATE(2) == -2);
    EXPECT(MAGMA_D_EQUAL(MAGMA_D_ABS1(MAGMA_D_NEG_HALF), MAGMA_D_HALF) && MAGMA_D_NEGATE(2) == -2);
    EXPECT(MAGMA_VERSION_MAJOR * 1000 + MAGMA_VERSION_MINOR * 10 + MAGMA_VERSION_MICRO >= 2100);
    EXPECT(strstr(magma_strerror(-118), "NaN") && strstr(magma_strerror(-115), "pointer"));
    EXPECT(magma_ceildiv(33, 32) == 2 && magma_roundup(33, 32) == 64 && magma_roundup(0, 32) == 0);
    EXPECT(strstr(magma_strerror(-4), "argument") && strstr(magma_strerror(-113), "device memory"));
}

static void allocation(void) {
    magmaFloat_ptr device = NULL, pinned = NULL, host = NULL;
    EXPECT(magma_smalloc(&device, (size_t)-1 / 4 + 2) == MAGMA_ERR_DEVICE_ALLOC && !device);
    EXPECT(magma_smalloc_cpu(&host, (size_t)-1 / 4) == MAGMA_ERR_HOST_ALLOC && !host);
    EXPECT(magma_malloc(NULL, 1) == -1);
    EXPECT(magma_smalloc(&device, 0) == MAGMA_SUCCESS && device);
    EXPECT(magma_smalloc_pinned(&pinned, 3) == MAGMA_SUCCESS && pinned);
    EXPECT(magma_smalloc_cpu(&host, 3) == MAGMA_SUCCESS && host);
    EXPECT(magma_free(device) == 0 && magma_free_pinned(pinned) == 0 && magma_free_cpu(host) == 0);
    EXPECT(magma_free(NULL) == MAGMA_SUCCESS);
}

static void copies(magma_queue_t queue) {
    const magma_int_t from[] = {1, 2, 3, 4, 5, 6}, packed[] = {1, 2, 4, 5}, spread[] = {1, 0, 4, 0};
    magma_int_t to[4] = {0}, **dpointers = NULL, *pointers[2];
    magmaInt_ptr d = NULL;
    EXPECT(magma_imalloc(&d, 16) == 0 && magma_malloc((void **)&dpointers, sizeof pointers) == 0);

    magma_isetmatrix(2, 2, from, 3, d, 8, queue);
    magma_igetmatrix(2, 2, d, 8, to, 1, queue);
    EXPECT(to[0] == 0 && strstr(bfly_last_error(), "destination"));
    magma_igetvector(2, d, 8, to, 2, queue);
    EXPECT(memcmp(to, spread, sizeof to) == 0);
    magma_getmatrix_async(2, 2, sizeof *d, d, 8, to, 2, queue);
    double start = magma_wtime();
    EXPECT(magma_sync_wtime(queue) >= start);
    EXPECT(memcmp(to, packed, sizeof to) == 0);

    magma_iset_pointer(dpointers, d, 4, 1, 2, 5, 2, queue);
    magma_getvector(2, sizeof *pointers, dpointers, 1, pointers, 1, queue);
    EXPECT(pointers[0] == d + 9 && pointers[1] == d + 14);
    magma_free(dpointers);
    magma_free(d);
}

/* With every weight 1, the butterfly of order 2 takes (a, b) to (a + b, a - b). */
static void argument_lists(magma_queue_t queue) {
    double x[] = {1, 1, 1, 1, 3, 1}, *dw = NULL, **dB = NULL;
    EXPECT(magma_dmalloc(&dw, 6) == 0 && magma_malloc((void **)&dB, sizeof *dB) == 0);
    magma_dsetvector_async(6, x, 1, dw, 1, queue);
    magma_dset_pointer(dB, dw, 2, 0, 2, 0, 1, queue);
    magmablas_dprbt_mv_batched(2, 1, dw, dB, 2, 1, queue);
    magmablas_dprbt_mtv_batched(2, dw, dB, 1, queue);
    magmablas_dprbt_mtv(2, 1, dw, dw + 4, 2, queue);
    magmablas_dprbt_mv(2, dw, dw + 4, queue);
    magma_dgetvector(2, dw + 4, 1, x, 1, queue);
    EXPECT(x[0] == 12 && x[1] == 4);
    magma_free(dB);
    magma_free(dw);
}

#ifdef __CUDACC__
/* The scalars are CUDA's, and the macros compile in a kernel. */
__global__ void in_a_kernel(cuDoubleComplex *z) {
    z[0] = MAGMA_Z_DIV(cuCmul(z[0], MAGMA_Z_ONE), MAGMA_Z_MAKE(MAGMA_Z_ABS(z[1]), 0));
}
#endif

int main(int argc, char **argv) {
    enum { SKIPPED = 77 };
    bool gpu = argc > 1 && strcmp(argv[1], "gpu") == 0;
    if (gpu && bfly_device_count() == 0)
        return SKIPPED;
    EXPECT(magma_init() == MAGMA_SUCCESS);
    magma_device_t device = -1;
    magma_setdevice(0);
    magma_setdevice(bfly_device_count() + 1);
    EXPECT(strstr(bfly_last_error(), "device is") != NULL);
    magma_getdevice(&device);
    EXPECT(device == 0);

    magma_queue_t queue = NULL, borrowed = NULL;
    magma_queue_create(-1, &queue);
    EXPECT(queue == NULL);
    magma_queue_create(device, &queue);
    EXPECT(queue && bfly_queue_device(queue) == (gpu ? 0 : BFLY_DEVICE_CPU));
    magma_queue_create_from_cuda(device, magma_queue_get_cuda_stream(queue), NULL, NULL, &borrowed);
    EXPECT(borrowed && magma_queue_get_cuda_stream(borrowed) == magma_queue_get_cuda_stream(queue));

    scalars();
    allocation();
    copies(queue);
    argument_lists(borrowed);
    magma_queue_destroy(borrowed);
    magma_queue_destroy(queue);
    EXPECT(magma_finalize() == MAGMA_SUCCESS);
    return failures != 0;
}
