find_package(OpenEXR REQUIRED GLOBAL)
find_package(PkgConfig REQUIRED)
pkg_check_modules(image_codecs REQUIRED IMPORTED_TARGET GLOBAL libexif libisal spng libturbojpeg libwebp libwebpdemux
                  stb)
# Little CMS is loaded when a picture needs it, so only its header is used here.
pkg_check_modules(little_cms REQUIRED IMPORTED_TARGET GLOBAL lcms2)

# So is OpenImageIO, whose C++ interface needs a module of its own.
add_subdirectory(image/openimageio)
set_source_files_properties(image/openimageio/module.cpp PROPERTIES HEADER_FILE_ONLY ON)
add_library(kiln_image_modules INTERFACE)
add_dependencies(kiln_image_modules kiln_openimageio)
target_link_libraries(kiln_image_modules INTERFACE ${CMAKE_DL_LIBS})

set(image_libraries OpenEXR::OpenEXR PkgConfig::image_codecs kiln_image_modules)
