find_program(ESBUILD esbuild REQUIRED)

# The page and its libraries become one script and one style sheet.
set(page ${CMAKE_CURRENT_BINARY_DIR}/page)
set(bundle ${page}/main.js ${page}/main.css ${page}/licences.txt)
file(GLOB_RECURSE page_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/web/*.js ${PROJECT_SOURCE_DIR}/web/*.css)
add_custom_command(OUTPUT ${bundle} DEPENDS bundle-page ${page_sources} ${PROJECT_SOURCE_DIR}/package-lock.json VERBATIM
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/bundle-page ${ESBUILD} ${page})
install(FILES ${page}/licences.txt TYPE DOC RENAME editor-licences.txt)

foreach(example mountains island canyon ridges level)
  string(REPLACE level level_air picture ${example})
  list(APPEND examples /examples/${example}.json examples/terrain/${example}.json
                       /examples/${example}.jpg docs/images/${picture}.jpg)
endforeach()

kiln_find_sources(.)
kiln_embed_files(editor_files /public web/dashboard/public /public web/editor/public /index.html web/editor/index.html
                 /main.js ${page}/main.js /main.css ${page}/main.css /licences.txt ${page}/licences.txt ${examples})
kiln_library(GLUE)
