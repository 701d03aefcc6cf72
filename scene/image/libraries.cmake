find_package(OpenEXR REQUIRED GLOBAL)
find_package(PkgConfig REQUIRED)
pkg_check_modules(image_codecs REQUIRED IMPORTED_TARGET GLOBAL libexif libisal spng libturbojpeg libwebp stb)
set(image_libraries OpenEXR::OpenEXR PkgConfig::image_codecs)
