# What Tile's compiler links. Both the build and the installed package read this,
# so that the package names no path of the machine that built it.

find_package(MLIR CONFIG QUIET HINTS ENV MLIR_DIR /usr/lib/llvm-22)
if(NOT MLIR_FOUND)
  message(FATAL_ERROR "Tile needs MLIR 22. Name its folder of CMake files in MLIR_DIR, or "
                      "run Tile's build.sh, which installs Debian's.")
endif()
if(NOT LLVM_VERSION_MAJOR EQUAL 22)
  message(FATAL_ERROR "Tile needs MLIR 22, but ${MLIR_DIR} has ${LLVM_VERSION}")
endif()

# tile_import(<name> <library>...)
function(tile_import name)
  if(NOT TARGET Tile::${name})
    add_library(Tile::${name} INTERFACE IMPORTED GLOBAL)
    target_link_libraries(Tile::${name} INTERFACE ${ARGN})
  endif()
endfunction()

# The imported targets of upstream's archives depend on libLLVM.so, or on each
# other where libMLIR.so would serve, so name the files.
function(tile_import_dependencies)
  file(GLOB archives ${MLIR_INSTALL_PREFIX}/lib/libMLIR*.a ${LLVM_LIBRARY_DIR}/libLLVM*.a)
  list(JOIN archives "," archives)
  find_library(TILE_ZLIB z HINTS ${LLVM_LIBRARY_DIR} REQUIRED)
  find_library(TILE_ZSTD zstd HINTS ${LLVM_LIBRARY_DIR} REQUIRED)
  tile_import(UpstreamArchives
    "$<LINK_GROUP:RESCAN,${archives}>" ${TILE_ZLIB} ${TILE_ZSTD} ${CMAKE_DL_LIBS})
  if(TARGET MLIR AND TARGET LLVM)
    # Those targets are not visible above the folder that has found them.
    get_target_property(mlir MLIR LOCATION)
    get_target_property(llvm LLVM LOCATION)
    tile_import(Upstream ${mlir} ${llvm})
  else()
    tile_import(Upstream Tile::UpstreamArchives)
  endif()

  tile_import(UpstreamHeaders)
  target_include_directories(Tile::UpstreamHeaders INTERFACE
    ${MLIR_INCLUDE_DIRS} ${LLVM_INCLUDE_DIRS})
  if(NOT LLVM_ENABLE_RTTI)
    target_compile_options(Tile::UpstreamHeaders INTERFACE $<$<COMPILE_LANGUAGE:CXX>:-fno-rtti>)
  endif()

  find_library(TILE_MLIR_C libMLIRCAPIIR.a HINTS ${MLIR_INSTALL_PREFIX}/lib REQUIRED)
  tile_import(MlirC ${TILE_MLIR_C})
  find_library(TILE_LLD_ELF liblldELF.a HINTS ${LLVM_LIBRARY_DIR} REQUIRED)
  find_library(TILE_LLD_COMMON liblldCommon.a HINTS ${LLVM_LIBRARY_DIR} REQUIRED)
  tile_import(Lld ${TILE_LLD_ELF} ${TILE_LLD_COMMON} ${TILE_ZLIB} ${TILE_ZSTD})

  # Static, so that the self-contained build stays so.
  find_library(TILE_BOOST_CONTEXT NAMES libboost_context.a boost_context
    HINTS ${LLVM_LIBRARY_DIR} REQUIRED)
  tile_import(Fibers ${TILE_BOOST_CONTEXT})
endfunction()
tile_import_dependencies()
