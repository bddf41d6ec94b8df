tile_library(TileExecution
  SOURCES
    Compiler.cpp
    Executable.cpp
    Program.cpp
    Rounding.cpp
    Runnable.cpp
  LINK TilePipelines TileSimulator TileTarget)
