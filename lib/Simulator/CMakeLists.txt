tile_library(TileSimulator NO_PRECOMPILE
  SOURCES
    Approximations.cpp
    AsyncCopies.cpp
    Block.cpp
    Fibers.cpp
    History.cpp
    Matrices.cpp
    Mbarriers.cpp
    Memory.cpp
    Simulation.cpp
    TensorCore.cpp
    TensorMap.cpp
    Threads.cpp
    Tma.cpp
    Wgmma.cpp
  LINK TileRuntime Boost::context)
