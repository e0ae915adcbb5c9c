/* The words for the library's version, outcomes and routes. */
#include "batch.h"

const char *bfly_version(void) {
    return BFLY_VERSION;
}

const char *bfly_info_name(int info) {
    static const char *const names[] = {
        [BFLY_SOLVED] = "solved",         [BFLY_ILL_CONDITIONED] = "ill-conditioned",
        [BFLY_INACCURATE] = "inaccurate", [BFLY_SINGULAR] = "singular",
        [BFLY_NOT_FINITE] = "not finite", [BFLY_UNCHECKED] = "unchecked",
    };
    return info >= 0 && info < BFLY_LENGTH(names) ? names[info] : "unknown";
}

const char *bfly_route_name(int route) {
    static const char *const names[] = {
        [BFLY_ROUTE_RBT] = "butterflies",
        [BFLY_ROUTE_NOPIV] = "no pivoting",
        [BFLY_ROUTE_PARTIAL_PIVOTING] = "partial pivoting",
        [BFLY_ROUTE_COMPLETE_PIVOTING] = "complete pivoting",
        [BFLY_ROUTE_CHOLESKY] = "Cholesky",
    };
    return route >= 0 && route < BFLY_LENGTH(names) ? names[route] : "unknown";
}
