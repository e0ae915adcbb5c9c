# The compilers that bfly accepts, their language standards, and their warnings.

# The CPU kernels are written in GCC's vector extensions. Vendors' builds of Clang have them too.
if(NOT (CMAKE_C_COMPILER_ID STREQUAL "GNU" AND CMAKE_C_COMPILER_VERSION VERSION_GREATER_EQUAL 11)
   AND NOT CMAKE_C_COMPILER_ID MATCHES "Clang|LLVM")
  message(FATAL_ERROR
    "bfly needs GCC 11 or later, or Clang, but ${CMAKE_C_COMPILER} is ${CMAKE_C_COMPILER_ID} "
    "${CMAKE_C_COMPILER_VERSION}. Name another in CC, and configure in an empty build folder.")
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CUDA_STANDARD 17)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CUDA_VISIBILITY_PRESET hidden)

include(${CMAKE_CURRENT_LIST_DIR}/Cuda.cmake)

# In ISO C mode gcc fuses no multiply-add unless it is told to.
add_compile_options("$<$<COMPILE_LANGUAGE:C>:-ffp-contract=fast;-Wstrict-prototypes;-Wvla>"
                    "$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wshadow>"
                    "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-Wextra>")
# The kernels' pragmas are hints, and Clang warns of each one that it does not take.
add_compile_options($<$<COMPILE_LANG_AND_ID:C,Clang>:-Wno-pass-failed>)
# A parent project that names no build type would leave the kernels unoptimised.
add_compile_options($<$<CONFIG:>:-O3>)
if(BFLY_WERROR)
  add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-Werror>"
                      "$<$<COMPILE_LANGUAGE:CUDA>:--Werror=all-warnings>")
endif()
