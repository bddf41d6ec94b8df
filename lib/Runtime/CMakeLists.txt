tile_library(TileRuntime NO_PRECOMPILE
  SOURCES
    Checks.cpp
    Cuda.cpp
    Gpu.cpp
    Launch.cpp
    Status.cpp
    Tensor.cpp
  LINK ${CMAKE_DL_LIBS})
