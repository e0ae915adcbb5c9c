# The examples of <bfly/device.cuh>. Each is also a test, and needs no libbfly.

foreach(example equaliser stiff_step)
  bfly_add_kernels(${example} PROGRAM ${example}.cu)
  bfly_register_test(${example} ${example} BACKENDS gpu)
endforeach()
