find_library(NOISE_LIBRARY noise REQUIRED)
add_executable(bench_terrain terrain_benchmark.cpp)
target_link_libraries(bench_terrain PRIVATE benchmark::benchmark kiln_job kiln_plan kiln_test_support ${NOISE_LIBRARY})
