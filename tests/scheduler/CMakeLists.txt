kiln_tests(kiln_server_plain SQLiteCpp SQLite::SQLite3)
