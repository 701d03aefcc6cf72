find_package(PkgConfig REQUIRED)
pkg_check_modules(HTTPLIB REQUIRED IMPORTED_TARGET GLOBAL cpp-httplib)
kiln_tests(kiln_app kiln_farm_support PkgConfig::HTTPLIB OpenSSL::SSL SQLiteCpp)
