# Playwright drives Chromium against a real `kiln edit`. scripts/test installs both.
file(GLOB specs CONFIGURE_DEPENDS *.spec.js)
foreach(spec IN LISTS specs)
  cmake_path(GET spec STEM name)
  add_test(NAME editor.${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    COMMAND ${CMAKE_COMMAND} -E env KILN_PROGRAM=$<TARGET_FILE:kiln>
            node_modules/.bin/playwright test --config tests/editor
            --output ${CMAKE_CURRENT_BINARY_DIR}/${name} /${name}.spec.js)
  set_tests_properties(editor.${name} PROPERTIES TIMEOUT 600)
endforeach()
