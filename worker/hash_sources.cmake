# Works out which sources can change the results of each family of kernels, and hashes them. Run from the project's
# root. LIST names the engine's files. The folder OUTPUT gets source_hashes.cpp, and lists such as Render.txt.
#
# A family has its entry point, the code that hands a task its inputs, and all that those lead to:
#   - a file leads to the headers that it includes;
#   - a header leads to the .cpp file of the same name;
#   - a .cpp file with no header of its own, such as a shader, comes with any header of its library that it includes,
#     and with the others of that kind in its folder.
# tests/versions checks against the compiled code that nothing is missed.
cmake_minimum_required(VERSION 3.25)

set(Render_entry render/renderer.h)
set(Post_entry shaders/effect.h)
set(Terrain_entry shaders/terrain_node.h)
set(common_entry worker/task_runner.h)

file(STRINGS ${LIST} files)
set(compiler_settings ${files})
list(FILTER compiler_settings INCLUDE REGEX "^cmake/")

foreach(file IN LISTS files)
  file(SHA256 ${file} hash_of_${file})
endforeach()

foreach(file IN LISTS files)
  string(REGEX MATCH "^[^/]+/" library ${file})
  file(STRINGS ${file} includes REGEX "^ *(# *include|import) *\"")
  list(TRANSFORM includes REPLACE "^[^\"]*\"([^\"]+)\".*" "\\1")
  list(TRANSFORM includes REPLACE "\\.pb\\.h$" ".proto")
  # The farm's messages only carry a task; what they carry is in the task's name.
  list(FILTER includes EXCLUDE REGEX "^proto/farm")
  list(APPEND next_of_${file} ${includes} ${library}CMakeLists.txt)

  if(NOT file MATCHES "\\.cpp$")
    continue()
  endif()
  string(REGEX REPLACE "(\\.wide)?\\.cpp$" ".h" owners ${file})
  if(NOT DEFINED hash_of_${owners})
    cmake_path(GET file PARENT_PATH folder)
    list(APPEND next_of_${file} ${headerless_in_${folder}})
    list(FILTER includes INCLUDE REGEX "^${library}")
    # Formulas that several families share bring none of their users with them.
    if(NOT folder STREQUAL "shaders/support")
      list(FILTER includes EXCLUDE REGEX "^shaders/support/")
    endif()
    set(owners ${includes} ${headerless_in_${folder}})
    list(APPEND headerless_in_${folder} ${file})
  endif()
  foreach(owner IN LISTS owners)
    list(APPEND next_of_${owner} ${file})
  endforeach()
endforeach()

function(define_hash name sources)
  foreach(file IN LISTS sources)
    string(APPEND listing "${file} ${hash_of_${file}}\n")
  endforeach()
  file(WRITE ${OUTPUT}/${name}.txt "${listing}")
  string(SHA256 hash "${listing}")
  set(definitions "${definitions}extern const char* const k${name}SourceHash = \"${hash}\";\n" PARENT_SCOPE)
endfunction()

define_hash(Engine "${files}")
foreach(family Render Post Terrain)
  if(NOT ${family}_entry IN_LIST files OR NOT common_entry IN_LIST files)
    message(FATAL_ERROR "${${family}_entry} or ${common_entry} has moved")
  endif()
  set(sources "")
  set(pending ${${family}_entry} ${common_entry} ${compiler_settings})
  # A whole step outwards at a time, since CMake parses a list again at each look-up or removal.
  while(pending)
    set(reached ${pending})
    set(pending "")
    foreach(file IN LISTS reached)
      if(DEFINED hash_of_${file} AND NOT DEFINED ${family}_has_${file})
        set(${family}_has_${file} TRUE)
        list(APPEND sources ${file})
        list(APPEND pending ${next_of_${file}})
      endif()
    endforeach()
  endwhile()
  list(SORT sources)
  define_hash(${family} "${sources}")
endforeach()
file(WRITE ${OUTPUT}/source_hashes.cpp "namespace kiln {\n${definitions}}\n")
