# The tests of bfly/blocks.h and of magma_v2.h.

add_library(bfly_testing_blocks STATIC dense.c padded.c systems.c)
target_link_libraries(bfly_testing_blocks PUBLIC bfly_testing bfly::magma)

foreach(suite butterflies lu routines errors)
  bfly_add_test(blocks_${suite} SOURCES ${suite}.c LIBRARIES bfly_testing_blocks)
endforeach()

add_executable(magma_tester tester.c)
target_link_libraries(magma_tester PRIVATE bfly_testing_blocks)
bfly_register_test(magma_tester magma_tester ARGS -n 1:5 -n 16 -n 33 --batch 9 --nrhs 2)

# The header in each language, with CUDA's headers where there are any.
enable_language(CXX)
set(extensions c cpp)
if(BFLY_HAVE_CUDA)
  list(APPEND extensions cu)
endif()
foreach(extension IN LISTS extensions)
  set(name magma_header_${extension})
  add_executable(test_${name} header.${extension})
  target_link_libraries(test_${name} PRIVATE bfly::magma)
  target_include_directories(test_${name} SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  bfly_register_test(${name} test_${name})
  set_tests_properties(${name}_cpu PROPERTIES ENVIRONMENT CUDA_VISIBLE_DEVICES=-1)
endforeach()

foreach(macro MAGMA_TYPES_H MAGMA_ILP64)
  add_test(NAME magma_header_refuses_${macro}
           COMMAND ${CMAKE_C_COMPILER} -fsyntax-only -D${macro}
                   ${PROJECT_SOURCE_DIR}/include/bfly/magma/magma_v2.h)
  set_tests_properties(magma_header_refuses_${macro} PROPERTIES
    LABELS cpu PASS_REGULAR_EXPRESSION "error.*bfly's magma_v2.h")
endforeach()
