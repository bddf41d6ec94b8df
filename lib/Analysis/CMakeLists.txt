tile_library(TileAnalysis
  SOURCES
    Accesses.cpp
    Counts.cpp
    Elements.cpp
    Evaluator.cpp
    Gemms.cpp
    LiveRanges.cpp
    Resources.cpp
    Scalars.cpp
    Signature.cpp
    Trends.cpp
    Work.cpp
  LINK TileDialect)
