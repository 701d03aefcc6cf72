find_package(JPEG REQUIRED GLOBAL)
find_package(OpenEXR REQUIRED GLOBAL)
find_package(ZLIB REQUIRED GLOBAL)
find_package(PkgConfig REQUIRED)
pkg_check_modules(isal REQUIRED IMPORTED_TARGET GLOBAL libisal)

# The row filters are plain C++, which GCC vectorises and unrolls only at this level.
set_source_files_properties(formats/exr_writer.cpp formats/png_writer.cpp
  PROPERTIES COMPILE_OPTIONS -O3 SKIP_PRECOMPILE_HEADERS ON)
set_source_files_properties(destination.cpp PROPERTIES COMPILE_DEFINITIONS KILN_VERSION="${PROJECT_VERSION}")

kiln_find_sources(.)
kiln_library(PRIVATE JPEG::JPEG OpenEXR::OpenEXR OpenEXR::OpenEXRCore PkgConfig::isal ZLIB::ZLIB kiln_gdal_headers)
