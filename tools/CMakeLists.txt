tile_program(tile-opt EXECUTABLE bin
  SOURCES tile-opt/tile-opt.cpp
  LINK TilePipelines)
tile_program(tile-translate EXECUTABLE bin
  SOURCES tile-translate/tile-translate.cpp
  LINK TilePipelines TileTarget)
tile_program(tile-run EXECUTABLE bin
  SOURCES
    tile-run/Inputs.cpp
    tile-run/Npy.cpp
    tile-run/Tune.cpp
    tile-run/Twin.cpp
    tile-run/tile-run.cpp
  LINK TileTuning)
tile_program(tile-lsp-server EXECUTABLE bin NO_DIST
  SOURCES tile-lsp-server/tile-lsp-server.cpp
  LINK TilePipelines)
foreach(tool tile-opt tile-translate tile-run tile-lsp-server)
  tile_export(${tool} ${tool})
endforeach()

# A plugin must share its host's MLIR.
if(TARGET MLIR AND TARGET LLVM)
  tile_program(TilePlugin MODULE lib NO_DIST
    SOURCES TilePlugin/TilePlugin.cpp
    LINK TilePipelines)
  set_target_properties(TilePlugin PROPERTIES PREFIX "")
  install(TARGETS TilePlugin DESTINATION lib)
endif()
