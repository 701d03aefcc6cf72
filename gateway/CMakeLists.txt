find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBARCHIVE REQUIRED IMPORTED_TARGET GLOBAL libarchive)
pkg_check_modules(LIBSECCOMP REQUIRED IMPORTED_TARGET GLOBAL libseccomp)

kiln_find_sources(.)
kiln_library(GLUE PRIVATE PkgConfig::LIBARCHIVE PkgConfig::LIBSECCOMP)
