# This shows that the emulator catches each fault that docs/testing.md says it does.
bfly_add_test(emulator SOURCES faults.cu LIBRARIES bfly_emulator BACKENDS gpu)
target_include_directories(test_emulator PRIVATE ${PROJECT_SOURCE_DIR}/magmablas)
bfly_emulate(test_emulator)

# The solver in those types that `spread` runs on the other cards too. Without fast FP64 every type
# has other kernels; an A100 differs only in having less room, which z fills first.
bfly_register_test(solve_a100 test_solve BACKENDS gpu ARGS --types z --n 65:200)
bfly_register_test(solve_rtx4090 test_solve BACKENDS gpu ARGS --types dz --n 13:200)
bfly_register_test(solve_t4 test_solve BACKENDS gpu ARGS --types sc --n 13:200)
foreach(card a100 rtx4090 t4)
  set_property(TEST solve_${card}_gpu APPEND PROPERTY ENVIRONMENT BFLY_EMULATED_CARD=${card})
endforeach()
