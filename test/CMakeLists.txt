add_library(FakeCuda SHARED Inputs/FakeCuda.cpp)
set_target_properties(FakeCuda PROPERTIES OUTPUT_NAME cuda SOVERSION 1
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/fake-cuda)

add_library(FakeHip SHARED Inputs/FakeHip.cpp)
set_target_properties(FakeHip PROPERTIES OUTPUT_NAME amdhip64 SOVERSION 7
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/fake-hip)

add_executable(tile-capi-test CAPI/Program.c)
target_include_directories(tile-capi-test PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(tile-capi-test PRIVATE TileC)
add_executable(tile-dialect-test CAPI/Dialect.c)
target_link_libraries(tile-dialect-test PRIVATE Tile::CAPI)
set_target_properties(tile-capi-test tile-dialect-test PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
