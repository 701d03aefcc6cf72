# The kiln program with toy kernels in place of its own, for tests and benchmarks that need particular faults.
add_executable(toy_kiln toy_kiln.cpp)
target_link_libraries(toy_kiln PRIVATE kiln_app kiln_test_support)

add_library(kiln_farm_support STATIC cluster.cpp s3_server.cpp sample_jobs.cpp)
target_link_libraries(kiln_farm_support PUBLIC kiln_wire kiln_test_support)
target_compile_definitions(kiln_farm_support
  PRIVATE KILN_PROGRAM="$<TARGET_FILE:kiln>" TOY_PROGRAM="$<TARGET_FILE:toy_kiln>"
          S3_SERVER="${PROJECT_SOURCE_DIR}/build/s3/bin/garage")
add_dependencies(kiln_farm_support kiln toy_kiln)
