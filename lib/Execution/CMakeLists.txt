tile_library(TileExecution
  SOURCES
    Compiler.cpp
    Executable.cpp
    Program.cpp
    Rounding.cpp
  LINK TilePipelines TileRuntime TileTarget)
