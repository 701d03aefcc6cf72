kiln_tests(kiln_app kiln_farm_support PkgConfig::HTTPLIB OpenSSL::SSL)
