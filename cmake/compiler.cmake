set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_COMPILE_WARNING_AS_ERROR "$ENV{CI}")

# Without contraction a formula gives the same bits wherever it is inlined; code asks for FMA by name.
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers -ffp-contract=off -fno-math-errno)
add_link_options(LINKER:--as-needed)
include_directories(${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR}/generated)

find_program(CCACHE ccache)
if(CCACHE)
  # base_dir lets checkouts in different folders share results. The sloppiness is what ccache asks for with precompiled
  # headers, and the inode cache spares it from hashing one again for each file.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_SLOPPINESS=pch_defines,time_macros
      CCACHE_INODECACHE=1 ${CCACHE})
endif()
