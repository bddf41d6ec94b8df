tile_library(TileHardware NO_PRECOMPILE
  SOURCES
    AmdChips.cpp
    Chip.cpp
    Cost.cpp
    GemmTiles.cpp
    NvidiaChips.cpp
    Split.cpp
  LINK TileLayout)
