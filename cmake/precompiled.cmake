# Most of Kiln's files are small, and parsing the libraries' headers would take longer than compiling them. So targets
# share a few precompiled headers. These hold nothing of Kiln's own: no edit makes them again, and ccache finds the same
# ones for every checkout. scripts/lint does without them, so it notices a missing #include.
#
# GCC uses one only with the flags that made it, so each profile also has an optimisation level:
#   plain         ordinary code
#   glue          code that passes messages, where -O1 is quicker to compile and fast enough
#   wide_ISA      *.wide.cpp files
#   unrolled_ISA  the same at -O3
set(common_headers algorithm array cmath functional memory numbers optional span stdexcept string string_view vector
    fmt/core.h glm/glm.hpp)
set(plain_headers ${common_headers} chrono filesystem map mutex ranges set thread unordered_map)

file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/empty.cpp CONTENT "")

# Usage: kiln_define_profile(NAME [LEVEL -O1] [ISA avx2] HEADERS ...)
function(kiln_define_profile name)
  cmake_parse_arguments(PARSE_ARGV 1 profile "" "LEVEL;ISA" HEADERS)
  set(target kiln_profile_${name})
  add_library(${target} OBJECT EXCLUDE_FROM_ALL ${PROJECT_BINARY_DIR}/generated/empty.cpp)
  # Linking kiln_core would make a cycle, since it uses a profile itself.
  target_include_directories(${target} SYSTEM PRIVATE $<TARGET_PROPERTY:kiln_core,INTERFACE_INCLUDE_DIRECTORIES>)
  target_compile_definitions(${target} PRIVATE $<TARGET_PROPERTY:kiln_core,INTERFACE_COMPILE_DEFINITIONS>)
  # Collecting garbage less often makes GCC a tenth quicker. Where a precompiled header does not fit, GCC reads its text.
  target_compile_options(${target} PUBLIC $<$<CONFIG:Release>:${profile_LEVEL}>
    "$<$<CXX_COMPILER_ID:GNU>:--param=ggc-min-heapsize=524288;-Wno-error=invalid-pch>")
  if(profile_ISA)
    kiln_compile_for_isa(${target} ${profile_ISA})
  endif()
  if(profile_ISA STREQUAL "avx512")
    # Highway silences false alarms in GCC's AVX-512 header by pragmas, which a precompiled header forgets. The same
    # files keep these warnings for the other sets.
    target_compile_options(${target} PUBLIC "$<$<CXX_COMPILER_ID:GNU>:-Wno-uninitialized;-Wno-maybe-uninitialized>")
  endif()
  list(TRANSFORM profile_HEADERS REPLACE "(.+)" "<\\1>")
  target_precompile_headers(${target} PRIVATE ${profile_HEADERS})
endfunction()

function(kiln_use_profile target name)
  target_compile_options(${target} PRIVATE $<TARGET_PROPERTY:kiln_profile_${name},INTERFACE_COMPILE_OPTIONS>)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    target_precompile_headers(${target} REUSE_FROM kiln_profile_${name})
  endif()
endfunction()

kiln_define_profile(plain HEADERS ${plain_headers} glm/gtc/quaternion.hpp tbb/parallel_for.h)
kiln_define_profile(glue LEVEL -O1 HEADERS ${plain_headers} condition_variable google/protobuf/map_field_inl.h
                    google/protobuf/message.h google/protobuf/extension_set.h google/protobuf/unknown_field_set.h)
foreach(isa IN LISTS KILN_BUILT_ISAS)
  # None of these may define a global with a constructor, as <iostream> does.
  set(wide_headers ${common_headers} hwy/highway.h hwy/contrib/math/math-inl.h)
  kiln_define_profile(wide_${isa} ISA ${isa} HEADERS ${wide_headers})
  kiln_define_profile(unrolled_${isa} LEVEL -O3 ISA ${isa} HEADERS ${wide_headers})
endforeach()
