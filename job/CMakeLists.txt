find_package(embree REQUIRED GLOBAL)

kiln_find_sources(.)

file(GLOB looks CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/examples/looks/*.json)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${looks})
foreach(look IN LISTS looks)
  cmake_path(GET look STEM name)
  file(READ ${look} text)
  string(APPEND look_entries "      {\"${name}\", R\"look(${text})look\"},\n")
endforeach()
configure_file(terrain/looks.cpp.in looks.cpp @ONLY)
list(APPEND sources ${CMAKE_CURRENT_BINARY_DIR}/looks.cpp)

kiln_library(PRIVATE embree kiln_gdal_headers)
