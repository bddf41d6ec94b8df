# Each library depends only on those above it.

file(GENERATE OUTPUT Precompiled.cpp CONTENT "")
tile_library(TilePrecompiled PRECOMPILE Precompiled.h
  SOURCES ${CMAKE_CURRENT_BINARY_DIR}/Precompiled.cpp)
add_dependencies(TilePrecompiled TileGenerated)
tile_library(TilePrecompiledLowering PRECOMPILE PrecompiledLowering.h
  SOURCES ${CMAKE_CURRENT_BINARY_DIR}/Precompiled.cpp)
add_dependencies(TilePrecompiledLowering TileGenerated)

add_subdirectory(Support)
add_subdirectory(Layout)
add_subdirectory(Runtime)
add_subdirectory(Simulator)
add_subdirectory(Hardware)
add_subdirectory(Dialect)
add_subdirectory(Analysis)
add_subdirectory(Transforms)
add_subdirectory(Target)
add_subdirectory(Conversion)
add_subdirectory(Pipelines)
add_subdirectory(Explanation)
add_subdirectory(Execution)
add_subdirectory(Tuning)

add_library(TileCompiler INTERFACE)
target_link_libraries(TileCompiler INTERFACE TileExecution Tile::UpstreamHeaders Tile::Upstream)
target_include_directories(TileCompiler SYSTEM INTERFACE
  $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>)
target_compile_features(TileCompiler INTERFACE cxx_std_20)
tile_export(TileCompiler Compiler)

add_subdirectory(CAPI)
