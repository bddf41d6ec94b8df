tile_library(TileSimulator NO_PRECOMPILE
  SOURCES
    Approximations.cpp
    AsyncCopies.cpp
    Banks.cpp
    Conversions.cpp
    Block.cpp
    Cluster.cpp
    Fibers.cpp
    Grids.cpp
    History.cpp
    Machine.cpp
    Matrices.cpp
    MatrixCore.cpp
    Mbarriers.cpp
    Memory.cpp
    Numbers.cpp
    Simulation.cpp
    TensorCore.cpp
    TensorMap.cpp
    Threads.cpp
    Tma.cpp
    Waves.cpp
    Wgmma.cpp
  LINK TileRuntime Tile::Fibers)

find_package(Boost 1.74 REQUIRED CONFIG)
target_include_directories(TileSimulator SYSTEM PRIVATE ${Boost_INCLUDE_DIRS})
