foreach(part "Dialect;dialect" "Enums;enum" "Attrs;attrdef" "Types;typedef" "Ops;op")
  list(GET part 0 name)
  list(GET part 1 kind)
  tile_tablegen(code Dialect/Tile.td Dialect/Tile${name}.h.inc -gen-${kind}-decls)
  tile_tablegen(code Dialect/Tile.td Dialect/Tile${name}.cpp.inc -gen-${kind}-defs)
endforeach()
tile_tablegen(code Dialect/Interfaces.td Dialect/Interfaces.h.inc -gen-op-interface-decls)
tile_tablegen(code Dialect/Interfaces.td Dialect/Interfaces.cpp.inc -gen-op-interface-defs)
foreach(group Transforms Conversion)
  tile_tablegen(code ${group}/Passes.td ${group}/Passes.h.inc
    -gen-pass-decls -name Tile${group})
endforeach()
add_custom_target(TileGenerated DEPENDS ${code})

if(PROJECT_IS_TOP_LEVEL)
  set(docs ${PROJECT_BINARY_DIR}/docs)
  tile_tablegen(pages Dialect/Tile.td ${docs}/ops.md -gen-dialect-doc)
  tile_tablegen(pages Transforms/Passes.td ${docs}/transforms.md -gen-pass-doc)
  tile_tablegen(pages Conversion/Passes.td ${docs}/conversions.md -gen-pass-doc)
  add_custom_target(TileReference ALL DEPENDS ${pages})

  # The pages are kept in the source tree, where a test holds them current.
  add_custom_target(update-docs
    COMMAND ${CMAKE_COMMAND} -E copy ${pages} ${PROJECT_SOURCE_DIR}/docs/reference
    DEPENDS TileReference)
endif()
