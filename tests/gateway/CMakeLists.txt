kiln_tests(kiln_gateway)
