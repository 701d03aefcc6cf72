find_package(absl REQUIRED GLOBAL)
find_package(meshoptimizer REQUIRED GLOBAL)
find_package(PkgConfig REQUIRED)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET GLOBAL libutf8proc)
# Debian 13's draco.pc gives relative paths, which CMake refuses.
find_library(DRACO_LIBRARY draco REQUIRED)

# OpenVDB is loaded when a file needs it, through a module of its own.
add_subdirectory(volume/openvdb)
set_source_files_properties(volume/openvdb/module.cpp PROPERTIES HEADER_FILE_ONLY ON)
add_dependencies(kiln_image_modules kiln_openvdb)

kiln_find_sources(.)
kiln_library(PRIVATE absl::strings ${DRACO_LIBRARY} kiln_gdal_headers meshoptimizer::meshoptimizer OpenEXR::OpenEXR
                     OpenSSL::Crypto PkgConfig::utf8proc)

# The exporter is looked for where it is installed, and then among the sources.
file(RELATIVE_PATH data_from_program /${CMAKE_INSTALL_BINDIR} /${CMAKE_INSTALL_DATADIR}/kiln)
set_source_files_properties(blend/blender_process.cpp PROPERTIES COMPILE_DEFINITIONS
  "KILN_DATA_FROM_PROGRAM=\"${data_from_program}\";KILN_SOURCE_FOLDER=\"${PROJECT_SOURCE_DIR}\"")
