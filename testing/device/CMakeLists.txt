# The tests of <bfly/device.cuh>.

bfly_add_test(device SOURCES test_device.c LIBRARIES bfly_trials BACKENDS gpu PER_TYPE)
foreach(letter s d c z)
  bfly_add_kernels(device_shapes_${letter} OBJECT shapes.cu)
  target_compile_definitions(device_shapes_${letter} PRIVATE "LETTER='${letter}'")
  target_link_libraries(test_device PRIVATE device_shapes_${letter})
endforeach()
foreach(group warp block)
  bfly_register_test(device_deserted_${group} test_device BACKENDS gpu ARGS --desert ${group})
endforeach()

if(BFLY_HAVE_CUDA)
  add_test(NAME device_alone
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/alone ${CMAKE_CUDA_COMPILER} ${PROJECT_SOURCE_DIR})
  set_tests_properties(device_alone PROPERTIES LABELS cpu)
endif()
