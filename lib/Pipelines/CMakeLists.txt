tile_library(TilePipelines
  SOURCES
    Pipelines.cpp
    Source.cpp
  LINK TileConversion TileTransforms)
