tile_library(TileTarget LOWERING
  SOURCES
    Amdgcn.cpp
    BackEnd.cpp
    Description.cpp
    Kernels.cpp
    LLVMModule.cpp
    Lld.cpp
    Nvptx.cpp
    Ptxas.cpp
  LINK TileAnalysis TileRuntime ${TILE_LLD_ELF} ${TILE_LLD_COMMON} z zstd)
