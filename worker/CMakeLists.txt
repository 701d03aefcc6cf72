# The engine is the folders whose code can change a task's result.
foreach(folder core proto shaders scene render plan worker)
  set(folder ${PROJECT_SOURCE_DIR}/${folder})
  list(APPEND patterns ${folder}/*.h ${folder}/*.cpp ${folder}/*.proto ${folder}/CMakeLists.txt)
endforeach()
file(GLOB_RECURSE engine_files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${patterns})
list(APPEND engine_files cmake/compiler.cmake cmake/precompiled.cmake cmake/wide.cmake)
list(JOIN engine_files "\n" engine_list)
file(CONFIGURE OUTPUT engine_files.txt CONTENT "${engine_list}\n")
list(TRANSFORM engine_files PREPEND ${PROJECT_SOURCE_DIR}/)

set(hash_source ${CMAKE_CURRENT_BINARY_DIR}/source_hashes.cpp)
add_custom_command(OUTPUT ${hash_source} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} VERBATIM
  DEPENDS hash_sources.cmake ${CMAKE_CURRENT_BINARY_DIR}/engine_files.txt ${engine_files}
  COMMAND ${CMAKE_COMMAND} -DLIST=${CMAKE_CURRENT_BINARY_DIR}/engine_files.txt
          -DOUTPUT=${CMAKE_CURRENT_BINARY_DIR} -P worker/hash_sources.cmake)

kiln_find_sources(.)
list(APPEND sources ${hash_source})
kiln_library(GLUE)
