pkg_check_modules(openimageio REQUIRED IMPORTED_TARGET OpenImageIO)
add_library(kiln_openimageio MODULE module.cpp)
target_link_libraries(kiln_openimageio PRIVATE PkgConfig::openimageio fmt::fmt glm::glm)
set_target_properties(kiln_openimageio PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${KILN_MODULE_FOLDER} SKIP_BUILD_RPATH ON)
