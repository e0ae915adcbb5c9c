// bfly/complex.h from C++ with no CUDA, after the C library's header of the same name.
#include <complex.h>

#include "complex_cxx.hpp"

template <class T> struct Pair { T x, y; };

bool subject_evaluate(bool, precision in, operation op, sample *samples, int count) {
    return evaluate_on_host(in, op, samples, count);
}

void subject_check_rules(bool, int *line) {
    *line = broken_rule_on_host<Pair<float>, Pair<double>>();
}
