/* Succeeds if the library matches its header, and solves a system where there is no GPU. */
#include <stdio.h>
#include <string.h>

#include <bfly.h>
#include <bfly/complex.h>

int main(void) {
    const double A[] = {0, -2, 5, 0}, b[] = {10, 6};
    double x[2] = {0};
    bfly_queue *queue = NULL;
    if (bfly_queue_create(&queue, BFLY_DEVICE_AUTO) != BFLY_SUCCESS ||
        bfly_dgesv_batched(queue, 2, 1, A, b, x, NULL, 1) != BFLY_SUCCESS) {
        fprintf(stderr, "not solved: %s\n", bfly_last_error());
        return 1;
    }
    printf("bfly %s on %s: x = (%g, %g)\n", bfly_version(), bfly_queue_name(queue), x[0], x[1]);
    int on_cpu = bfly_queue_device(queue) == BFLY_DEVICE_CPU;
    bfly_queue_destroy(queue);
    double squared_error = (x[0] + 3) * (x[0] + 3) + (x[1] - 2) * (x[1] - 2);
    return !(on_cpu && squared_error < 1e-28 && strcmp(bfly_version(), BFLY_VERSION) == 0);
}
