cmake_minimum_required(VERSION 3.24)
project(Tile VERSION 0.1.0 LANGUAGES C CXX)

option(TILE_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

find_package(MLIR REQUIRED CONFIG)
if(NOT LLVM_VERSION_MAJOR EQUAL 22)
  message(FATAL_ERROR "Tile needs MLIR 22, but ${MLIR_DIR} has ${LLVM_VERSION}")
endif()

# Its CMake package would pull in libLLVM.so, so name the archives.
find_library(TILE_LLD_ELF liblldELF.a HINTS ${LLVM_LIBRARY_DIR} REQUIRED)
find_library(TILE_LLD_COMMON liblldCommon.a HINTS ${LLVM_LIBRARY_DIR} REQUIRED)

# Static, so that the self-contained build stays so.
set(Boost_USE_STATIC_LIBS ON)
find_package(Boost 1.74 REQUIRED CONFIG COMPONENTS context)

include(cmake/Libraries.cmake)
include(cmake/Linking.cmake)
include(cmake/TableGen.cmake)

add_subdirectory(include/Tile)
add_subdirectory(lib)
add_subdirectory(tools)
add_subdirectory(python)
if(TILE_BUILD_TESTS)
  add_subdirectory(unittests)
  add_subdirectory(test)
endif()
