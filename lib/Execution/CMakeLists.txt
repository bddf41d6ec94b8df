tile_library(TileExecution LOWERING
  SOURCES
    Cache.cpp
    Compiler.cpp
    Executable.cpp
    Precision.cpp
    Program.cpp
    Rounding.cpp
  LINK TilePipelines TileSimulator TileTarget)
# The cache tells builds apart by it.
target_link_options(TileExecution INTERFACE LINKER:--build-id)
