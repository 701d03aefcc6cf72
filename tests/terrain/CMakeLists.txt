kiln_tests(kiln_picture kiln_job kiln_plan)
