# The library's side of magma_v2.h, and the target through which a program asks for that header.

target_sources(bfly PRIVATE arguments.c cholesky.c lu.c rbt.c runtime.c)

add_library(bfly_magma INTERFACE)
add_library(bfly::magma ALIAS bfly_magma)
set_target_properties(bfly_magma PROPERTIES EXPORT_NAME magma)
target_include_directories(bfly_magma INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include/bfly/magma>)
target_link_libraries(bfly_magma INTERFACE bfly)
