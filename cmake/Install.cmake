# The installed package. Its targets have the same names under add_subdirectory.

include(CMakePackageConfigHelpers)

# tile_export(<target> <name>)
#
# Installs the target as Tile::<name>. What needs no MLIR to link has a set of its own.
function(tile_export target name)
  get_target_property(type ${target} TYPE)
  if(type STREQUAL "EXECUTABLE")
    add_executable(Tile::${name} ALIAS ${target})
  else()
    add_library(Tile::${name} ALIAS ${target})
    target_include_directories(${target} INTERFACE
      $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
  endif()
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
  if(type MATCHES "EXECUTABLE|SHARED_LIBRARY")
    install(TARGETS ${target} EXPORT TileRuntimeTargets)
  else()
    install(TARGETS ${target} EXPORT TileCompilerTargets)
  endif()
endfunction()

function(tile_install_package)
  # All other headers are internal.
  set(headers
    Analysis/Signature.h
    Conversion/Passes.h
    Dialect/Tile.h
    Execution/Program.h
    Explanation/Explanation.h
    Layout/Digit.h Layout/FragmentLayout.h Layout/SharedLayout.h
    Pipelines/AheadOfTime.h Pipelines/Pipelines.h Pipelines/Source.h
    Target/Amdgcn.h Target/Nvptx.h
    Transforms/Passes.h)
  foreach(header ${headers})
    cmake_path(GET header PARENT_PATH folder)
    install(FILES include/Tile/${header} DESTINATION include/Tile/${folder})
  endforeach()
  install(DIRECTORY include/Tile-c DESTINATION include)
  foreach(folder Conversion Dialect Transforms)
    install(DIRECTORY include/Tile/${folder} ${PROJECT_BINARY_DIR}/include/Tile/${folder}
      DESTINATION include/Tile FILES_MATCHING PATTERN *.td PATTERN *.h.inc)
  endforeach()

  set(package lib/cmake/Tile)
  set(written ${PROJECT_BINARY_DIR}/cmake)
  configure_file(cmake/TileConfig.cmake.in ${written}/TileConfig.cmake @ONLY)
  write_basic_package_version_file(${written}/TileConfigVersion.cmake COMPATIBILITY SameMajorVersion)
  install(FILES cmake/TileDependencies.cmake cmake/TileKernels.cmake
    ${written}/TileConfig.cmake
    ${written}/TileConfigVersion.cmake DESTINATION ${package})
  install(EXPORT TileRuntimeTargets NAMESPACE Tile:: DESTINATION ${package})
  install(EXPORT TileCompilerTargets NAMESPACE Tile:: DESTINATION ${package})
endfunction()
