tile_library(TilePipelines LOWERING
  SOURCES
    AheadOfTime.cpp
    ApplyTuning.cpp
    BytecodeNesting.cpp
    DebugFlags.cpp
    Digest.cpp
    Files.cpp
    Nesting.cpp
    Pipelines.cpp
    Registration.cpp
    Source.cpp
    Standalone.cpp
    TuningFile.cpp
  LINK TileConversion)
