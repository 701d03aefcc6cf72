find_package(PkgConfig REQUIRED)
pkg_check_modules(deflate REQUIRED IMPORTED_TARGET GLOBAL libdeflate)

kiln_find_sources(.)
kiln_library(PRIVATE OpenSSL::Crypto PkgConfig::deflate)
