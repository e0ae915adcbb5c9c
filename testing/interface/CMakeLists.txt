# The tests of what surrounds the numbers: errors, memory, streams and the binary interface.

add_library(bfly_failures STATIC lifetime.c refusal.c)
target_link_libraries(bfly_failures PUBLIC bfly_trials)

foreach(name queues creation arguments waiting records)
  bfly_add_test(${name} SOURCES test_${name}.c LIBRARIES bfly_failures)
endforeach()

bfly_add_test(host_memory SOURCES test_host_memory.c allocator.c
              LIBRARIES bfly_failures ${CMAKE_DL_LIBS} BACKENDS cpu)
target_compile_definitions(test_host_memory PRIVATE _GNU_SOURCE)

bfly_add_test(abi SOURCES test_abi.c LIBRARIES bfly::magma BACKENDS cpu)
add_test(NAME symbols COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DLIBRARY=$<TARGET_FILE:bfly>
                              -P ${CMAKE_CURRENT_SOURCE_DIR}/symbols.cmake)
set_tests_properties(symbols PROPERTIES LABELS cpu)

if(BFLY_HAVE_CUDA)
  foreach(name streams device_memory)
    bfly_add_test(${name} SOURCES test_${name}.c
                  LIBRARIES bfly_failures CUDA::cudart_static BACKENDS gpu)
  endforeach()
  set_tests_properties(device_memory_gpu PROPERTIES RUN_SERIAL ON)
endif()
