add_library(sluice-depgraph STATIC graph.c addresses.c)
target_include_directories(sluice-depgraph INTERFACE "${PROJECT_SOURCE_DIR}")
