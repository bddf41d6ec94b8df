tile_library(TileRuntime NO_PRECOMPILE
  SOURCES
    Checks.cpp
    Cuda.cpp
    Driver.cpp
    Gpu.cpp
    Hip.cpp
    Launch.cpp
    Log.cpp
    Print.cpp
    Status.cpp
    Tensor.cpp
    Workspace.cpp
  LINK ${CMAKE_DL_LIBS})
