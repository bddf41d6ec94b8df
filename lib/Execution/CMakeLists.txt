tile_library(TileExecution LOWERING
  SOURCES
    Compiler.cpp
    Executable.cpp
    Program.cpp
    Rounding.cpp
    Runnable.cpp
  LINK TilePipelines TileSimulator TileTarget)
