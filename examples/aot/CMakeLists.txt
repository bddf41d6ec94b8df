cmake_minimum_required(VERSION 3.24)
project(TileAotExample LANGUAGES C)

if(NOT TARGET Tile::Runtime)
  find_package(Tile REQUIRED COMPONENTS Runtime)
endif()

add_executable(aot-example main.c)
tile_target_kernels(aot-example scores.mlir TARGETS sm_90a sm_80 gfx942)
