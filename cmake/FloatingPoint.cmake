# Keeps a parent project's or a packager's fast-math flags away from bfly, whose checks rest on NaN,
# Inf and subnormal numbers. Defines bfly_ieee_arithmetic, for every part of the library.

# gcc and clang obey the last flag, and a linked target's flags come last. Given to the linker,
# -ffast-math, -funsafe-math-optimizations and -Ofast add start-up code that would turn on
# flush-to-zero in every program that loads the library. clang warns if -fno-fast-math has a
# contraction to undo, so that is lowered first.
add_library(bfly_ieee_arithmetic INTERFACE)
target_compile_options(bfly_ieee_arithmetic INTERFACE
  "$<$<COMPILE_LANGUAGE:C>:SHELL:-ffp-contract=on -fno-fast-math -ffp-contract=fast>"
  "$<$<COMPILE_LANGUAGE:CXX>:-fno-fast-math>"
  "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-fno-fast-math>")
target_link_libraries(bfly_ieee_arithmetic INTERFACE # which, unlike options, follow the linker flags
  -fno-fast-math -fno-unsafe-math-optimizations -O3)

# nvcc has no flag that undoes its own, so they are taken out, in bfly's directories alone.
set(inexact "--?(use_fast_math|ftz[= ;]true|prec-(div|sqrt)[= ;]false)")
get_directory_property(inherited COMPILE_OPTIONS)
string(REGEX REPLACE "${inexact}" "" inherited "${inherited}")
set_directory_properties(PROPERTIES COMPILE_OPTIONS "${inherited}")
foreach(config "" ${CMAKE_BUILD_TYPE} ${CMAKE_CONFIGURATION_TYPES})
  string(TOUPPER "CMAKE_CUDA_FLAGS_${config}" flags)
  string(REGEX REPLACE "_$" "" flags ${flags})
  string(REGEX REPLACE "${inexact}" "" ${flags} "${${flags}}")
endforeach()
