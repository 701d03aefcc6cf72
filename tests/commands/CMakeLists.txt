kiln_tests(kiln_farm_support ZLIB::ZLIB)
