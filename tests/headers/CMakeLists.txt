# Two types of one name in one program are undefined behaviour that the linker does not notice. So every header is
# compiled together with every other, where that is an error.
get_directory_property(folders DIRECTORY ${PROJECT_SOURCE_DIR} SUBDIRECTORIES)
list(FILTER folders EXCLUDE REGEX "/(tests|bench)$")
list(APPEND folders ${PROJECT_SOURCE_DIR}/tests/support ${PROJECT_SOURCE_DIR}/tests/farm_support
     ${PROJECT_SOURCE_DIR}/tests/scene_support)
list(TRANSFORM folders APPEND /*.h)
file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${folders})
list(TRANSFORM headers REPLACE "(.+)" "#include \"\\1\"")
list(JOIN headers "\n" includes)
file(CONFIGURE OUTPUT all_headers.cpp CONTENT "${includes}\n")

add_library(kiln_all_headers OBJECT ${CMAKE_CURRENT_BINARY_DIR}/all_headers.cpp)
target_link_libraries(kiln_all_headers PRIVATE kiln_app kiln_farm_support kiln_gdal_headers OpenEXR::OpenEXR)
list(GET KILN_BUILT_ISAS 0 isa)
kiln_compile_for_isa(kiln_all_headers ${isa})
