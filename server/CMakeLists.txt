find_package(Boost REQUIRED CONFIG GLOBAL)
find_package(SQLite3 REQUIRED GLOBAL)
find_package(Threads REQUIRED GLOBAL)
find_package(SQLiteCpp REQUIRED GLOBAL)
find_package(PkgConfig REQUIRED)
pkg_check_modules(PROMETHEUS REQUIRED IMPORTED_TARGET GLOBAL prometheus-cpp-core)
pkg_check_modules(TURBOJPEG REQUIRED IMPORTED_TARGET GLOBAL libturbojpeg)

# What is outside rpc/ and dashboard/ is a library of its own, so that it can be built and tested without gRPC.
file(GLOB plain_sources CONFIGURE_DEPENDS *.cpp jobs/*.cpp scheduler/*.cpp store/*.cpp workers/*.cpp)
add_library(kiln_server_plain STATIC ${plain_sources})
target_link_libraries(kiln_server_plain PUBLIC kiln_wire_plain PRIVATE kiln_scene SQLiteCpp)
kiln_use_profile(kiln_server_plain plain)

file(GLOB sources CONFIGURE_DEPENDS dashboard/*.cpp rpc/*.cpp)
kiln_embed_files(dashboard_files / web/dashboard)
kiln_library(GLUE PUBLIC kiln_server_plain
             PRIVATE Boost::headers OpenSSL::Crypto OpenSSL::SSL PkgConfig::PROMETHEUS PkgConfig::TURBOJPEG)
