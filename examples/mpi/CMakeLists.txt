# The example on MPI, if there is one.

find_package(MPI QUIET COMPONENTS C)
if(MPI_FOUND AND MPIEXEC_EXECUTABLE)
  add_executable(resolvent resolvent.c)
  target_link_libraries(resolvent PRIVATE bfly::bfly MPI::MPI_C)
  bfly_register_test(mpi_same_bits ${CMAKE_CURRENT_SOURCE_DIR}/same_bits
                     ARGS ${MPIEXEC_EXECUTABLE} $<TARGET_FILE:resolvent>)
endif()
