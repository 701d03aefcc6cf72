include(../support/narrower_isas.cmake)

kiln_tests(kiln_render kiln_job kiln_plan)
kiln_test_narrower_isas()
