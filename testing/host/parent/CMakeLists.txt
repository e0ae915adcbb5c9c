# A project that asks for fast, inexact arithmetic in every way, and builds bfly as a part of itself.

cmake_minimum_required(VERSION 3.22)
project(parent LANGUAGES C)

string(APPEND CMAKE_C_FLAGS " -ffast-math")
string(APPEND CMAKE_SHARED_LINKER_FLAGS " -funsafe-math-optimizations")
string(APPEND CMAKE_CUDA_FLAGS " --use_fast_math --prec-div=false")
string(APPEND CMAKE_CUDA_FLAGS_DEBUG " -use_fast_math --prec-sqrt false")
add_compile_options($<$<COMPILE_LANGUAGE:C>:-ffinite-math-only>
                    "$<$<COMPILE_LANGUAGE:CUDA>:--use_fast_math;--ftz=true>")
add_link_options(-Ofast)

add_subdirectory(../../.. bfly)
