kiln_tests(kiln_farm_support)
target_compile_definitions(test_install PRIVATE CMAKE_PROGRAM="${CMAKE_COMMAND}" BUILD_FOLDER="${PROJECT_BINARY_DIR}")
add_dependencies(test_install installable)
