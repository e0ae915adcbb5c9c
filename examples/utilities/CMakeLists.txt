add_executable(example_utilities utilities.c)
target_link_libraries(example_utilities PRIVATE bfly::bfly m)
add_test(NAME example_utilities COMMAND example_utilities)
set_tests_properties(example_utilities PROPERTIES LABELS cpu)
