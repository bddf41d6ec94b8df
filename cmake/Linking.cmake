# How programs are linked. Each is linked twice from the same objects: against
# the shared MLIR and LLVM, which takes a moment, and, in the `dist` target,
# against their archives, for machines that have no LLVM.

# The imported targets of the archives depend on libLLVM.so, so name the files.
file(GLOB archives
  ${MLIR_INSTALL_PREFIX}/lib/libMLIR*.a ${LLVM_LIBRARY_DIR}/libLLVM*.a)
list(JOIN archives "," archives)
add_library(TileUpstreamStatic INTERFACE)
target_link_libraries(TileUpstreamStatic INTERFACE
  "$<LINK_GROUP:RESCAN,${archives}>" z zstd ${CMAKE_DL_LIBS})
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

add_library(TileUpstream INTERFACE)
if(TARGET MLIR AND TARGET LLVM)
  target_link_libraries(TileUpstream INTERFACE MLIR LLVM)
else()
  target_link_libraries(TileUpstream INTERFACE TileUpstreamStatic)
endif()

add_custom_target(dist)

# tile_program(<name> <EXECUTABLE|SHARED> <folder> SOURCES <file>... LINK <library>...)
#
# Links <folder>/<name> under the build folder, and the same under dist/.
function(tile_program name kind folder)
  cmake_parse_arguments(ARG "" "" "SOURCES;LINK" ${ARGN})
  add_library(${name}-objects OBJECT ${ARG_SOURCES})
  target_link_libraries(${name}-objects PUBLIC ${ARG_LINK})
  target_precompile_headers(${name}-objects REUSE_FROM TilePrecompiled)

  foreach(target ${name} ${name}-dist)
    if(kind STREQUAL "EXECUTABLE")
      add_executable(${target})
    else()
      add_library(${target} SHARED)
    endif()
    if(target STREQUAL name)
      set(output ${PROJECT_BINARY_DIR}/${folder})
      set(upstream TileUpstream)
    else()
      set(output ${PROJECT_BINARY_DIR}/dist/${folder})
      set(upstream TileUpstreamStatic)
      set_target_properties(${target} PROPERTIES EXCLUDE_FROM_ALL ON)
      add_dependencies(dist ${target})
    endif()
    target_link_libraries(${target} PRIVATE ${name}-objects ${ARG_LINK} ${upstream})
    set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name}
      RUNTIME_OUTPUT_DIRECTORY ${output} LIBRARY_OUTPUT_DIRECTORY ${output})
  endforeach()
endfunction()
