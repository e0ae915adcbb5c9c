# The tests of bfly/utilities.h, and of bfly/complex.h in each language.

bfly_add_test(utilities SOURCES main.c arrays.c divide.c errors.c hash.c trig.c)

# The narrower instruction sets have kernels of their own.
list(SUBLIST BFLY_ISAS 0 2 narrower_isas)
foreach(isa IN LISTS narrower_isas)
  bfly_register_test(utilities_${isa} test_utilities BACKENDS cpu ARGS --quick)
  set_tests_properties(utilities_${isa}_cpu PROPERTIES ENVIRONMENT BFLY_CPU_ISA=${isa})
endforeach()

enable_language(CXX)
bfly_add_test(complex_c SOURCES complex_judge.c complex_c.c BACKENDS cpu)
bfly_add_test(complex_cxx SOURCES complex_judge.c complex_cxx.cpp BACKENDS cpu)
if(BFLY_HAVE_CUDA)
  bfly_add_test(complex_cuda SOURCES complex_judge.c complex_cuda.cu)
endif()
