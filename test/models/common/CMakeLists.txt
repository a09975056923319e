add_library(model-common STATIC
  image.c kernel_call.c model.c program_file.c refusal.c regions.c scheduler.c twin.c)
target_include_directories(model-common INTERFACE .)
target_link_libraries(model-common PUBLIC sluice-plugin-common Threads::Threads)

find_library(CMOCKA_LIBRARY cmocka REQUIRED)
add_library(model-scenes STATIC scenes.c)
target_link_libraries(model-scenes PUBLIC model-common ${CMOCKA_LIBRARY})
