find_package(absl REQUIRED GLOBAL)
find_package(meshoptimizer REQUIRED GLOBAL)
find_package(PkgConfig REQUIRED)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET GLOBAL libutf8proc)
# Debian 13's draco.pc gives relative paths, which CMake refuses.
find_library(DRACO_LIBRARY draco REQUIRED)

kiln_find_sources(.)
kiln_library(PRIVATE absl::strings ${DRACO_LIBRARY} kiln_gdal_headers meshoptimizer::meshoptimizer OpenEXR::OpenEXR
                     OpenSSL::Crypto PkgConfig::utf8proc)
