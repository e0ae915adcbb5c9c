# Examples for people who come from MAGMA or cuBLAS.

add_executable(magma_ported ported.c)
target_link_libraries(magma_ported PRIVATE bfly::magma m)
add_test(NAME example_magma_ported_cpu COMMAND magma_ported)
set_tests_properties(example_magma_ported_cpu PROPERTIES
  LABELS cpu ENVIRONMENT CUDA_VISIBLE_DEVICES=-1)

if(BFLY_HAVE_CUDA)
  add_executable(magma_pipeline pipeline.c)
  target_link_libraries(magma_pipeline PRIVATE bfly_testing CUDA::cublas)
  bfly_register_test(example_magma_pipeline magma_pipeline BACKENDS gpu)
endif()
