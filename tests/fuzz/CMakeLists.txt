file(GLOB targets CONFIGURE_DEPENDS *target.cpp)
add_library(kiln_fuzz_targets STATIC ${targets})
target_link_libraries(kiln_fuzz_targets PUBLIC kiln_server kiln_job kiln_plan kiln_wire kiln_scene_support kiln_test_support)

kiln_test_program(test_fuzz fuzz. mutation_test.cpp kiln_fuzz_targets)

# Any compiler builds the entry points, but only scripts/fuzz links them, with clang's libFuzzer.
add_library(kiln_fuzz_entry OBJECT fuzzer.cpp)
target_link_libraries(kiln_fuzz_entry PUBLIC kiln_fuzz_targets)
add_executable(fuzzer EXCLUDE_FROM_ALL)
# Under clang's sanitizers, Highway's headers make assertions that need its library.
target_link_libraries(fuzzer PRIVATE kiln_fuzz_entry hwy)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
