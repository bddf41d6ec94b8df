# How programs are linked. Each is linked twice from the same objects: against
# the shared MLIR and LLVM, which takes a moment, and, in the `dist` target,
# against their archives, for machines that have no LLVM.

add_library(TileUpstreamStatic INTERFACE)
target_link_libraries(TileUpstreamStatic INTERFACE Tile::UpstreamArchives)
target_link_options(TileUpstreamStatic INTERFACE
  -s -static-libstdc++ LINKER:--gc-sections,--as-needed)

# lld names every back end, and Polly, for link-time optimisation, which Tile never asks of it.
# They would double the size of each file, so their entry points lead to a harmless function.
set(backends ${LLVM_TARGETS_TO_BUILD})
list(REMOVE_ITEM backends AMDGPU NVPTX ${LLVM_NATIVE_ARCH})
set(unused _Z18getPollyPluginInfov)
foreach(part Target TargetInfo TargetMC AsmPrinter AsmParser)
  list(TRANSFORM backends REPLACE ".+" "LLVMInitialize\\0${part}" OUTPUT_VARIABLE symbols)
  list(APPEND unused ${symbols})
endforeach()
list(TRANSFORM unused REPLACE ".+" "LINKER:--defsym=\\0=LLVMInitializeNVPTXTargetInfo")
target_link_options(TileUpstreamStatic INTERFACE ${unused})

if(PROJECT_IS_TOP_LEVEL)
  add_custom_target(dist)
endif()

# tile_program(<name> <EXECUTABLE|SHARED|MODULE> <folder> [NO_DIST]
#              SOURCES <file>... LINK <library>...)
#
# Links <folder>/<name> under the build folder, and the same under dist/.
function(tile_program name kind folder)
  cmake_parse_arguments(ARG "NO_DIST" "" "SOURCES;LINK" ${ARGN})
  add_library(${name}-objects OBJECT ${ARG_SOURCES})
  target_link_libraries(${name}-objects PRIVATE TileFlags ${ARG_LINK})
  target_precompile_headers(${name}-objects REUSE_FROM TilePrecompiled)

  foreach(target ${name} ${name}-dist)
    if(kind STREQUAL "EXECUTABLE")
      add_executable(${target})
    else()
      add_library(${target} ${kind})
    endif()
    if(target STREQUAL name)
      set(output ${PROJECT_BINARY_DIR}/${folder})
      set(upstream Tile::Upstream)
    else()
      set(output ${PROJECT_BINARY_DIR}/dist/${folder})
      set(upstream TileUpstreamStatic)
      set_target_properties(${target} PROPERTIES EXCLUDE_FROM_ALL ON)
      if(PROJECT_IS_TOP_LEVEL AND NOT ARG_NO_DIST)
        add_dependencies(dist ${target})
      endif()
    endif()
    target_link_libraries(${target} PRIVATE ${name}-objects ${ARG_LINK} ${upstream})
    set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name}
      RUNTIME_OUTPUT_DIRECTORY ${output} LIBRARY_OUTPUT_DIRECTORY ${output})
  endforeach()
endfunction()
