# The elementwise functions on the CPU. Trigonometry uses SLEEF if it is found, and else libm.

option(BFLY_SLEEF "Use SLEEF, if it is found, for sin and cos on the CPU" ON)
add_library(bfly_sleef INTERFACE)
if(BFLY_SLEEF)
  pkg_check_modules(SLEEF IMPORTED_TARGET sleef)
  if(SLEEF_FOUND)
    target_link_libraries(bfly_sleef INTERFACE PkgConfig::SLEEF)
    target_compile_definitions(bfly_sleef INTERFACE BFLY_HAVE_SLEEF)
    target_link_libraries(bfly PRIVATE PkgConfig::SLEEF)
  endif()
endif()

target_sources(bfly PRIVATE dispatch.c)
bfly_add_variants(elementwise PRECISIONS s d SOURCES divide.c trig.c LIBRARIES bfly_sleef)
bfly_add_variants(elementwise PRECISIONS int SOURCES hash.c)
