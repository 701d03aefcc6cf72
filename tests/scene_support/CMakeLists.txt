find_package(ZLIB REQUIRED)
add_library(kiln_scene_support STATIC fbx_writer.cpp gltf_writer.cpp)
target_link_libraries(kiln_scene_support PUBLIC kiln_job PRIVATE ZLIB::ZLIB)
