tile_library(TileTarget LOWERING
  SOURCES
    Amdgcn.cpp
    BackEnd.cpp
    Description.cpp
    Header.cpp
    Kernels.cpp
    LLVMModule.cpp
    Lld.cpp
    Nvptx.cpp
    Object.cpp
    Predicates.cpp
    Ptxas.cpp
    Usage.cpp
    Widening.cpp
  LINK TileAnalysis TileRuntime Tile::Lld)
