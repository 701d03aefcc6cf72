find_package(cereal REQUIRED GLOBAL)
find_package(meshoptimizer REQUIRED GLOBAL)
find_package(PkgConfig REQUIRED)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET GLOBAL libutf8proc)
pkg_check_modules(model_codecs REQUIRED IMPORTED_TARGET GLOBAL assimp)
# Debian 13's draco.pc gives relative paths, which CMake refuses.
find_library(DRACO_LIBRARY draco REQUIRED)
target_link_libraries(PkgConfig::model_codecs INTERFACE ${DRACO_LIBRARY})
include(image/libraries.cmake)
include(terrain/libraries.cmake OPTIONAL)

kiln_find_sources(.)
kiln_library(PRIVATE cereal::cereal meshoptimizer::meshoptimizer OpenSSL::Crypto PkgConfig::model_codecs
                     PkgConfig::utf8proc ${image_libraries} ${terrain_libraries})
