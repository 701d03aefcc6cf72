find_package(CURL REQUIRED GLOBAL)
find_package(EXPAT REQUIRED GLOBAL)

kiln_find_sources(.)
kiln_library(PRIVATE CURL::libcurl EXPAT::EXPAT OpenSSL::Crypto)
