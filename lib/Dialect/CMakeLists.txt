tile_library(TileDialect PRECOMPILE Precompiled.h
  SOURCES
    Attributes.cpp
    Builder.cpp
    DataOps.cpp
    Dialect.cpp
    LoweredOps.cpp
    RingOps.cpp
    StructureOps.cpp
    TransferOps.cpp
    Types.cpp
  LINK TileHardware)
add_dependencies(TileDialect TileGenerated)
