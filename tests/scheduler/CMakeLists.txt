kiln_tests(kiln_server_plain kiln_plan SQLiteCpp SQLite::SQLite3)
