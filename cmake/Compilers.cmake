# Language standards, warnings, and the search for a CUDA compiler. Sets BFLY_HAVE_CUDA.

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CUDA_STANDARD 17)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CUDA_VISIBILITY_PRESET hidden)

set(BFLY_HAVE_CUDA OFF)
if(BFLY_CUDA)
  include(CheckLanguage)
  check_language(CUDA)
  if(CMAKE_CUDA_COMPILER)
    set(BFLY_HAVE_CUDA ON)
  elseif(NOT BFLY_CUDA STREQUAL "AUTO")
    message(FATAL_ERROR "BFLY_CUDA is ON, but no CUDA compiler was found: put nvcc on PATH")
  endif()
endif()

if(BFLY_HAVE_CUDA)
  # CMake's `native` fails without a GPU, so name this machine's cards, or else the H100.
  if(NOT CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                    OUTPUT_VARIABLE cards RESULT_VARIABLE no_cards ERROR_QUIET)
    if(no_cards)
      set(cards 9.0)
    endif()
    string(REPLACE "." "" cards "${cards}")
    string(REGEX MATCHALL "[0-9]+" cards "${cards}")
    list(REMOVE_DUPLICATES cards)
    set(CMAKE_CUDA_ARCHITECTURES ${cards} CACHE STRING "CUDA architectures to compile for")
  endif()
  enable_language(CXX CUDA)
  find_package(CUDAToolkit REQUIRED)
endif()

# In ISO C mode gcc fuses no multiply-add unless it is told to.
add_compile_options("$<$<COMPILE_LANGUAGE:C>:-ffp-contract=fast;-Wstrict-prototypes;-Wvla>"
                    "$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wshadow>"
                    "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-Wextra>")
# A parent project that names no build type would leave the kernels unoptimised.
add_compile_options($<$<CONFIG:>:-O3>)
if(BFLY_WERROR)
  add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-Werror>"
                      "$<$<COMPILE_LANGUAGE:CUDA>:--Werror=all-warnings>")
endif()
