find_library(CMOCKA_LIBRARY cmocka REQUIRED)

add_executable(depgraph-test depgraph.c)
target_link_libraries(depgraph-test PRIVATE sluice-depgraph ${CMOCKA_LIBRARY})
add_test(NAME unit/depgraph COMMAND depgraph-test)
