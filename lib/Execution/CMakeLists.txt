tile_library(TileExecution LOWERING
  SOURCES
    Compiler.cpp
    Executable.cpp
    Precision.cpp
    Program.cpp
    Rounding.cpp
  LINK TilePipelines TileSimulator TileTarget)
