// The handlers through which compiled JAX programs run tasks.
#ifndef BFLY_PYTHON_XLA_H
#define BFLY_PYTHON_XLA_H

void *xla_cpu_handler();
void *xla_cuda_handler();

#endif
