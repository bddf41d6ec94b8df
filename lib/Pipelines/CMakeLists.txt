tile_library(TilePipelines LOWERING
  SOURCES
    AheadOfTime.cpp
    Pipelines.cpp
    Registration.cpp
    Source.cpp
    Standalone.cpp
  LINK TileConversion)
