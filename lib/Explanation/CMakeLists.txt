tile_library(TileExplanation LOWERING
  SOURCES
    Conflicts.cpp
    Explain.cpp
    Instructions.cpp
    Launches.cpp
    Listing.cpp
    Pictures.cpp
    Tiles.cpp
  LINK TilePipelines TileSimulator TileTarget)
