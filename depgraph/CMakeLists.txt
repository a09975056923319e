add_library(depgraph STATIC graph.c addresses.c)
target_include_directories(depgraph INTERFACE "${PROJECT_SOURCE_DIR}")
