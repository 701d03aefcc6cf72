# Optional. scripts/install-denoiser puts it there.
find_package(OpenImageDenoise 2.5.1 EXACT QUIET GLOBAL HINTS ${PROJECT_SOURCE_DIR}/build/denoiser)

kiln_find_sources(.)
# Unrolling the loops over corners and clusters makes the tracer about 3% faster.
kiln_library(UNROLLED PUBLIC embree)
if(OpenImageDenoise_FOUND)
  target_link_libraries(kiln_render PRIVATE $<LINK_ONLY:OpenImageDenoise>)
  set_source_files_properties(denoise/denoiser.cpp PROPERTIES COMPILE_DEFINITIONS KILN_HAS_DENOISER
    COMPILE_OPTIONS "-isystem;$<TARGET_PROPERTY:OpenImageDenoise,INTERFACE_INCLUDE_DIRECTORIES>")
endif()
