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
target_link_libraries(kiln_server_plain PUBLIC kiln_wire_plain PRIVATE SQLiteCpp)
kiln_use_profile(kiln_server_plain plain)

set(web ${PROJECT_SOURCE_DIR}/web/dashboard)
set(web_source ${CMAKE_CURRENT_BINARY_DIR}/web_files.cpp)
file(GLOB_RECURSE web_files CONFIGURE_DEPENDS ${web}/*)
add_custom_command(OUTPUT ${web_source} DEPENDS dashboard/embed_files.cmake ${web_files} VERBATIM
  COMMAND ${CMAKE_COMMAND} -DFOLDER=${web} -DOUTPUT=${web_source}
          -P ${CMAKE_CURRENT_SOURCE_DIR}/dashboard/embed_files.cmake)

file(GLOB sources CONFIGURE_DEPENDS dashboard/*.cpp rpc/*.cpp)
list(APPEND sources ${web_source})
kiln_library(GLUE PUBLIC kiln_server_plain
             PRIVATE Boost::headers OpenSSL::Crypto OpenSSL::SSL PkgConfig::PROMETHEUS PkgConfig::TURBOJPEG)
