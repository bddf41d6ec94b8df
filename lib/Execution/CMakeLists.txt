tile_library(TileExecution LOWERING
  SOURCES
    Cache.cpp
    Comparison.cpp
    Compiler.cpp
    Devices.cpp
    Executable.cpp
    GpuArguments.cpp
    HostTensor.cpp
    Interruption.cpp
    Placement.cpp
    Precision.cpp
    Program.cpp
    Rounding.cpp
    Stopwatch.cpp
  LINK TileExplanation)
# The cache tells builds apart by it.
target_link_options(TileExecution INTERFACE LINKER:--build-id)
