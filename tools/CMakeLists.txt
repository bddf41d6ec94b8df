tile_program(tile-opt EXECUTABLE bin
  SOURCES tile-opt/tile-opt.cpp
  LINK TilePipelines)
tile_program(tile-translate EXECUTABLE bin
  SOURCES tile-translate/tile-translate.cpp
  LINK TilePipelines TileTarget)
tile_program(tile-run EXECUTABLE bin
  SOURCES
    tile-run/HostTensor.cpp
    tile-run/Inputs.cpp
    tile-run/Npy.cpp
    tile-run/Results.cpp
    tile-run/tile-run.cpp
  LINK TileExecution)
