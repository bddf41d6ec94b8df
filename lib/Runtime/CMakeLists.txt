tile_library(TileRuntime NO_PRECOMPILE
  SOURCES
    Checks.cpp
    Cuda.cpp
    Gpu.cpp
    Launch.cpp
    Print.cpp
    Status.cpp
    Tensor.cpp
    Workspace.cpp
  LINK ${CMAKE_DL_LIBS})
