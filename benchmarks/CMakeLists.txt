add_executable(call-cost call_cost.c)
tile_target_kernels(call-cost ../examples/gemm.mlir TARGETS sm_90a sm_80 FLAGS --set=stages=2)
target_link_libraries(call-cost PRIVATE ${CMAKE_DL_LIBS})
