# The example in Fortran, and the test that the module matches bfly.h, if there is a compiler.

include(CheckLanguage)
check_language(Fortran)
if(NOT CMAKE_Fortran_COMPILER)
  unset(CMAKE_Fortran_COMPILER CACHE) # so that one installed later is found
  return()
endif()
enable_language(Fortran)

add_executable(rods rods.f90)
target_link_libraries(rods PRIVATE bfly::fortran)
bfly_register_test(fortran_rods rods)

if(CMAKE_Fortran_COMPILER_ID STREQUAL "GNU")
  target_compile_options(rods PRIVATE -std=f2018 -Wall -Wextra $<$<BOOL:${BFLY_WERROR}>:-Werror>)
  find_package(Python3 3.10 QUIET COMPONENTS Interpreter)
  if(Python3_FOUND)
    add_test(NAME fortran_module
             COMMAND Python3::Interpreter -B ${PROJECT_SOURCE_DIR}/testing/interface/test_fortran.py
                     ${CMAKE_C_COMPILER} ${CMAKE_Fortran_COMPILER})
    set_tests_properties(fortran_module PROPERTIES LABELS cpu)
  endif()
endif()
