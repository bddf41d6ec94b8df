tile_library(TileDialect
  SOURCES
    Attributes.cpp
    Builder.cpp
    Bytecode.cpp
    ComputeOps.cpp
    DataOps.cpp
    DebugOps.cpp
    Dialect.cpp
    ElementOps.cpp
    ElementTypes.cpp
    GridOps.cpp
    Interfaces.cpp
    LoweredOps.cpp
    Internals.cpp
    ManualOps.cpp
    OpBuilders.cpp
    RingOps.cpp
    StructureOps.cpp
    ThreadOps.cpp
    TransferOps.cpp
    Types.cpp
    Verifiers.cpp
    ViewOps.cpp
    WarpOps.cpp
  LINK TileHardware)
add_dependencies(TileDialect TileGenerated)
