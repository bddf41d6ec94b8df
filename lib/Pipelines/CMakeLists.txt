tile_library(TilePipelines LOWERING
  SOURCES
    AheadOfTime.cpp
    ApplyTuning.cpp
    Nesting.cpp
    Pipelines.cpp
    Registration.cpp
    Source.cpp
    Standalone.cpp
    TuningFile.cpp
  LINK TileConversion)
