# Each test_*.py runs inside Blender, and most compare Kiln's pictures with Cycles'. scripts/test installs a Blender.
file(GLOB modules CONFIGURE_DEPENDS test_*.py)
foreach(module IN LISTS modules)
  cmake_path(GET module STEM name)
  string(REPLACE "test_" "blender." test ${name})
  add_test(NAME ${test} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    COMMAND sh -c [[exec "${KILN_BLENDER:-build/blender/blender}" "$@"]] blender
            --background --factory-startup --python-exit-code 1 --python tests/blender/harness.py -- ${name})
  set_tests_properties(${test} PROPERTIES TIMEOUT 600
    ENVIRONMENT "KILN_PROGRAM=$<TARGET_FILE:kiln>;BLENDER_USER_RESOURCES=${CMAKE_CURRENT_BINARY_DIR}/user")
endforeach()
