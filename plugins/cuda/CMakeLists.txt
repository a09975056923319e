sluice_add_plugin(cuda
  completion.c device.c driver.c memory.c module.c peers.c plugin.c startup.c stream.c timing.c)
target_include_directories(sluice-plugin-cuda SYSTEM PRIVATE "${CUDA_INCLUDE_DIR}")
target_link_libraries(sluice-plugin-cuda PRIVATE sluice-plugin-common)
# Every plugin exports the same name, and each must find its own.
target_link_options(sluice-plugin-cuda PRIVATE -Wl,-Bsymbolic)
