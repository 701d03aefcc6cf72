kiln_tests(kiln_shaders)
