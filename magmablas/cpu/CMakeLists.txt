file(GLOB sources CONFIGURE_DEPENDS *.c)
target_sources(bfly PRIVATE ${sources})
set_source_files_properties(threads.c TARGET_DIRECTORY bfly
                            PROPERTIES COMPILE_DEFINITIONS _DEFAULT_SOURCE) # for syscall()

# The kernels are vectorized and unrolled by hand: -O3 only makes them slower to compile.
add_library(bfly_by_hand INTERFACE)
target_compile_options(bfly_by_hand INTERFACE $<$<CONFIG:Release>:-O2>)

bfly_add_variants(kernels PRECISIONS s d c z LIBRARIES bfly_by_hand
                  SOURCES kernels/across.c kernels/within.c kernels/prbt.c)
