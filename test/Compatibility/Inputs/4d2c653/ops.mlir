// Every op, type and attribute of source programs, each with all its options.

#rows = #tile.fragment_layout<registers = [32:d1*1], threads = [64:d0*1, 2:replica]>
#boxes = #tile.shared_layout<[32:d1*1, 64:d0*1], swizzle = 64>
!matrix = memref<?x?xf16>
!a = !tile.shared<64x32xf16>
!b = !tile.shared<64x32xf16, #boxes>
!sum = !tile.fragment<64x64xf32>
!line = !tile.fragment<64xf32>

module attributes {tile.target = "sm_90a"} {
  func.func @plain(%A: !matrix {tile.dims = ["M", "K"], tile.name = "A", tile.alignment = 4},
                   %X: memref<?x8x8x32xf16, strided<[?, 256, 32, 1]>>, %flag: i1)
      attributes {tile.defaults = {M = 64, K = 32}} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c3 = arith.constant 3 : index
    %one = arith.constant 1.0 : f32
    %n = tile.param "n" = 64 candidates [32, 64]
    %few = tile.param "few" = 2
    %W = tile.workspace(%n) : memref<?x64xf32>
    tile.assert %flag, "on the host"
    tile.launch (%x, %y) in (%c3, %c3) threads(128) rasterize(columns 2) splits(2) {
      %a = tile.shared : !a
      %b = tile.shared : !b
      %sum = tile.fragment : !sum
      %line = tile.fragment : !line
      %laid = tile.fragment : !tile.fragment<64x32xf16, #rows>
      %wide = tile.shared : !tile.shared<64x64xf32>
      %bytes = tile.shared : !tile.shared<64x32xf8E4M3FN>
      tile.fill %sum, %one : !sum
      tile.pipelined %k = %c0 to %c3 step %c1 stages(3) {
        tile.copy %A[%x, %k] to %a pad(1.0 : f16) disable_tma : !matrix to !a
        tile.copy %X[%x, %c0, %y, %c0] to %b along [1, 3]
            : memref<?x8x8x32xf16, strided<[?, 256, 32, 1]>> to !b
        tile.gemm %a, %b into %sum transpose_b clear_if(%flag) policy(full_col) : !a, !b into !sum
      }
      tile.gemm %wide, %wide into %sum transpose_a clear tf32 policy(full_row)
          : !tile.shared<64x64xf32>, !tile.shared<64x64xf32> into !sum
      tile.gemm %bytes, %bytes into %sum transpose_b policy(square)
          : !tile.shared<64x32xf8E4M3FN>, !tile.shared<64x32xf8E4M3FN> into !sum
      tile.reduce add %sum along 0 into %line : !sum into !line
      tile.reduce max abs %sum along 1 into %line clear : !sum into !line
      tile.reduce min %sum along 1 into %line : !sum into !line
      tile.reduce max_num %sum along 1 into %line : !sum into !line
      tile.reduce min_num %sum along 1 into %line : !sum into !line
      tile.cumsum %sum along 1 to %sum reverse : !sum to !sum
      tile.im2col %X[%x, %y] to %a window(%c3, %c3) strides(%c1, %c1) dilations(%c1, %c1)
          padding(%c1, %c0) : memref<?x8x8x32xf16, strided<[?, 256, 32, 1]>> to !a
      tile.copy %sum to %W[%x, %c0] atomic(add) : !sum to memref<?x64xf32>
      tile.parallel (%i, %j) in (64, 32) layout(#rows) {
        %element = tile.load %A[%i, %j] pad(2.0 : f16) : !matrix
        tile.store %element, %laid[%i, %j] : !tile.fragment<64x32xf16, #rows>
        %old = tile.atomic max %one, %W[%i, %j] : memref<?x64xf32>
      }
      %column = tile.slice %wide[%c0, %y] along [0] : !tile.shared<64x64xf32> to !tile.shared<64xf32>
      %bits = tile.view %a : !a to !tile.shared<1024xi32>
      tile.print "a tile" (%column : !tile.shared<64xf32>)
      tile.assert %flag, "in a kernel"
      tile.sync_grid
      tile.threads (%thread) {
        %own = tile.local : !tile.local<4xf32>
        tile.store %one, %own[%c0] : !tile.local<4xf32>
        tile.sync_threads
        tile.print "scalars" (%thread, %one : index, f32)
      }
    }
    tile.launch (%x, %y) in (%c3, %c3) threads(%n) rasterize(rows %few) splits(%few) {
      %shared = tile.shared(%n) : !tile.shared<?x32xf16>
      %fragment = tile.fragment(%n) : !tile.fragment<?x32xf16>
      %part = tile.slice %shared[%c0, %c0] (%few) : !tile.shared<?x32xf16> to !tile.shared<?x32xf16>
      %same = tile.view %shared(%n) : !tile.shared<?x32xf16> to !tile.shared<?x32xi16>
      tile.pipelined %k = %c0 to %c3 step %c1 stages(%few) {
        tile.parallel (%i) in (%n) {}
      }
      tile.threads (%thread) {
        %own = tile.local(%few) : !tile.local<?xf32>
      }
    }
    return
  }

  func.func @manual(%A: !matrix, %blocks: index) {
    %c0 = arith.constant 0 : index
    %stages = tile.param "stages" = 2
    tile.launch (%x) in (%blocks) threads(128) cluster [2] manual {
      %a = tile.shared : !a
      %barriers = tile.mbarriers [128, 128] repeat(%stages)
      tile.roles threads [128, 128] registers [232, 40] blocks_per_sm 1 {
        %sum = tile.fragment : !sum
        tile.await_phase %barriers[%c0] parity %c0
        tile.gemm %a, %a into %sum transpose_b async : !a, !a into !sum
        tile.await_gemm pending 0
        tile.sync_roles
        tile.cluster_sync
      }, {
        tile.proxy_fence global
        tile.copy %A[%x, %c0] to %a notify %barriers[%c0] : !matrix to !a
        tile.arrive %barriers[%c0]
        tile.sync_roles
        tile.cluster_arrive
        tile.cluster_wait
      }
    }
    return
  }
}
