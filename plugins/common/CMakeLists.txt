# What the GPU plugins share. Its headers are included as "common/NAME.h".
add_library(sluice-plugin-common STATIC driver_library.c elf_file.c environment.c host.c
  launch_shape.c marks.c reduction_space.c timeline.c)
target_include_directories(sluice-plugin-common PUBLIC ..)
target_link_libraries(sluice-plugin-common PUBLIC ${CMAKE_DL_LIBS})
