tile_library(TileHardware NO_PRECOMPILE
  SOURCES
    AmdChips.cpp
    Chip.cpp
    NvidiaChips.cpp
  LINK TileLayout)
