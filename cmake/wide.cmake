# A file named *.wide.cpp is compiled once for each instruction set, into namespace kiln::<set>.
# core/isa.h picks among the copies at run time.

include(CheckCXXSourceRuns)

set(KILN_ISAS all CACHE STRING "Instruction sets to build: all, native, or a list with the narrowest first")
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  set(all_isas sse4 avx2 avx512)
else()
  set(all_isas neon)
endif()
set(KILN_LEVEL_sse4 x86-64-v2)
set(KILN_LEVEL_avx2 x86-64-v3)
set(KILN_LEVEL_avx512 x86-64-v4)

# Sets `result` to those of the given sets that this machine runs.
function(kiln_host_isas result)
  foreach(isa IN LISTS ARGN)
    if(KILN_LEVEL_${isa})
      check_cxx_source_runs("int main() { return !__builtin_cpu_supports(\"${KILN_LEVEL_${isa}}\"); }" HOST_HAS_${isa})
    endif()
    if(HOST_HAS_${isa} OR NOT KILN_LEVEL_${isa})
      list(APPEND found ${isa})
    endif()
  endforeach()
  set(${result} ${found} PARENT_SCOPE)
endfunction()

if(KILN_ISAS STREQUAL "all")
  set(KILN_BUILT_ISAS ${all_isas})
elseif(KILN_ISAS STREQUAL "native")
  kiln_host_isas(runnable ${all_isas})
  list(GET runnable -1 KILN_BUILT_ISAS)
else()
  set(KILN_BUILT_ISAS ${KILN_ISAS})
endif()
foreach(isa IN LISTS KILN_BUILT_ISAS)
  if(NOT isa IN_LIST all_isas)
    message(FATAL_ERROR "KILN_ISAS has \"${isa}\"; it takes all, native, or some of ${all_isas}")
  endif()
endforeach()

list(TRANSFORM KILN_BUILT_ISAS REPLACE "(.+)" "X(\\1, __VA_ARGS__)" OUTPUT_VARIABLE entries)
list(JOIN entries " " entries)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/core/isa_list.h
     CONTENT "#pragma once\n#define KILN_FOR_EACH_ISA(X, ...) ${entries}\n")

function(kiln_compile_for_isa target isa)
  target_compile_definitions(${target} PRIVATE KILN_ISA=${isa} HWY_COMPILE_ONLY_STATIC HWY_DISABLE_PCLMUL_AES)
  if(KILN_LEVEL_${isa})
    target_compile_options(${target} PRIVATE -march=${KILN_LEVEL_${isa}})
  endif()
  # Otherwise GCC copies lanes 16 bytes at a time, or with `rep movs`, and the wider loads that follow stall.
  if(isa STREQUAL "avx2" AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    target_compile_options(${target} PRIVATE -mmove-max=256 -mstore-max=256 -mstringop-strategy=libcall)
  endif()
endfunction()

function(kiln_wide_library target isa)
  add_library(${target} STATIC ${ARGN})
  kiln_compile_for_isa(${target} ${isa})
  add_custom_command(TARGET ${target} POST_BUILD VERBATIM
    COMMAND ${PROJECT_SOURCE_DIR}/cmake/isolate-isa $<TARGET_FILE:${target}> ${isa} ${CMAKE_NM} ${CMAKE_OBJCOPY})
endfunction()

# Generates `std::span<const TYPE* const> <SUFFIX>_types()`, which lists one shader for each *.wide.cpp in FOLDER.
# The file NAME.wide.cpp defines `extern constexpr TYPE NAME_<SUFFIX>`. Appends the new source to `wide_sources`.
function(kiln_registry folder type suffix header)
  file(GLOB names CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/${folder} ${folder}/*.wide.cpp)
  if(NOT names)
    return()
  endif()
  list(TRANSFORM names REPLACE "\\.wide\\.cpp$" "_${suffix}")
  list(JOIN names ", " declared)
  list(JOIN names ", &" listed)
  set(output ${PROJECT_BINARY_DIR}/generated/${suffix}_types.wide.cpp)
  configure_file(${PROJECT_SOURCE_DIR}/cmake/registry.cpp.in ${output} @ONLY)
  set(wide_sources ${wide_sources} ${output} PARENT_SCOPE)
endfunction()
