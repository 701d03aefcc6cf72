find_package(CLI11 REQUIRED)

kiln_find_sources(.)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
kiln_library(GLUE PRIVATE CLI11::CLI11)
set_source_files_properties(command_line.cpp PROPERTIES COMPILE_DEFINITIONS KILN_VERSION="${PROJECT_VERSION}")

add_executable(kiln main.cpp)
target_link_libraries(kiln PRIVATE kiln_app)
kiln_use_profile(kiln glue)
set_target_properties(kiln PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
