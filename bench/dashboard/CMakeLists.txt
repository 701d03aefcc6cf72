add_executable(bench_dashboard large_farm_benchmark.cpp ../farm/worker_swarm.cpp)
target_link_libraries(bench_dashboard PRIVATE benchmark::benchmark_main kiln_farm_support)
target_compile_definitions(bench_dashboard PRIVATE KILN_ROOT="${PROJECT_SOURCE_DIR}")
