tile_library(TileTarget LOWERING
  SOURCES
    Amdgcn.cpp
    BackEnd.cpp
    Description.cpp
    HalfConversions.cpp
    Header.cpp
    Kernels.cpp
    LLVMModule.cpp
    Lld.cpp
    Narrowing.cpp
    Nvptx.cpp
    Object.cpp
    Predicates.cpp
    Ptxas.cpp
    Usage.cpp
  LINK TileAnalysis TileRuntime Tile::Lld)
