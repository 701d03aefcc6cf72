kiln_find_sources(.)
kiln_library(GLUE)
