tile_library(TilePipelines LOWERING
  SOURCES
    Pipelines.cpp
    Source.cpp
  LINK TileConversion TileTransforms)
