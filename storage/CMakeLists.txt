kiln_find_sources(.)
kiln_library(PRIVATE OpenSSL::Crypto)
