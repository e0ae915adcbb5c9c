/* Checks the array arguments of a call, alone and against each other, and turns them into views.
 *
 *     bfly_operand operands[] = {
 *         bfly_matrices("A", BFLY_IN | BFLY_OUT, A, bfly_scalar(type), m, n, count),
 *         bfly_array("info", BFLY_OUT, info, BFLY_ELEMENT(int), 1, count),
 *     };
 *     BFLY_TRY(bfly_check_operands(queue, operands, BFLY_LENGTH(operands)));
 *
 * and then operands[0].view is A. */
#ifndef BFLY_CONTROL_BATCH_H
#define BFLY_CONTROL_BATCH_H

#include "common/types.h"
#include "span.h"

#define BFLY_LENGTH(array) ((int)(sizeof(array) / sizeof((array)[0])))

/* How a call uses an argument. */
enum {
    BFLY_IN = 1,
    BFLY_OUT = 2,
    BFLY_OPTIONAL = 4,   /* NULL is allowed, and gives an absent view */
    BFLY_IN_PLACE = 8,   /* an input and an output that both say so may be the very same batch */
    BFLY_STAGEABLE = 16, /* host memory is allowed on a CUDA queue, if strided: see staging.h */
    BFLY_MAPPED = 32     /* pinned memory is allowed on a CUDA queue, and kernels use it */
};

/* The size of an array's elements, and the alignment that they need. */
typedef struct {
    size_t size, host_alignment, device_alignment;
} bfly_element;

#define BFLY_ELEMENT(T) ((bfly_element){sizeof(T), _Alignof(T), _Alignof(T)})

static inline bfly_element bfly_scalar(bfly_type type) {
    return (bfly_element){bfly_scalar_size(type), bfly_real_size(type), bfly_scalar_size(type)};
}

static inline bfly_element bfly_real_scalar(bfly_type type) {
    return bfly_scalar(bfly_is_double(type) ? BFLY_D : BFLY_S);
}

/* An argument that holds `count` matrices of rows x cols elements. None of the three is negative;
 * if one is 0, nothing is checked and the view is absent. */
typedef struct {
    const char *name;
    bfly_batch batch;
    bfly_element element;
    int64_t rows, cols, count;
    int use;
    /* The results of the check: */
    bfly_memory memory;
    bfly_view view; /* its stride is 0 if count is 1 */
} bfly_operand;

static inline bfly_operand bfly_matrices(const char *name, int use, bfly_batch batch,
                                         bfly_element element, int64_t rows, int64_t cols,
                                         int64_t count) {
    return (bfly_operand){name, batch, element, rows, cols, count, use, BFLY_MEMORY_DEVICE, {0}};
}

/* A plain array of `count` items, each of `length` elements. */
static inline bfly_operand bfly_array(const char *name, int use, const void *data,
                                      bfly_element element, int64_t length, int64_t count) {
    return bfly_matrices(name, use, bfly_strided(data, 0, length), element, length, 1, count);
}

/* Refuses, by name, an operand that is NULL, has a bad layout, ld or stride, spans more bytes than
 * an address can, is misaligned or lies in the wrong memory, and an output that shares a byte with
 * itself or with another operand. Operands may interleave in any way that shares none. */
bfly_status bfly_check_operands(const bfly_queue *queue, bfly_operand *operands, int operand_count);

/* Whether two checked operands, both present, are the same entries in the same places. */
bool bfly_operands_coincide(const bfly_operand *a, const bfly_operand *b);

/* The bytes of a checked strided operand. Its columns, or rows if it is row-major, are the inner
 * repeat, and its matrices the outer. */
bfly_span bfly_operand_span(const bfly_operand *operand);

/* The view of a checked batch whose matrices are rows x cols. */
bfly_view bfly_batch_view(bfly_batch batch, int64_t rows, int64_t cols);

/* The view of the transposes. */
static inline bfly_view bfly_transposed(bfly_view view) {
    return (bfly_view){view.data, view.pointers, view.stride, view.col, view.row};
}

/* Back ends read lower triangles only. An upper one is the lower triangle of the transpose, which
 * for a Hermitian matrix is its conjugate. */
static inline bfly_view bfly_as_lower(bfly_view view, bfly_uplo uplo) {
    return uplo == BFLY_UPPER ? bfly_transposed(view) : view;
}

/* Whether op(A) is the conjugate of the Hermitian matrix that such a view holds. */
static inline bool bfly_lower_is_conjugate(bfly_type type, bfly_uplo uplo, bfly_op op) {
    return bfly_is_complex(type) && (uplo == BFLY_UPPER) != (op == BFLY_TRANS);
}

/* The view of a batch from its matrix `first` on. */
static inline bfly_view bfly_view_from(bfly_view view, int64_t first, size_t element_size) {
    if (view.data)
        view.data = bfly_view_matrix(&view, first, element_size);
    else if (view.pointers)
        view.pointers += first;
    return view;
}

/* Each refuses one scalar argument, by name. A count is any size that must not be negative; an
 * order is also at most BFLY_MAX_N. */
bfly_status bfly_check_count(const char *name, int64_t count);
bfly_status bfly_check_order(const char *name, int n);
bfly_status bfly_check_type(bfly_type type);
bfly_status bfly_check_op(bfly_op op);
bfly_status bfly_check_uplo(const char *name, bfly_uplo uplo);

#endif
