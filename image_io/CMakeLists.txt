find_package(OpenEXR REQUIRED GLOBAL)
find_package(PkgConfig REQUIRED)
pkg_check_modules(image_codecs REQUIRED IMPORTED_TARGET GLOBAL libexif libisal spng libturbojpeg libwebp libwebpdemux
                  stb)
# Little CMS is loaded when a picture needs it, so only its header is used here.
pkg_check_modules(little_cms REQUIRED IMPORTED_TARGET GLOBAL lcms2)

# So is OpenImageIO, whose C++ interface needs a module of its own.
add_subdirectory(openimageio)
set_source_files_properties(openimageio/module.cpp PROPERTIES HEADER_FILE_ONLY ON)
add_library(kiln_image_modules INTERFACE)
add_dependencies(kiln_image_modules kiln_openimageio)
target_link_libraries(kiln_image_modules INTERFACE ${CMAKE_DL_LIBS})

# GDAL is loaded when a bake needs it, by the name that its ABI version gives it. See gdal_library.h.
find_package(GDAL REQUIRED)
file(REAL_PATH ${GDAL_LIBRARY} gdal_file)
string(REGEX MATCH "libgdal\\.so\\.[0-9]+" gdal_name ${gdal_file})
add_library(kiln_gdal_headers INTERFACE)
target_include_directories(kiln_gdal_headers SYSTEM INTERFACE ${GDAL_INCLUDE_DIRS})
target_compile_definitions(kiln_gdal_headers INTERFACE KILN_GDAL_LIBRARY="${gdal_name}")
set_target_properties(kiln_gdal_headers PROPERTIES KILN_LIBRARY_NAME ${gdal_name})
target_link_libraries(kiln_gdal_headers INTERFACE ${CMAKE_DL_LIBS})

kiln_find_sources(.)
kiln_library(PRIVATE OpenEXR::OpenEXR PkgConfig::image_codecs kiln_image_modules kiln_gdal_headers)
