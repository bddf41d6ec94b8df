cmake_minimum_required(VERSION 3.24)
project(TileEmbeddingExample LANGUAGES C CXX)

if(NOT TARGET Tile::Compiler)
  find_package(Tile REQUIRED)
endif()

list(TRANSFORM MLIR_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE includes)
foreach(part dialect-decls dialect-defs op-decls op-defs)
  add_custom_command(OUTPUT Net-${part}.inc DEPENDS Net.td
    COMMAND mlir-tblgen -gen-${part} ${includes} ${CMAKE_CURRENT_SOURCE_DIR}/Net.td
            -o Net-${part}.inc)
  list(APPEND generated Net-${part}.inc)
endforeach()

add_executable(net-compiler Net.cpp NetToTile.cpp main.cpp ${generated})
target_include_directories(net-compiler SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(net-compiler PRIVATE Tile::Compiler)
