# How Tile's code is compiled.

# Every target compiles with these same flags, so that all can share the
# precompiled headers.
add_library(TileFlags INTERFACE)
target_include_directories(TileFlags INTERFACE ${PROJECT_SOURCE_DIR}/include)
target_include_directories(TileFlags SYSTEM INTERFACE ${PROJECT_BINARY_DIR}/include)
target_link_libraries(TileFlags INTERFACE Tile::UpstreamHeaders)
target_compile_definitions(TileFlags INTERFACE
  TILE_ENABLE_ASSERTIONS=$<BOOL:${TILE_ENABLE_ASSERTIONS}>)
target_compile_options(TileFlags INTERFACE
  -Wall -Wextra -Wno-unused-parameter -fPIC -fno-semantic-interposition
  -fvisibility-inlines-hidden -ffunction-sections -fdata-sections
  # GCC takes a reference into an attribute for one into its handle, and misjudges std::sort.
  "$<$<CXX_COMPILER_ID:GNU>:-Wno-dangling-reference;-Wno-array-bounds>"
  # ccache can only reuse a precompiled header that holds no time stamp.
  "$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>")

# tile_library(<name> [PRECOMPILE <header> | NO_PRECOMPILE | LOWERING]
#              SOURCES <file>... [LINK <library>...])
#
# With no option the library reuses TilePrecompiled's header, and with LOWERING
# that of TilePrecompiledLowering.
function(tile_library name)
  cmake_parse_arguments(ARG "NO_PRECOMPILE;LOWERING" "PRECOMPILE" "SOURCES;LINK" ${ARGN})
  add_library(${name} STATIC ${ARG_SOURCES})
  target_link_libraries(${name} PUBLIC ${ARG_LINK} PRIVATE $<BUILD_INTERFACE:TileFlags>)
  if(NOT ARG_PRECOMPILE)
    set_target_properties(${name} PROPERTIES EXPORT_NAME detail::${name})
    install(TARGETS ${name} EXPORT TileCompilerTargets)
  endif()
  if(ARG_PRECOMPILE)
    target_precompile_headers(${name} PRIVATE ${ARG_PRECOMPILE})
  elseif(ARG_LOWERING)
    target_precompile_headers(${name} REUSE_FROM TilePrecompiledLowering)
  elseif(NOT ARG_NO_PRECOMPILE)
    target_precompile_headers(${name} REUSE_FROM TilePrecompiled)
  endif()
endfunction()
