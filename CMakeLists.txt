cmake_minimum_required(VERSION 3.25)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG" CACHE STRING "Flags of the Release build type")
project(Kiln VERSION 0.2.0 LANGUAGES C CXX)

set(CMAKE_INSTALL_DOCDIR share/doc/kiln CACHE STRING "Where the manual is installed")
include(GNUInstallDirs)
include(cmake/compiler.cmake)
include(cmake/wide.cmake)
include(cmake/precompiled.cmake)
include(cmake/targets.cmake)

# Programs in the build folder find Kiln's loadable modules here.
set(KILN_MODULE_FOLDER ${PROJECT_BINARY_DIR}/modules)
set(CMAKE_BUILD_RPATH ${KILN_MODULE_FOLDER})

# Each folder is one target. A folder may include only the folders after USES, and those that they use.
kiln_folder(core)
kiln_folder(proto)
kiln_folder(shaders USES core)
kiln_folder(scene USES core proto shaders)
kiln_folder(image_io USES scene)
kiln_folder(import USES image_io)
kiln_folder(job USES import)
kiln_folder(render USES scene)
kiln_folder(plan USES scene)
kiln_folder(picture USES image_io)
kiln_folder(storage USES core)
kiln_folder(wire USES proto storage)
kiln_folder(server USES wire plan picture)
kiln_folder(worker USES wire plan render)
kiln_folder(client USES wire plan picture job)
kiln_folder(app USES server worker client)

include(cmake/install.cmake)
include(cmake/package.cmake)

enable_testing()
add_subdirectory(tests)
add_subdirectory(bench EXCLUDE_FROM_ALL)
