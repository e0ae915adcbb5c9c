// header.c, compiled as CUDA.
#include "header.c"
