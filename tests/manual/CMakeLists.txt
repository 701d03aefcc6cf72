kiln_tests(kiln_job kiln_plan)
