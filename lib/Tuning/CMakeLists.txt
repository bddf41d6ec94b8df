tile_library(TileTuning LOWERING
  SOURCES
    Channel.cpp
    Checker.cpp
    Race.cpp
    Record.cpp
    Referee.cpp
    Report.cpp
    Screening.cpp
    Server.cpp
    Space.cpp
    Tuner.cpp
    Worker.cpp
  LINK TileExecution)
