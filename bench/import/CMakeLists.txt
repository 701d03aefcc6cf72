add_library(kiln_bench_hills STATIC hills.cpp)
target_link_libraries(kiln_bench_hills PUBLIC kiln_test_support)

add_executable(bench_import import_bench.cpp)
target_link_libraries(bench_import PRIVATE kiln_job kiln_bench_hills benchmark::benchmark)
