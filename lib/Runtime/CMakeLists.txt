tile_library(TileRuntime NO_PRECOMPILE
  SOURCES
    BFloat16.cpp
    Checks.cpp
    Cuda.cpp
    Driver.cpp
    Gpu.cpp
    GpuCalls.cpp
    Hip.cpp
    Launch.cpp
    Log.cpp
    Modules.cpp
    Print.cpp
    Status.cpp
    Tensor.cpp
    Types.cpp
    Variants.cpp
    Workspace.cpp
  LINK ${CMAKE_DL_LIBS})

# What C programs link. It carries its own C++ library, and hides it.
add_library(TileRuntimeShared SHARED $<TARGET_OBJECTS:TileRuntime>)
target_link_libraries(TileRuntimeShared PRIVATE ${CMAKE_DL_LIBS})
target_link_options(TileRuntimeShared PRIVATE -static-libstdc++
  LINKER:--no-undefined,--gc-sections,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(TileRuntimeShared PROPERTIES OUTPUT_NAME TileRuntime SOVERSION 1
  LINKER_LANGUAGE CXX LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
tile_export(TileRuntimeShared Runtime)
