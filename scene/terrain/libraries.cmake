# GDAL is loaded when a bake needs it, by the name that its ABI version gives it. See gdal_library.h.
find_package(GDAL REQUIRED)
find_package(OpenEXR REQUIRED GLOBAL)
file(REAL_PATH ${GDAL_LIBRARY} gdal_file)
string(REGEX MATCH "libgdal\\.so\\.[0-9]+" gdal_name ${gdal_file})
add_library(kiln_gdal_headers INTERFACE)
target_include_directories(kiln_gdal_headers SYSTEM INTERFACE ${GDAL_INCLUDE_DIRS})
target_compile_definitions(kiln_gdal_headers INTERFACE KILN_GDAL_LIBRARY="${gdal_name}")
set_target_properties(kiln_gdal_headers PROPERTIES KILN_LIBRARY_NAME ${gdal_name})
target_link_libraries(kiln_gdal_headers INTERFACE ${CMAKE_DL_LIBS})
set(terrain_libraries kiln_gdal_headers OpenEXR::OpenEXR)
# GCC vectorises the conversion of rows only with these.
set_source_files_properties(terrain/elevation_import.cpp PROPERTIES COMPILE_OPTIONS "-O3;-fno-trapping-math")
