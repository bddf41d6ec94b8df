tile_library(TileAnalysis
  SOURCES
    Accesses.cpp
    LiveRanges.cpp
    Resources.cpp
    Scalars.cpp
    Signature.cpp
  LINK TileDialect)
