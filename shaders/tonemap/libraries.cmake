find_package(absl REQUIRED GLOBAL)
find_package(PkgConfig REQUIRED)
pkg_check_modules(ocio REQUIRED IMPORTED_TARGET GLOBAL OpenColorIO)
set(tone_map_libraries absl::strings PkgConfig::ocio)
