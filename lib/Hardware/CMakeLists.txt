tile_library(TileHardware NO_PRECOMPILE
  SOURCES
    Chip.cpp
  LINK TileLayout)
