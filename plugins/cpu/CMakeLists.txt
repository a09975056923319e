sluice_add_plugin(cpu
  # The device
  plugin.c memory.c stream.c queue.c burst.c crew.c spinners.c image.c module.c kernel.c
  # The OpenMP runtime that its kernels see
  imports.c teams.c parallel.c loops.c sync.c queries.c gpu_runtime.c libomp.c)
target_link_libraries(sluice-plugin-cpu PRIVATE sluice-plugin-common)
target_compile_options(sluice-plugin-cpu PRIVATE -fno-plt)
# libomp keeps the address of one of its functions.
target_link_options(sluice-plugin-cpu PRIVATE LINKER:-z,nodelete)
set_target_properties(sluice-plugin-cpu PROPERTIES
  INTERPROCEDURAL_OPTIMIZATION_RELEASE ${sluice_optimises_whole})
