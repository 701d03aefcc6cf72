# Playwright drives Chromium and Firefox against a real cluster. scripts/test installs them.
file(GLOB specs CONFIGURE_DEPENDS *.spec.js)
foreach(spec IN LISTS specs)
  cmake_path(GET spec STEM name)
  set(own_network)
  if(name STREQUAL remote)
    set(own_network KILN_OWN_NETWORK=1 unshare --map-root-user --net)
  endif()
  add_test(NAME dashboard.${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    COMMAND ${CMAKE_COMMAND} -E env KILN_PROGRAM=$<TARGET_FILE:kiln> ${own_network}
            node_modules/.bin/playwright test --config tests/dashboard
            --output ${CMAKE_CURRENT_BINARY_DIR}/${name} /${name}.spec.js)
  set_tests_properties(dashboard.${name} PROPERTIES TIMEOUT 600)
endforeach()
