# Each way to deliver bfly, tested by building and running consumer/ outside the checkout.

set(ways install tgz)
if(DPKG_SHLIBDEPS AND FILE_PROGRAM)
  list(APPEND ways deb)
endif()
find_package(Git QUIET)
if(Git_FOUND)
  list(APPEND ways fetch)
endif()
foreach(way IN LISTS ways)
  add_test(NAME package_${way}
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check ${way} ${PROJECT_BINARY_DIR})
  set_tests_properties(package_${way} PROPERTIES LABELS cpu RESOURCE_LOCK install_manifest)
endforeach()

add_test(NAME package_configure COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/configure ${CMAKE_C_COMPILER}
                                        $<$<BOOL:${CUDAToolkit_FOUND}>:${CMAKE_CUDA_COMPILER}>
         COMMAND_EXPAND_LISTS)
set_tests_properties(package_configure PROPERTIES LABELS cpu)

# Here, for the warnings and the linter.
add_library(package_consumer OBJECT consumer/solve.c consumer/magma.c)
target_link_libraries(package_consumer PRIVATE bfly::magma)
