tile_library(TileSupport NO_PRECOMPILE
  SOURCES
    Assert.cpp
    Debug.cpp
    Remarks.cpp)
