# Writes OUTPUT, which defines web_files(), from the text files in FOLDER.
file(GLOB_RECURSE names RELATIVE ${FOLDER} ${FOLDER}/*)
foreach(name IN LISTS names)
  file(READ ${FOLDER}/${name} content)
  string(APPEND entries "{\"/${name}\", R\"web_file(${content})web_file\"},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"server/dashboard/web_files.h\"
namespace kiln {
constexpr WebFile kFiles[] = {\n${entries}};
std::span<const WebFile> web_files() { return kFiles; }
}
")
