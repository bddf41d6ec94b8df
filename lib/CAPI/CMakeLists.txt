tile_program(TileC SHARED lib
  SOURCES Program.cpp
  LINK TileExecution)
foreach(target TileC TileC-dist)
  target_link_options(${target} PRIVATE
    LINKER:--no-undefined,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
endforeach()
