tile_library(TileSimulator NO_PRECOMPILE
  SOURCES
    Approximations.cpp
    Block.cpp
    Fibers.cpp
    History.cpp
    Matrices.cpp
    Mbarriers.cpp
    Memory.cpp
    Simulation.cpp
    TensorMap.cpp
    Threads.cpp
    Tma.cpp
    Wgmma.cpp
  LINK TileRuntime Boost::context)
