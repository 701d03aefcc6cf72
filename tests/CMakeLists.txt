find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

# Tests spend longer in the compiler than running.
add_compile_options(-Og)

kiln_find_sources(support)
add_library(kiln_test_support STATIC ${sources})
target_link_libraries(kiln_test_support PUBLIC kiln_core GTest::gmock GTest::gtest_main rapidcheck)

kiln_host_isas(host_isas ${KILN_BUILT_ISAS})

function(kiln_test_program target prefix sources libraries)
  add_executable(${target} ${sources})
  target_link_libraries(${target} PRIVATE ${libraries} kiln_test_support)
  gtest_discover_tests(${target} TEST_PREFIX ${prefix} DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES
                       WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} PROPERTIES TIMEOUT 300)
endfunction()

# Makes test_<folder> from the current folder's files, and test_<folder>_<isa> from its *.wide.cpp files for each
# instruction set that this machine has. Tests run in the project's root. The arguments are libraries to link.
function(kiln_tests)
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME name)
  kiln_find_sources(.)
  if(sources)
    kiln_test_program(test_${name} ${name}. "${sources}" "${ARGN}")
  endif()
  if(wide_sources)
    foreach(isa IN LISTS host_isas)
      kiln_test_program(test_${name}_${isa} ${name}.${isa}. "${wide_sources}" "${ARGN}")
      kiln_compile_for_isa(test_${name}_${isa} ${isa})
    endforeach()
  endif()
endfunction()

file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list IN LISTS lists)
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
