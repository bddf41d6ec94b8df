func.func @grid(%Y: memref<4xf32>, %n: index) {
  %zero = arith.constant 0.0 : f32
  tile.launch (%x, %y) in (%n, %n) threads(32) {
    tile.atomic add %zero, %Y[%x] : memref<4xf32>
  }
  return
}
