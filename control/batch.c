/* Checks arguments: each scalar, each array, and the arrays against each other. */
#include "batch.h"

#include <inttypes.h>

#include "common/error.h"
#include "queue.h"

bfly_status bfly_check_count(const char *name, int64_t count) {
    if (count < 0)
        return bfly_fail(BFLY_ERROR_ARGUMENT, "%s is negative: %" PRId64, name, count);
    return BFLY_SUCCESS;
}

bfly_status bfly_check_order(const char *name, int n) {
    if (n > BFLY_MAX_N)
        return bfly_fail(BFLY_ERROR_LIMIT, "%s is %d, past the limit of %d", name, n, BFLY_MAX_N);
    return bfly_check_count(name, n);
}

bfly_status bfly_check_type(bfly_type type) {
    if ((unsigned)type > BFLY_Z)
        return bfly_fail(BFLY_ERROR_ARGUMENT, "type is %d, which is no bfly_type", (int)type);
    return BFLY_SUCCESS;
}

bfly_status bfly_check_op(bfly_op op) {
    if ((unsigned)op > BFLY_CONJ_TRANS)
        return bfly_fail(BFLY_ERROR_ARGUMENT, "op is %d, which is no bfly_op", (int)op);
    return BFLY_SUCCESS;
}

bfly_status bfly_check_uplo(const char *name, bfly_uplo uplo) {
    if ((unsigned)uplo > BFLY_UPPER)
        return bfly_fail(BFLY_ERROR_ARGUMENT, "%s is %d, which is no bfly_uplo", name, (int)uplo);
    return BFLY_SUCCESS;
}

/* ---- One operand ---------------------------------------------------------------------------- */

bfly_view bfly_batch_view(bfly_batch batch, int64_t rows, int64_t cols) {
    bool by_rows = batch.layout == BFLY_ROW_MAJOR;
    int64_t ld = batch.ld ? batch.ld : by_rows ? cols : rows;
    bfly_view view = {(void *)batch.data, NULL, batch.stride, by_rows ? ld : 1, by_rows ? 1 : ld};
    if (!batch.data) {
        view.pointers = batch.pointers;
        view.stride = 0;
    }
    return view;
}

/* A matrix as it is stored: `count` columns, or rows, of `length` elements, `ld` apart. */
typedef struct {
    int64_t length, count, ld;
} lines;

static lines lines_of(const bfly_operand *operand) {
    bool by_rows = operand->batch.layout == BFLY_ROW_MAJOR;
    int64_t length = by_rows ? operand->cols : operand->rows;
    return (lines){length, by_rows ? operand->rows : operand->cols,
                   operand->batch.ld ? operand->batch.ld : length};
}

bfly_span bfly_operand_span(const bfly_operand *operand) {
    lines stored = lines_of(operand);
    int64_t size = (int64_t)operand->element.size;
    return (bfly_span){operand->view.data,
                       stored.length * size,
                       {stored.count > 1 ? stored.ld * size : 0, stored.count},
                       {operand->view.stride * size, operand->count}};
}

/* In integers, since some callers do no arithmetic and leave the floating-point mode alone. */
static bool is_addressable(const bfly_operand *operand, lines stored) {
    __extension__ typedef __int128 wide;
    const wide elements = stored.length + (wide)stored.ld * (stored.count - 1) +
                          (wide)operand->view.stride * (operand->count - 1);
    return elements <= BFLY_MAX_SPAN && elements * operand->element.size <= BFLY_MAX_SPAN &&
           operand->count <= BFLY_MAX_SPAN / (int64_t)sizeof(void *);
}

static bfly_status check_shape(const bfly_operand *operand) {
    const char *name = operand->name;
    const bfly_batch *batch = &operand->batch;
    lines stored = lines_of(operand);
    if ((unsigned)batch->layout > BFLY_ROW_MAJOR)
        return bfly_fail(BFLY_ERROR_ARGUMENT, "%s has layout %d, which is no bfly_layout", name,
                         (int)batch->layout);
    if (stored.ld < stored.length)
        return bfly_fail(BFLY_ERROR_ARGUMENT, "%s has ld %" PRId64 ", but needs at least %" PRId64,
                         name, stored.ld, stored.length);
    if (batch->data && batch->stride < 0)
        return bfly_fail(BFLY_ERROR_ARGUMENT, "%s has a negative stride, %" PRId64, name,
                         batch->stride);
    if (!is_addressable(operand, stored))
        return bfly_fail(BFLY_ERROR_LIMIT,
                         "the size of %s overflows, with a count of %" PRId64 ", ld %" PRId64
                         " and stride %" PRId64,
                         name, operand->count, stored.ld, operand->view.stride);
    if (batch->data && (operand->use & BFLY_OUT) && operand->count > 1) {
        bfly_span span = bfly_operand_span(operand);
        if (bfly_span_overlaps_itself(&span))
            return bfly_fail(BFLY_ERROR_ARGUMENT,
                             "%s is an output, but at stride %" PRId64 " its matrices overlap",
                             name, batch->stride);
    }
    return BFLY_SUCCESS;
}

static bfly_status check_memory(const bfly_queue *queue, bfly_operand *operand) {
    const char *name = operand->name;
    const void *data = operand->batch.data, *address = data ? data : operand->batch.pointers;
    bfly_context context = bfly_queue_context(queue);
    operand->memory = bfly_queue_backend(queue)->runtime->locate(context, address);
    bool mapped = operand->memory == BFLY_MEMORY_PINNED && (operand->use & BFLY_MAPPED);
    bool on_host = operand->memory != BFLY_MEMORY_DEVICE && !mapped;
    if (operand->memory == BFLY_MEMORY_FOREIGN)
        return bfly_fail(BFLY_ERROR_ARGUMENT,
                         "%s is on another device than the queue's, which is CUDA device %d", name,
                         context.device);
    if (on_host && !(data && (operand->use & BFLY_STAGEABLE)))
        return bfly_fail(BFLY_ERROR_ARGUMENT,
                         "%s is in host memory, but must be in the memory of CUDA device %d", name,
                         context.device);

    bfly_element element = data ? operand->element : BFLY_ELEMENT(void *);
    size_t alignment = on_host || context.device == BFLY_DEVICE_CPU ? element.host_alignment
                                                                    : element.device_alignment;
    if ((uintptr_t)address & (alignment - 1))
        return bfly_fail(BFLY_ERROR_ARGUMENT, "%s is not aligned to %zu bytes", name, alignment);
    return BFLY_SUCCESS;
}

static bfly_status check_operand(const bfly_queue *queue, bfly_operand *operand) {
    operand->view = (bfly_view){0};
    operand->memory = BFLY_MEMORY_DEVICE;
    if (operand->rows == 0 || operand->cols == 0 || operand->count == 0)
        return BFLY_SUCCESS;
    if (!operand->batch.data && !operand->batch.pointers)
        return operand->use & BFLY_OPTIONAL
                   ? BFLY_SUCCESS
                   : bfly_fail(BFLY_ERROR_ARGUMENT, "%s is NULL", operand->name);
    operand->view = bfly_batch_view(operand->batch, operand->rows, operand->cols);
    if (operand->count == 1)
        operand->view.stride = 0;
    BFLY_TRY(check_shape(operand));
    return check_memory(queue, operand);
}

/* ---- Pairs of operands ---------------------------------------------------------------------- */

bool bfly_operands_coincide(const bfly_operand *a, const bfly_operand *b) {
    const bfly_view *u = &a->view, *v = &b->view;
    return u->data == v->data && u->pointers == v->pointers && u->stride == v->stride &&
           a->element.size == b->element.size && a->rows == b->rows && a->cols == b->cols &&
           a->count == b->count && (a->rows == 1 || u->row == v->row) &&
           (a->cols == 1 || u->col == v->col);
}

/* All that can be seen of a pointer array is the array itself. */
static bfly_span visible_span(const bfly_operand *operand) {
    if (operand->view.data)
        return bfly_operand_span(operand);
    return (bfly_span){
        (char *)operand->view.pointers, operand->count * (int64_t)sizeof(void *), {0, 1}, {0, 1}};
}

static bfly_status check_apart(const bfly_operand *output, const bfly_span *span,
                               const bfly_operand *other) {
    bfly_span other_span = visible_span(other);
    if (!bfly_spans_overlap(span, &other_span))
        return BFLY_SUCCESS;
    bool may_coincide = (output->use & other->use & BFLY_IN_PLACE) && !(other->use & BFLY_OUT);
    if (may_coincide && bfly_operands_coincide(output, other))
        return BFLY_SUCCESS;
    return bfly_fail(BFLY_ERROR_ARGUMENT, "%s overlaps %s%s", output->name, other->name,
                     may_coincide ? " without being the very same batch" : "");
}

bfly_status bfly_check_operands(const bfly_queue *queue, bfly_operand *operands,
                                int operand_count) {
    BFLY_TRY(bfly_check_queue(queue));
    const bfly_operand *end = operands + operand_count;
    for (bfly_operand *operand = operands; operand < end; operand++)
        BFLY_TRY(check_operand(queue, operand));
    for (const bfly_operand *output = operands; output < end; output++) {
        if (!(output->use & BFLY_OUT) || !bfly_view_present(&output->view))
            continue;
        bfly_span span = visible_span(output);
        for (const bfly_operand *other = operands; other < end; other++) {
            const bool settled = other <= output && (other->use & BFLY_OUT);
            if (!settled && bfly_view_present(&other->view))
                BFLY_TRY(check_apart(output, &span, other));
        }
    }
    return BFLY_SUCCESS;
}
