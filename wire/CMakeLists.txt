find_package(spdlog REQUIRED GLOBAL)
find_package(PkgConfig REQUIRED)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET GLOBAL libutf8proc)

# What is outside rpc/ is a library of its own, so that it can be built and tested without gRPC.
file(GLOB plain_sources CONFIGURE_DEPENDS *.cpp)
add_library(kiln_wire_plain STATIC ${plain_sources})
target_link_libraries(kiln_wire_plain PUBLIC ${folder_USES} PRIVATE OpenSSL::Crypto PkgConfig::utf8proc spdlog::spdlog)
kiln_use_profile(kiln_wire_plain glue)

kiln_find_sources(rpc)
kiln_library(GLUE PUBLIC kiln_wire_plain kiln_proto_services)
