find_package(embree REQUIRED GLOBAL)

kiln_find_sources(.)
kiln_library(PRIVATE embree kiln_gdal_headers)
