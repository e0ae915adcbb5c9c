# Shows that the emulator catches each fault that docs/testing.md says it does.

bfly_add_test(emulator SOURCES faults.cu LIBRARIES bfly_emulator BACKENDS gpu)
target_include_directories(test_emulator PRIVATE ${PROJECT_SOURCE_DIR}/magmablas)
bfly_emulate(test_emulator)
