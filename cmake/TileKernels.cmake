# tile_target_kernels(<target> <file> [TARGETS <chip>...] [FLAGS <flag of tile-translate>...])
#
# Compiles NAME.mlir into the target, which can then include "NAME.h".
function(tile_target_kernels target file)
  cmake_parse_arguments(ARG "" "" "TARGETS;FLAGS" ${ARGN})
  cmake_path(ABSOLUTE_PATH file)
  cmake_path(GET file STEM LAST_ONLY name)
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${target}-kernels)
  list(TRANSFORM ARG_TARGETS PREPEND --target=)
  set(translate Tile::tile-translate ${file} ${ARG_TARGETS} ${ARG_FLAGS})
  file(MAKE_DIRECTORY ${folder})
  add_custom_command(OUTPUT ${folder}/${name}.o ${folder}/${name}.h
    COMMAND ${translate} --tile-to-object -o ${folder}/${name}.o
    COMMAND ${translate} --tile-to-header -o ${folder}/${name}.h
    DEPENDS ${file} Tile::tile-translate
    VERBATIM)
  target_sources(${target} PRIVATE ${folder}/${name}.o ${folder}/${name}.h)
  target_include_directories(${target} SYSTEM PRIVATE ${folder})
  # Host code may call the C library's mathematics. Properties suit both of the
  # signatures of target_link_libraries, which one target cannot mix.
  set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES Tile::Runtime m)
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES Tile::Runtime m)
endfunction()
