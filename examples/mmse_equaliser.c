/* A multi-user MIMO uplink: prints the symbol error rate of an MMSE equaliser against noise.
 *
 *     mmse_equaliser [cpu|gpu]
 *
 * On each subcarrier the antennas receive Y = H S + noise: H is a Rayleigh channel, and S holds one
 * slot of QPSK symbols from every user. The equaliser solves (H^H H + variance I) X = H^H Y,
 * whose matrix is positive definite, so that only its lower triangle need be formed. */
#include <stdbool.h>

#include "example.h"

enum { ANTENNAS = 8, USERS = 4, SYMBOLS = 14, SUBCARRIERS = 3300 };
enum { FIRST_DB = -9, LAST_DB = 6, STEP_DB = 3 };

/* Column-major, so the column's index comes first. */
static float complex A[SUBCARRIERS][USERS][USERS];
static float complex X[SUBCARRIERS][SYMBOLS][USERS];
static float complex sent[SUBCARRIERS][SYMBOLS][USERS];

static float complex nearest_symbol(double complex z) {
    return (float complex)((copysign(1, creal(z)) + copysign(1, cimag(z)) * I) / sqrt(2));
}

static double complex inner_product(const double complex *u, const double complex *v) {
    double complex sum = 0;
    for (int antenna = 0; antenna < ANTENNAS; antenna++)
        sum += conj(u[antenna]) * v[antenna];
    return sum;
}

/* Draws subcarrier k's channel, symbols and noise, and leaves H^H Y in X. */
static void receive(int k, double variance) {
    double complex H[USERS][ANTENNAS];
    for (int user = 0; user < USERS; user++)
        for (int antenna = 0; antenna < ANTENNAS; antenna++)
            H[user][antenna] = gaussian();
    for (int j = 0; j < USERS; j++)
        for (int i = j; i < USERS; i++)
            A[k][j][i] = (float complex)(inner_product(H[i], H[j]) + (i == j ? variance : 0));

    for (int t = 0; t < SYMBOLS; t++) {
        for (int user = 0; user < USERS; user++)
            sent[k][t][user] = nearest_symbol(gaussian());
        double complex y[ANTENNAS];
        for (int antenna = 0; antenna < ANTENNAS; antenna++) {
            y[antenna] = sqrt(variance) * gaussian();
            for (int user = 0; user < USERS; user++)
                y[antenna] += H[user][antenna] * sent[k][t][user];
        }
        for (int user = 0; user < USERS; user++)
            X[k][t][user] = (float complex)inner_product(H[user], y);
    }
}

static double symbol_error_rate(void) {
    int errors = 0;
    for (int k = 0; k < SUBCARRIERS; k++)
        for (int t = 0; t < SYMBOLS; t++)
            for (int user = 0; user < USERS; user++)
                errors += nearest_symbol(X[k][t][user]) != sent[k][t][user];
    return (double)errors / (SUBCARRIERS * SYMBOLS * USERS);
}

/* The bit error rate of QPSK with `branches` independent Rayleigh paths, optimally combined. */
static double diversity_bit_error_rate(int branches, double variance) {
    const double p = (1 - 1 / sqrt(1 + 2 * variance)) / 2;
    double sum = 0;
    double term = pow(p, branches);
    for (int k = 0; k < branches; k++) {
        sum += term;
        term *= (1 - p) * (branches + k) / (k + 1);
    }
    return sum;
}

int main(int argc, char **argv) {
    bfly_queue *queue = open_queue(&argc, &argv, 0, 0, "");
    printf("%d users, %d antennas, %d subcarriers, on %s\n\n", USERS, ANTENNAS, SUBCARRIERS,
           bfly_queue_name(queue));
    printf("%6s %18s %12s %12s\n", "SNR/dB", "symbol error rate", "at least", "at most");
    bool as_expected = true;
    for (int db = FIRST_DB; db <= LAST_DB; db += STEP_DB) {
        const double variance = pow(10, -db / 10.0);
        for (int k = 0; k < SUBCARRIERS; k++)
            receive(k, variance);

        const bfly_status status =
            check(bfly_cposv_batched(queue, BFLY_LOWER, USERS, SYMBOLS, &A[0][0][0], &X[0][0][0],
                                     &X[0][0][0], NULL, SUBCARRIERS));

        /* No better than a user alone, and no worse than zero forcing; a symbol has two bits. */
        const double least = diversity_bit_error_rate(ANTENNAS, variance);
        const double most = 2 * diversity_bit_error_rate(ANTENNAS - USERS + 1, variance);
        const double rate = symbol_error_rate();
        printf("%6d %18.2e %12.2e %12.2e\n", db, rate, least, most);
        as_expected = as_expected && status == BFLY_SUCCESS && least <= rate && rate <= most;
    }
    bfly_queue_destroy(queue);
    return as_expected ? EXIT_SUCCESS : EXIT_FAILURE;
}
