add_executable(example_utilities utilities.c)
target_compile_definitions(example_utilities PRIVATE _XOPEN_SOURCE=700) # for example.h
target_link_libraries(example_utilities PRIVATE bfly::bfly m)
bfly_register_test(example_utilities example_utilities)
