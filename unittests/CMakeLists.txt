find_package(GTest REQUIRED)

add_executable(tile-unittests
  Analysis/IntegersTest.cpp
  Hardware/AmdLayoutsTest.cpp
  Hardware/ChipTest.cpp
  Hardware/GemmTilesTest.cpp
  Layout/DigitTest.cpp
  Layout/FragmentLayoutTest.cpp
  Layout/SharedLayoutTest.cpp
  Pipelines/ThreadsTest.cpp
  Runtime/BFloat16Test.cpp)
target_link_libraries(tile-unittests PRIVATE Tile::Compiler TileFlags GTest::gtest_main)
set_target_properties(tile-unittests PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test)
