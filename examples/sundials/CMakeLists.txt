# The example on SUNDIALS, if there is one.

find_package(SUNDIALS CONFIG QUIET)
if(SUNDIALS_VERSION VERSION_GREATER_EQUAL 6 AND TARGET SUNDIALS::cvode)
  add_executable(robertson robertson.c)
  target_compile_definitions(robertson PRIVATE _XOPEN_SOURCE=700)
  target_link_libraries(robertson PRIVATE bfly::bfly SUNDIALS::cvode m)
  bfly_register_test(sundials_robertson robertson)

  bfly_add_test(sundials_solver SOURCES test_sunbfly.c LIBRARIES SUNDIALS::cvode)
endif()
