# Code and reference pages that are generated from ODS.

# tile_tablegen(<list variable> <input> <output> <option>...)
#
# Appends the generated file to the list.
function(tile_tablegen list input output)
  cmake_path(ABSOLUTE_PATH input)
  cmake_path(ABSOLUTE_PATH output BASE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  cmake_path(GET output PARENT_PATH folder)
  file(MAKE_DIRECTORY ${folder})
  list(TRANSFORM MLIR_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE includes)
  add_custom_command(OUTPUT ${output}
    COMMAND mlir-tblgen ${ARGN} ${input} -I${PROJECT_SOURCE_DIR}/include
            ${includes} --write-if-changed -o ${output} -d ${output}.d
    DEPENDS ${input}
    DEPFILE ${output}.d)
  set(${list} ${${list}} ${output} PARENT_SCOPE)
endfunction()
