find_package(absl REQUIRED GLOBAL)
find_package(embree REQUIRED GLOBAL)
find_package(meshoptimizer REQUIRED GLOBAL)
find_package(PkgConfig REQUIRED)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET GLOBAL libutf8proc)
# Debian 13's draco.pc gives relative paths, which CMake refuses.
find_library(DRACO_LIBRARY draco REQUIRED)
include(image/libraries.cmake)
include(terrain/libraries.cmake OPTIONAL)

kiln_find_sources(.)
kiln_library(PRIVATE absl::strings ${DRACO_LIBRARY} embree meshoptimizer::meshoptimizer OpenSSL::Crypto
                     PkgConfig::utf8proc ${image_libraries} ${terrain_libraries})
