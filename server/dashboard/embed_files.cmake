# The build step of kiln_embed_files. Writes OUTPUT, which defines NAME(), from PLACES.
while(PLACES)
  list(POP_FRONT PLACES path source)
  if(IS_DIRECTORY ${source})
    string(REGEX REPLACE "/$" "" path ${path})
    file(GLOB_RECURSE names FOLLOW_SYMLINKS RELATIVE ${source} ${source}/*)
    foreach(name IN LISTS names)
      list(APPEND paths ${path}/${name})
      set(source_of_${path}/${name} ${source}/${name})
    endforeach()
  else()
    list(APPEND paths ${path})
    set(source_of_${path} ${source})
  endif()
endwhile()
list(REMOVE_DUPLICATES paths)

# The assembler reads the files, which is far quicker than compiling them. The hashes tell ccache of each change.
foreach(path IN LISTS paths)
  set(source ${source_of_${path}})
  file(SIZE ${source} size)
  file(SHA256 ${source} content_hash)
  string(SHA256 hash ${NAME}${path}${content_hash})
  string(APPEND data "asm(R\"(.pushsection .rodata\nkiln_${hash}: .incbin \"${source}\"\n.popsection)\");\n"
                     "extern \"C\" [[gnu::visibility(\"hidden\")]] const char kiln_${hash}[];\n")
  string(APPEND entries "{\"${path}\", {kiln_${hash}, ${size}}},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"server/dashboard/web_files.h\"
${data}
namespace kiln {
constexpr WebFile kFiles[] = {\n${entries}};
std::span<const WebFile> ${NAME}() { return kFiles; }
}
")
