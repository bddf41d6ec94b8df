tile_library(TileAnalysis
  SOURCES
    Accesses.cpp
    Elements.cpp
    Gemms.cpp
    LiveRanges.cpp
    Resources.cpp
    Scalars.cpp
    Signature.cpp
  LINK TileDialect)
