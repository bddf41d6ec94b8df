tile_library(TileLayout NO_PRECOMPILE
  SOURCES
    Digit.cpp
    FragmentLayout.cpp
    Owners.cpp
    SharedLayout.cpp
  LINK TileSupport)
