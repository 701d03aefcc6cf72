kiln_tests(kiln_scene_support ZLIB::ZLIB)
target_compile_definitions(test_hostile PRIVATE KILN_PROGRAM="$<TARGET_FILE:kiln>")
add_dependencies(test_hostile kiln)
