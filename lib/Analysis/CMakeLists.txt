tile_library(TileAnalysis
  SOURCES
    Accesses.cpp
    Collisions.cpp
    Counts.cpp
    Dependences.cpp
    Elements.cpp
    Evaluator.cpp
    Gemms.cpp
    IterationSpace.cpp
    LiveRanges.cpp
    Resources.cpp
    Scalars.cpp
    Signature.cpp
    Trends.cpp
    Uniformity.cpp
    Work.cpp
  LINK TileDialect)
