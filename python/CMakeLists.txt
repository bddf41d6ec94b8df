# The package always calls the self-contained library. The other would load the system's
# libstdc++, which is too old for a conda environment's own packages.
file(GLOB_RECURSE files CONFIGURE_DEPENDS tile_mlir/*.py tile_mlir/py.typed)

function(tile_python_package target root library)
  set(package ${root}/python/tile_mlir)
  add_custom_command(OUTPUT ${package}/__init__.py
    COMMAND ${CMAKE_COMMAND} -E rm -rf ${package}
    COMMAND ${CMAKE_COMMAND} -E copy_directory ${CMAKE_CURRENT_SOURCE_DIR}/tile_mlir ${package}
    COMMAND ${CMAKE_COMMAND} -E create_symlink ${library} ${package}/libTileC.so
    DEPENDS ${files})
  add_custom_target(${target} ${ARGN} DEPENDS ${package}/__init__.py)
endfunction()

tile_python_package(TilePython ${PROJECT_BINARY_DIR} ../../dist/lib/libTileC.so ALL)
add_dependencies(TilePython TileC-dist)
tile_python_package(TilePython-dist ${PROJECT_BINARY_DIR}/dist ../../lib/libTileC.so)
add_dependencies(dist TilePython-dist)

# What `pip` puts beside the package's own files.
install(TARGETS TileC-dist LIBRARY DESTINATION tile_mlir COMPONENT wheel EXCLUDE_FROM_ALL)
