#include <bfly.h>
#include <stdio.h>

int main(void) { /* Two 2 x 2 systems, by columns, on the GPU if there is one. */
    double A[] = {0, -2, 5, 0, 2, 1, 1, 3}, b[] = {10, 6, 3, 4}, x[4];
    bfly_queue *queue = NULL;
    if (bfly_queue_create(&queue, BFLY_DEVICE_AUTO) == BFLY_SUCCESS &&
        bfly_dgesv_batched(queue, 2, 1, A, b, x, NULL, 2) == BFLY_SUCCESS)
        printf("%s: (%g, %g) and (%g, %g)\n", bfly_queue_name(queue), x[0], x[1], x[2], x[3]);
    bfly_queue_destroy(queue);
}
