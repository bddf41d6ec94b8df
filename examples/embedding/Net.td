//===- Net.td - A dialect of one op ------------------------*- tablegen -*-===//

include "mlir/IR/OpBase.td"

def Net_Dialect : Dialect {
  let name = "net";
  let cppNamespace = "::net";
}

def Net_LayerOp : Op<Net_Dialect, "layer"> {
  let summary = "output = relu(input x weights)";
  let arguments = (ins MemRefRankOf<[F16], [2]>:$input, MemRefRankOf<[F16], [2]>:$weights,
                       MemRefRankOf<[F16], [2]>:$output);
  let assemblyFormat = "$input `,` $weights `to` $output attr-dict `:` type(operands)";
}
