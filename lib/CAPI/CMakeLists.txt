tile_program(TileC SHARED lib
  SOURCES Conventions.cpp Program.cpp Tuner.cpp
  LINK TileTuning)
foreach(target TileC TileC-dist)
  target_link_options(${target} PRIVATE
    LINKER:--no-undefined,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
endforeach()
tile_export(TileC C)

# Apart from TileC, which hides its MLIR: this shares that of its user.
tile_library(TileCAPIDialect SOURCES Dialect.cpp LINK Tile::MlirC TilePipelines)
add_library(TileCAPI INTERFACE)
target_link_libraries(TileCAPI INTERFACE TileCAPIDialect TileCompiler)
tile_export(TileCAPI CAPI)
