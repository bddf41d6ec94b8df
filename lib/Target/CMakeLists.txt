tile_library(TileTarget
  SOURCES
    Description.cpp
    LLVMModule.cpp
    Nvptx.cpp
    Ptxas.cpp
  LINK TileAnalysis TileRuntime)
