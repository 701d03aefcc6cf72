# What `cmake --install` copies. The target `installable` builds all of it.
set(data_folder ${CMAKE_INSTALL_DATADIR}/kiln)
set(library_folder lib/kiln)
set(staged ${PROJECT_BINARY_DIR}/installable)
file(MAKE_DIRECTORY ${staged})

# The program is linked a second time, to look for its libraries beside itself. Installing the first one would have
# CMake pad its library path with an empty entry, and so make it load libraries from the current folder.
add_executable(kiln_installed $<TARGET_OBJECTS:kiln>)
get_target_property(libraries kiln LINK_LIBRARIES)
target_link_libraries(kiln_installed PRIVATE ${libraries})
set_target_properties(kiln_installed PROPERTIES OUTPUT_NAME kiln RUNTIME_OUTPUT_DIRECTORY ${staged}
  LINKER_LANGUAGE CXX LINK_OPTIONS $<TARGET_PROPERTY:kiln,LINK_OPTIONS> BUILD_WITH_INSTALL_RPATH ON)
file(RELATIVE_PATH from_program /${CMAKE_INSTALL_BINDIR} /${library_folder})
set_target_properties(kiln_installed PROPERTIES INSTALL_RPATH $ORIGIN/${from_program})
install(TARGETS kiln_installed)
install(TARGETS kiln_openimageio kiln_openvdb DESTINATION ${library_folder})

if(TARGET OpenImageDenoise)
  get_target_property(denoiser OpenImageDenoise LOCATION)
  cmake_path(GET denoiser PARENT_PATH denoiser_folder)
  # The library loads its CPU device by name, from its own folder.
  file(GLOB denoiser_files ${denoiser_folder}/libOpenImageDenoise.so.*
       ${denoiser_folder}/libOpenImageDenoise_core.so.* ${denoiser_folder}/libOpenImageDenoise_device_cpu.so.*)
  install(PROGRAMS ${denoiser_files} DESTINATION ${library_folder})
  # Beside the libraries, since small images leave out share/doc.
  file(GLOB denoiser_licences ${denoiser_folder}/../share/doc/OpenImageDenoise/*.txt)
  install(FILES ${denoiser_licences} DESTINATION ${library_folder})
endif()

set(manual ${PROJECT_SOURCE_DIR}/deploy/manual)
add_executable(kiln_manual EXCLUDE_FROM_ALL ${manual}/generate.cpp)
target_link_libraries(kiln_manual PRIVATE kiln_app)
kiln_use_profile(kiln_manual glue)
target_compile_definitions(kiln_manual PRIVATE KILN_VERSION="${PROJECT_VERSION}")
file(GLOB templates CONFIGURE_DEPENDS ${manual}/*.in)
set(generated ${staged}/kiln.1.gz ${staged}/kiln.bash ${staged}/_kiln ${staged}/job.schema.json)
add_custom_command(OUTPUT ${generated} DEPENDS kiln kiln_manual ${templates} WORKING_DIRECTORY ${staged} VERBATIM
  COMMAND kiln_manual ${manual}
  COMMAND gzip --best --no-name --force kiln.1
  COMMAND kiln describe --schema > job.schema.json)

# The add-on, as a Blender extension.
set(add_on ${staged}/kiln-blender.zip)
file(GLOB add_on_modules CONFIGURE_DEPENDS blender/kiln/*.py)
configure_file(blender/blender_manifest.toml.in ${staged}/blender_manifest.toml @ONLY)
list(APPEND add_on_modules ${staged}/blender_manifest.toml ${PROJECT_SOURCE_DIR}/LICENSE)
list(TRANSFORM add_on_modules REPLACE ".*/" "" OUTPUT_VARIABLE add_on_names)
file(MAKE_DIRECTORY ${staged}/add_on)
add_custom_command(OUTPUT ${add_on} DEPENDS ${add_on_modules} WORKING_DIRECTORY ${staged}/add_on VERBATIM
  COMMAND ${CMAKE_COMMAND} -E copy ${add_on_modules} .
  COMMAND ${CMAKE_COMMAND} -E tar cf ${add_on} --format=zip ${add_on_names})
add_custom_target(add_on DEPENDS ${add_on})

add_custom_target(installable ALL DEPENDS ${generated})
add_dependencies(installable add_on kiln_installed)

install(FILES ${staged}/kiln.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${staged}/kiln.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME kiln)
# Debian's zsh reads vendor-completions under /usr, and site-functions under /usr/local.
foreach(folder vendor-completions site-functions)
  install(FILES ${staged}/_kiln DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/${folder})
endforeach()
install(FILES ${staged}/job.schema.json ${add_on} DESTINATION ${data_folder})
install(DIRECTORY proto DESTINATION ${data_folder} FILES_MATCHING PATTERN *.proto)
install(DIRECTORY examples blender DESTINATION ${data_folder} PATTERN __pycache__ EXCLUDE PATTERN *.in EXCLUDE)
install(DIRECTORY docs TYPE DOC)
install(FILES README.md CHANGELOG.md TYPE DOC)
install(FILES LICENSE TYPE DOC RENAME copyright)
install(FILES deploy/systemd/kiln-server.service deploy/systemd/kiln-worker.service DESTINATION lib/systemd/system)
install(FILES deploy/systemd/kiln-fetch@.service deploy/systemd/kiln-gateway.service DESTINATION lib/systemd/system)
install(FILES deploy/systemd/sysusers.conf DESTINATION lib/sysusers.d RENAME kiln.conf)
