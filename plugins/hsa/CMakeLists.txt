sluice_add_plugin(hsa
  agents.c arguments.c completion.c copy.c device.c driver.c launch.c memory.c module.c plugin.c
  queue.c stream.c timing.c)
target_include_directories(sluice-plugin-hsa SYSTEM PRIVATE "${HSA_INCLUDE_DIR}")
target_link_libraries(sluice-plugin-hsa PRIVATE sluice-plugin-common)
# Every plugin exports the same name, and each must find its own.
target_link_options(sluice-plugin-hsa PRIVATE -Wl,-Bsymbolic)
